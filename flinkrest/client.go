// Package flinkrest is a typed client for the REST API of a Flink JobManager, 1.18 and later. It knows nothing of scaling.
package flinkrest

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"
	promconfig "github.com/prometheus/common/config"

	"github.com/flinkscaler/flinkscaler/flinkrest/endpoint"
)

const (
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
	// timeout goes into each request's context: http.Client.Timeout would cost a goroutine a request.
	timeout time.Duration
}

// New checks the configuration. It does not contact the JobManager.
func New(config Config) (*Client, error) {
	address, client, err := endpoint.Open("Flink", config.URL, config.HTTP)
	if err != nil {
		return nil, err
	}
	if config.Transport != nil {
		client.Transport = config.Transport
	}
	return &Client{
		origin:  address.Scheme + "://" + address.Host,
		prefix:  strings.TrimRight(address.EscapedPath(), "/"),
		http:    client,
		timeout: cmp.Or(config.Timeout, defaultTimeout),
	}, nil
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
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, c.URL()+target, bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, data, err := endpoint.Do(c.http, request) //nolint:bodyclose // Do has closed it.
	if err != nil {
		return 0, nil, err
	}
	return response.StatusCode, data, nil
}

func jobPath(job string) string { return "/jobs/" + url.PathEscape(job) }

func vertexPath(job, vertex string) string {
	return jobPath(job) + "/vertices/" + url.PathEscape(vertex)
}
