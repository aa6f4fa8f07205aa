// Package flinkrest is a typed client for the REST API of a Flink JobManager, 1.18 and later. It knows nothing of scaling.
package flinkrest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"
	promconfig "github.com/prometheus/common/config"
)

const (
	// MaxReplyBytes is the size of the largest reply that is read.
	MaxReplyBytes  = 32 << 20
	defaultTimeout = 10 * time.Second
	// maxTargetBytes is the longest path and query that Flink's HTTP server takes.
	maxTargetBytes = 4083
)

// lenient reads what encoding/json does, in one pass and half the time.
var lenient = json.JoinOptions(jsonv1.DefaultOptionsV1(), jsonv1.ReportErrorsWithLegacySemantics(false))

// Config says how to reach a JobManager.
type Config struct {
	// URL may hold a path prefix, and a user and password.
	URL string
	// HTTP holds TLS and authentication.
	HTTP promconfig.HTTPClientConfig
	// Timeout limits each request; zero is 10 s.
	Timeout time.Duration
	// Transport, if set, carries the requests in place of the network. HTTP then has no effect.
	Transport http.RoundTripper
}

// Client is safe for concurrent use.
type Client struct {
	origin, prefix string
	http           *http.Client
}

// New checks the configuration. It does not contact the JobManager.
func New(config Config) (*Client, error) {
	address, err := parseURL(config.URL)
	if err != nil {
		return nil, err
	}
	options := config.HTTP
	if user := address.User; user != nil {
		if options.BasicAuth != nil || options.Authorization != nil {
			return nil, errors.New("the Flink URL holds a user, and other credentials are set too: keep one of them")
		}
		password, _ := user.Password()
		options.BasicAuth = &promconfig.BasicAuth{Username: user.Username(), Password: promconfig.Secret(password)}
	}
	// A redirect turns a PUT into a GET, which would pass for a write that worked.
	options.FollowRedirects = false
	if err := options.Validate(); err != nil {
		return nil, fmt.Errorf("credentials for Flink: %w", err)
	}
	client, err := promconfig.NewClientFromConfig(options, "flink", promconfig.WithUserAgent("flinkscaler"))
	if err != nil {
		return nil, fmt.Errorf("TLS settings for Flink: %w", err)
	}
	client.Timeout = cmp.Or(config.Timeout, defaultTimeout)
	if config.Transport != nil {
		client.Transport = config.Transport
	}
	return &Client{
		origin: address.Scheme + "://" + address.Host,
		prefix: strings.TrimRight(address.EscapedPath(), "/"),
		http:   client,
	}, nil
}

// parseURL never quotes the text in its errors, since it may hold a password.
func parseURL(text string) (*url.URL, error) {
	text = strings.TrimSpace(text)
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	address, err := url.Parse(text)
	switch {
	case err != nil, strings.Contains(address.Path+address.RawQuery+address.Fragment, "@"):
		return nil, errors.New("the Flink URL is not of the form http://host:8081/prefix; percent-encode any special character in a password")
	case address.Scheme != "http" && address.Scheme != "https":
		return nil, errors.New("the Flink URL must begin with http:// or https://")
	case address.Hostname() == "":
		return nil, errors.New("the Flink URL names no host")
	case address.RawQuery != "":
		return nil, errors.New("the Flink URL must not have a query")
	}
	// A fragment, as in an address copied from Flink's web page, is dropped.
	return address, nil
}

// URL is the JobManager's address, without credentials.
func (c *Client) URL() string { return c.origin + c.prefix }

func get[Reply any](ctx context.Context, c *Client, target string) (Reply, error) {
	return call[Reply](ctx, c, http.MethodGet, target, nil)
}

func call[Reply any](ctx context.Context, c *Client, method, target string, body []byte) (Reply, error) {
	var reply Reply
	status, data, err := c.exchange(ctx, method, target, body)
	path, _, _ := strings.Cut(target, "?")
	switch {
	case err != nil:
		return reply, fmt.Errorf("%s %s: %w", method, path, err)
	case status/100 != 2:
		return reply, newError(method, path, status, data)
	}
	if err := json.Unmarshal(data, &reply, lenient); err != nil {
		return reply, fmt.Errorf("%s %s: the reply is not Flink's JSON: %w", method, path, err)
	}
	return reply, nil
}

func (c *Client) exchange(ctx context.Context, method, target string, body []byte) (int, []byte, error) {
	if len(c.prefix)+len(target) > maxTargetBytes {
		return 0, nil, fmt.Errorf("the request is longer than Flink's limit of %d bytes", maxTargetBytes)
	}
	request, err := http.NewRequestWithContext(ctx, method, c.URL()+target, bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := c.http.Do(request)
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		// It repeats the whole URL, with kilobytes of metric names.
		err = wrapped.Err
	}
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(io.LimitReader(response.Body, MaxReplyBytes+1))
	if err == nil && len(data) > MaxReplyBytes {
		err = fmt.Errorf("the reply is larger than %d MiB", MaxReplyBytes>>20)
	}
	return response.StatusCode, data, err
}

func jobPath(job string) string { return "/jobs/" + url.PathEscape(job) }

func vertexPath(job, vertex string) string {
	return jobPath(job) + "/vertices/" + url.PathEscape(vertex)
}
