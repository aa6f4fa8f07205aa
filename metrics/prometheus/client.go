// Package prometheus reads Flink's metrics, and their history, through the query API of Prometheus.
package prometheus

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	promconfig "github.com/prometheus/common/config"
	"github.com/prometheus/common/model"

	"github.com/flinkscaler/flinkscaler/flinkrest/endpoint"
	"github.com/flinkscaler/flinkscaler/metrics"
)

const (
	concurrentQueries = 8
	// queryTimeout is for a stretch of history. A tick's queries come with a shorter deadline.
	queryTimeout = 2 * time.Minute
)

// Config says how to reach Prometheus.
type Config struct {
	// URL may hold a path prefix, and a user and password.
	URL  string
	HTTP promconfig.HTTPClientConfig
	// Selector holds label matchers that single out this Flink cluster, such as namespace="prod".
	Selector string
	// Tenant is sent as X-Scope-OrgID, for Mimir and Cortex.
	Tenant string
}

// Client is safe for concurrent use.
type Client struct {
	api      v1.API
	selector string
}

const matcherPattern = `\s*[a-zA-Z_]\w*\s*(?:=|!=|=~|!~)\s*(?:` + doubleQuoted + `|` + singleQuoted + `)\s*`

var selectorPattern = regexp.MustCompile(`^` + matcherPattern + `(?:,` + matcherPattern + `)*$`)

// New checks the configuration. It does not contact Prometheus.
func New(config Config) (*Client, error) {
	options := config.HTTP
	if config.Tenant != "" {
		options.HTTPHeaders = &promconfig.Headers{Headers: map[string]promconfig.Header{"X-Scope-OrgID": {Values: []string{config.Tenant}}}}
	}
	selector := strings.Trim(config.Selector, "{}, \t\r\n")
	if selector != "" && !selectorPattern.MatchString(selector) {
		return nil, fmt.Errorf(`the Prometheus selector must be label matchers such as namespace="prod",cluster="eu", not %q`, selector)
	}
	address, client, err := endpoint.Open("Prometheus", config.URL, options)
	if err != nil {
		return nil, err
	}
	client.Timeout = queryTimeout
	address.Path = strings.TrimSuffix(strings.TrimRight(address.Path, "/"), "/api/v1")
	return &Client{api: v1.NewAPI(transport{address, client}), selector: selector}, nil
}

// transport stands in for the library's, which reads a reply of any size.
type transport struct {
	address *url.URL
	client  *http.Client
}

func (t transport) URL(path string, _ map[string]string) *url.URL {
	address := *t.address
	address.Path += path
	return &address
}

func (t transport) Do(ctx context.Context, request *http.Request) (*http.Response, []byte, error) {
	return endpoint.Do(t.client, request.WithContext(ctx))
}

// instant evaluates a query at a time on the server's clock, or at the server's present if at is zero.
func (c *Client) instant(ctx context.Context, query string, at time.Time) (model.Vector, v1.Warnings, error) {
	value, warnings, _, err := c.api.Query(ctx, query, at)
	if err != nil {
		return nil, nil, fmt.Errorf("querying Prometheus: %w", err)
	}
	switch result := value.(type) {
	case model.Vector:
		return withoutNulls(result), warnings, nil
	case *model.Scalar:
		return model.Vector{{Value: result.Value, Timestamp: result.Timestamp}}, warnings, nil
	}
	return nil, nil, errors.New("querying Prometheus: the query must give one value for each series, not a range")
}

// incomplete is an error if a warning may mean that series are missing. Thanos and remote read answer with those
// that they could reach, and a sum over some would pass for the whole. Remarks on the query itself do not count.
func incomplete(warnings v1.Warnings) error {
	for _, warning := range warnings {
		if !strings.Contains(warning, "PromQL info:") && !strings.Contains(warning, "PromQL warning:") {
			return fmt.Errorf("the answer from Prometheus may be partial: %.300q", warning)
		}
	}
	return nil
}

// withoutNulls drops what the library makes of a null in a reply's list.
func withoutNulls[T any](items []*T) []*T {
	return slices.DeleteFunc(items, func(item *T) bool { return item == nil })
}

// finite also refuses a value so large that sums of such could overflow.
func finite(value model.SampleValue) metrics.Maybe[float64] {
	if number := float64(value); math.Abs(number) < 1e30 {
		return metrics.Some(number)
	}
	return metrics.Maybe[float64]{}
}
