package doctor

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/flinkscaler/flinkscaler/policies"
	"github.com/flinkscaler/flinkscaler/scaler/words"
)

const historyTimeout = time.Minute

// checkHistory asks for one job's only, since weeks of history are a heavy query.
func (d Doctor) checkHistory(ctx context.Context, e *examination) []Check {
	const name = "history"
	i := slices.IndexFunc(e.Jobs, func(job Job) bool { return len(job.Vertices) > 0 && e.policy.Job(job.Name).Mode != policies.ModeOff })
	if d.History == nil || i < 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, historyTimeout)
	defer cancel()
	job := &e.Jobs[i]
	arrivals, err := d.History.Arrivals(ctx, job.Job)
	switch steps := len(slices.DeleteFunc(arrivals.Rates, math.IsNaN)); {
	case err != nil:
		return []Check{warn(name, "the forecast would start from nothing: "+err.Error(), "check FLINKSCALER_PROMETHEUS_URL and its credentials")}
	case steps == 0:
		return []Check{note(name, fmt.Sprintf("Prometheus has no arrivals of %q", job.Name), "unless the job is new, have it scrape Flink's PrometheusReporter")}
	default:
		return []Check{pass(name, fmt.Sprintf("Prometheus has %s of the arrivals of %q", words.Duration(time.Duration(steps)*arrivals.Step), job.Name))}
	}
}
