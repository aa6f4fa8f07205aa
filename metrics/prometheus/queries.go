package prometheus

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/common/model"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/metrics/fanout"
)

// Queries fills sources from the user's own queries. It is not safe for concurrent use.
type Queries struct {
	client    *Client
	lag, rate Template
	sources   metrics.PerSource[answers]
}

type answers struct {
	pending, arrived metrics.Maybe[float64]
	// total adds up the rate over time, until totalAt.
	total   float64
	totalAt time.Time
}

// NewQueries takes a query for a source's unread records, and one for its arrivals a second. Either may be empty.
func NewQueries(client *Client, lag, rate Template) *Queries {
	return &Queries{client: client, lag: lag, rate: rate}
}

// Fill overrides the lag and the arrivals of each source for which a query has a result.
func (q *Queries) Fill(ctx context.Context, _ *metrics.Cluster, jobs []*metrics.Job, hurry bool) (err error) {
	all := q.sources.Track(jobs)
	if !hurry {
		err = q.read(ctx, all)
	}
	for _, source := range all {
		last, vertex := source.Kept, source.Vertex
		if last.pending.Known {
			vertex.Source.Pending, vertex.Source.PendingSubtasks, vertex.Source.Queried = last.pending, vertex.Parallelism, true
		}
		// Once the rate query has answered, no other counter may stand in for it: the step between the two would pass for arrivals.
		if !last.totalAt.IsZero() {
			vertex.Source.Arrived = last.arrived
		}
	}
	return err
}

func (q *Queries) read(ctx context.Context, all []metrics.Tracked[answers]) error {
	// A query that is the same for many sources is sent once.
	replies := map[string]func() (model.Vector, error){}
	prepare := func(what string, template Template, job *metrics.Job, source *metrics.Vertex) func() (metrics.Maybe[float64], error) {
		query := template.expand(job, source)
		if replies[query] == nil {
			replies[query] = sync.OnceValues(func() (model.Vector, error) { return q.ask(ctx, query) })
		}
		reply := replies[query]
		return func() (metrics.Maybe[float64], error) {
			samples, err := reply()
			if err != nil {
				return metrics.Maybe[float64]{}, fmt.Errorf("the %s query: %w", what, err)
			}
			return pick(what, samples, job, source)
		}
	}
	asks := make([]struct {
		lag, rate func() (metrics.Maybe[float64], error)
	}, len(all))
	for i, source := range all {
		asks[i].lag, asks[i].rate = prepare("lag", q.lag, source.Job, source.Vertex), prepare("rate", q.rate, source.Job, source.Vertex)
	}
	errs := fanout.Each(len(all), concurrentQueries, func(i int) error {
		pending, lagErr := asks[i].lag()
		rate, rateErr := asks[i].rate()
		all[i].Kept.pending = pending
		all[i].Kept.add(rate, all[i].Job.Now)
		return cmp.Or(lagErr, rateErr)
	})
	return metrics.FirstFault(errs)
}

func (a *answers) add(rate metrics.Maybe[float64], now time.Time) {
	if a.arrived = (metrics.Maybe[float64]{}); !rate.Known {
		return
	}
	if !a.totalAt.IsZero() {
		a.total += rate.Value * max(now.Sub(a.totalAt).Seconds(), 0)
	}
	a.totalAt, a.arrived = now, metrics.Some(a.total)
}

func (q *Queries) ask(ctx context.Context, query string) (model.Vector, error) {
	if query == "" {
		return nil, nil
	}
	samples, warnings, err := q.client.instant(ctx, query, time.Time{})
	return samples, cmp.Or(err, incomplete(warnings))
}

// pick finds a source's answer in a reply.
func pick(what string, samples model.Vector, job *metrics.Job, source *metrics.Vertex) (answer metrics.Maybe[float64], err error) {
	var own model.Vector
	for _, sample := range samples {
		if isAbout(sample.Metric, job, source) {
			own = append(own, sample)
		}
	}
	switch {
	case len(own) > 1:
		return answer, tooManySeries(what, len(own), job, source)
	case len(own) == 1:
		// Exporters read the two offsets of a lag at different moments, so it can be a little below zero.
		answer = finite(own[0].Value)
		answer.Value = max(answer.Value, 0)
	}
	return answer, nil
}

func tooManySeries(what string, count int, job *metrics.Job, source *metrics.Vertex) error {
	return fmt.Errorf("the %s query gives %d series for %q of job %q; add them up with sum(), or take max() of copies", what, count, source.Name, job.Name)
}

// isAbout lets one query answer for several sources: a series can name its job, and the start of its source's name.
func isAbout(labels model.Metric, job *metrics.Job, source *metrics.Vertex) bool {
	name := string(labels["flink_job"])
	return (name == "" || name == job.Name) && heads(string(labels["flink_source"]), source.Name)
}

// vertexIndex is what pipeline.vertex-name-include-index-prefix puts before the name of a vertex, and not of its operators.
var vertexIndex = regexp.MustCompile(`^\[vertex-\d+\]`)

// heads reports whether an operator's name, mangled or not, is empty or is the first in a vertex's name.
func heads(operator, vertex string) bool {
	const longestName = 80 // Flink cuts operator names here.
	head, _, _ := strings.Cut(vertexIndex.ReplaceAllString(vertex, ""), " -> ")
	operator, head = mangle(operator), mangle(head)
	return operator == "" || operator == head || operator == mangle(vertex) || len(operator) >= longestName && strings.HasPrefix(head, operator)
}
