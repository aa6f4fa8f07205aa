// Package outside joins Prometheus and Kafka to the loop.
package outside

import (
	"context"
	"errors"
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/metrics/prometheus"
	"github.com/flinkscaler/flinkscaler/policies"
	"github.com/flinkscaler/flinkscaler/scaler"
	"github.com/flinkscaler/flinkscaler/scaler/forecast"
)

// Enricher fills in the jobs that it is given. On a hurried tick it repeats its last readings.
type Enricher func(ctx context.Context, cluster *metrics.Cluster, jobs []*metrics.Job, hurry bool) error

// Enrich leaves out the jobs that are never scaled, so that they cost no query and cause no fault.
func (fill Enricher) Enrich(ctx context.Context, snapshot *metrics.Snapshot, policy *policies.Policy, request metrics.Request) error {
	var jobs []*metrics.Job
	for i := range snapshot.Jobs {
		if job := &snapshot.Jobs[i]; !job.Setup.Batch && policy.Job(job.Name).Mode != policies.ModeOff {
			jobs = append(jobs, job)
		}
	}
	return fill(ctx, &snapshot.Cluster, jobs, request.Hurry)
}

// lookBack reaches the same weekday three weeks back, as far as the forecast looks.
const lookBack = 22 * 24 * time.Hour

// History warms the forecast from Prometheus.
type History struct {
	Client *prometheus.Client
	Rate   prometheus.Template
}

// Arrivals is empty for a job that is new to Prometheus.
func (h History) Arrivals(ctx context.Context, job metrics.Job) (scaler.Arrivals, error) {
	history, err := h.Client.History(ctx, &job, prometheus.HistoryQuery{Until: job.Now, Span: lookBack, Step: forecast.Step, Rate: h.Rate})
	switch {
	case errors.Is(err, prometheus.ErrNoHistory):
		return scaler.Arrivals{}, nil
	case err != nil:
		return scaler.Arrivals{}, err
	}
	return scaler.Arrivals{Start: history.Start, Step: history.Step, Rates: history.Total()}, nil
}
