package prometheus

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/flinkscaler/flinkscaler/metrics"
)

const (
	// pointsPerQuery is far below Prometheus's limit of 11,000, so that a wide job stays within its limit on samples too.
	pointsPerQuery = 1440
	// maxPoints is the most steps that a history may have.
	maxPoints = 600_000
)

// ErrNoHistory means that Prometheus answered, and holds nothing about the job.
var ErrNoHistory = errors.New("no history in Prometheus")

// History is what arrived at a job's sources in the past.
type History struct {
	Start time.Time
	Step  time.Duration
	// Rates is indexed like the job's vertices, and is nil for those that are no source or have no history.
	// Each holds the records a second during each step from Start on. NaN is a gap.
	Rates [][]float64
	// ReadOnly is set when some source reported no lag, so that its rate is what the job read, not what arrived.
	ReadOnly bool
	// Overlap is set when jobs of this name ran side by side. Only one of them is counted at any time.
	Overlap bool
}

// HistoryQuery asks for the time from Until-Span to Until.
type HistoryQuery struct {
	Until time.Time
	Span  time.Duration
	// Step is raised to what the scrape interval allows.
	Step time.Duration
	// Rate, where it has a result, is used in place of Flink's metrics.
	Rate     Template
	Progress func(done float64)
}

// History follows a job by its name, and so across redeploys.
func (c *Client) History(ctx context.Context, job *metrics.Job, query HistoryQuery) (*History, error) {
	sources := []string{oneOf("job_name", job.Name, mangle(job.Name)), `operator_name=~"Source:.*"`}
	step, err := c.coarseEnough(ctx, query.Step, job)
	if err != nil {
		return nil, err
	}
	steps := int(query.Span / step)
	if steps < 2 || steps > maxPoints {
		return nil, fmt.Errorf("%s of history in steps of %s is not between 2 and %d steps", query.Span, step, maxPoints)
	}
	g := grid{client: c, start: query.Until.Truncate(step).Add(-time.Duration(steps) * step), step: step, steps: steps, progress: query.Progress}
	history := &History{Start: g.start, Step: step, Rates: make([][]float64, len(job.Vertices))}
	complete, err := g.userRates(ctx, job, query.Rate, history)
	if err != nil || complete {
		return history, err
	}

	// rate comes before sum: it copes with a counter that resets, and each attempt is a series of its own.
	const labels = "job_id, task_id, operator_name"
	total := func(expression string) string {
		return fmt.Sprintf("sum by (%s) (max by (%[1]s, subtask_index, task_attempt_id) (%s))", labels, expression)
	}
	rate := func(name string) string {
		return total(fmt.Sprintf("rate(%s[%s])", c.series(name, sources...), model.Duration(step)))
	}
	// A legacy source counts only what it emits. The lag of an attempt that has ended can linger, so only a fresh one counts.
	pending := fmt.Sprintf("sum by (%s) (max by (%[1]s, subtask_index) (last_over_time(%s[%s])))", labels, c.series(pendingRecords, sources...), model.Duration(step/2))
	restarted := fmt.Sprintf("count by (%s) (count by (%[1]s, subtask_index) (count by (%[1]s, subtask_index, task_attempt_id) (count_over_time(%s[%s]))) > 1)",
		labels, c.series(operatorIn, sources...), model.Duration(step))
	found, err := g.fetch(ctx, tagged("read", rate(operatorIn)+" > 0 or "+rate(operatorOut))+
		" or "+tagged("pending", pending)+" or "+tagged("restarted", restarted))
	if err != nil {
		return nil, err
	}
	history.adopt(job, found)
	if !slices.ContainsFunc(history.Rates, func(rates []float64) bool { return rates != nil }) {
		return nil, fmt.Errorf("%w: %s has no samples in the last %s", ErrNoHistory, c.series(operatorIn, sources...), model.Duration(query.Span))
	}
	return history, nil
}

// coarseEnough gives a step that holds several scrapes, without which rate() has no value.
func (c *Client) coarseEnough(ctx context.Context, step time.Duration, job *metrics.Job) (time.Duration, error) {
	const scrapesPerStep = 3
	counter := c.series(idleTime, equals("job_id", job.ID)) + "[10m]"
	samples, _, err := c.instant(ctx, fmt.Sprintf("quantile(0.5, idelta(%s) / irate(%[1]s) > 0)", counter), time.Time{})
	interval := time.Minute
	if len(samples) == 1 && finite(samples[0].Value).Known {
		interval = time.Duration(min(max(math.Round(float64(samples[0].Value)), 1), 600)) * time.Second
	}
	return max(step.Round(time.Second), scrapesPerStep*interval), err
}

// grid is the times start, start+step and so on, steps+1 in all.
type grid struct {
	client   *Client
	start    time.Time
	step     time.Duration
	steps    int
	progress func(done float64)
}

// series has a value, or NaN, for each time of a grid.
type series struct {
	labels model.Metric
	values []float64
}

// fetch returns the series in the order in which they began.
func (g grid) fetch(ctx context.Context, query string) ([]series, error) {
	var all []series
	index := map[model.Fingerprint]int{}
	at := func(point int) time.Time { return g.start.Add(time.Duration(point) * g.step) }
	for first := 0; first <= g.steps; first += pointsPerQuery {
		last := min(first+pointsPerQuery-1, g.steps)
		value, warnings, _, err := g.client.api.QueryRange(ctx, query, v1.Range{Start: at(first), End: at(last), Step: g.step})
		if err = cmp.Or(err, incomplete(warnings)); err != nil {
			return nil, fmt.Errorf("querying Prometheus for %s to %s: %w", at(first).Format(time.RFC3339), at(last).Format(time.RFC3339), err)
		}
		matrix, ok := value.(model.Matrix)
		if !ok {
			return nil, errors.New("querying Prometheus: the reply to a range query is no matrix")
		}
		for _, stream := range withoutNulls(matrix) {
			id := stream.Metric.Fingerprint()
			if _, seen := index[id]; !seen {
				index[id], all = len(all), append(all, series{stream.Metric, gaps(g.steps + 1)})
			}
			for _, pair := range stream.Values {
				point := int(math.Round(float64(pair.Timestamp.Time().Sub(g.start)) / float64(g.step)))
				if point >= 0 && point <= g.steps && finite(pair.Value).Known {
					all[index[id]].values[point] = max(float64(pair.Value), 0)
				}
			}
		}
		if g.progress != nil {
			g.progress(float64(last) / float64(g.steps))
		}
	}
	return all, nil
}

// userRates reports whether the user's query has answered for every source.
func (g grid) userRates(ctx context.Context, job *metrics.Job, rate Template, history *History) (complete bool, err error) {
	complete = true
	for i := range job.Vertices {
		source := &job.Vertices[i]
		if len(source.Inputs) > 0 {
			continue
		}
		var found []series
		if query := rate.expand(job, source); query != "" {
			if found, err = g.fetch(ctx, query); err != nil {
				return false, fmt.Errorf("the rate query: %w", err)
			}
		}
		switch found = slices.DeleteFunc(found, func(s series) bool { return !isAbout(s.labels, job, source) }); len(found) {
		case 0:
			complete = false
		case 1:
			history.Rates[i] = found[0].values[1:]
		default:
			return false, tooManySeries("rate", len(found), job, source)
		}
	}
	return complete, nil
}

func gaps(count int) []float64 { return slices.Repeat([]float64{math.NaN()}, count) }
