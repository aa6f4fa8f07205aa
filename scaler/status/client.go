package status

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/flinkscaler/flinkscaler/scaler/words"
)

const (
	fetchTimeout  = 15 * time.Second
	maxReplyBytes = 64 << 20
)

// Fetch asks a running sidecar for its report on one job, or on all if job is empty.
// The address is a URL, or whatever the sidecar was told to listen on.
func Fetch(ctx context.Context, address, job string) (*Report, error) {
	target, err := apiURL(address)
	if err != nil {
		return nil, err
	}
	if job != "" {
		target.RawQuery = url.Values{"job": {job}}.Encode()
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return nil, err
	}
	response, err := (&http.Client{Timeout: fetchTimeout}).Do(request)
	if err != nil {
		return nil, fmt.Errorf("no sidecar answers at %s (%s); name its address with --sidecar", target.Host, words.Printable(errors.Unwrap(err).Error()))
	}
	defer response.Body.Close()
	report, err := readReport(response.Body)
	if errors.Is(err, errNoReport) {
		return nil, fmt.Errorf("what answers at %s is not a flinkscaler sidecar (HTTP status %d); name its address with --sidecar", target.Host, response.StatusCode)
	}
	return report, err
}

var errNoReport = errors.New("the reply is no report")

func readReport(body io.Reader) (*Report, error) {
	data, err := io.ReadAll(io.LimitReader(body, maxReplyBytes+1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("reading the sidecar's reply: %w", err)
	case len(data) > maxReplyBytes:
		return nil, fmt.Errorf("the reply is larger than %d MiB", maxReplyBytes>>20)
	}
	var reply struct {
		Report
		refusal
	}
	switch err := json.Unmarshal(data, &reply); {
	case reply.Error != "":
		return nil, errors.New(words.Printable(reply.Error))
	case err != nil || reply.Now.IsZero():
		return nil, errNoReport
	}
	return &reply.Report, nil
}

// apiURL never quotes the address in its errors, since it may hold a proxy's password.
func apiURL(address string) (*url.URL, error) {
	if address = strings.TrimSpace(address); address == "off" {
		return nil, errors.New("FLINKSCALER_LISTEN is off, so the sidecar has no status to ask for")
	}
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	target, err := url.Parse(address)
	if err != nil || target.Host == "" || target.Scheme != "http" && target.Scheme != "https" {
		return nil, errors.New("the sidecar's address must be like 127.0.0.1:9464 or https://host/path")
	}
	if host := target.Hostname(); host == "" || net.ParseIP(host).IsUnspecified() {
		target.Host = net.JoinHostPort("127.0.0.1", target.Port())
	}
	return target.JoinPath(apiPath), nil
}
