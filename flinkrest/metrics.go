package flinkrest

import (
	"context"
	"net/url"
	"strconv"
	"strings"
)

// The names of the metrics that every task has. The times count from the task's start.
const (
	BusyTime          = "accumulateBusyTimeMs"
	IdleTime          = "accumulateIdleTimeMs"
	BackpressuredTime = "accumulateBackPressuredTimeMs"
	BusyNow           = "busyTimeMsPerSecond"
	BackpressuredNow  = "backPressuredTimeMsPerSecond"
	RecordsIn         = "numRecordsIn"
	RecordsOut        = "numRecordsOut"
)

// Metric is a metric's value or, when it was aggregated, its aggregates.
type Metric struct {
	ID    string `json:"id"`
	Value Number `json:"value"`
	Max   Number `json:"max"`
	Avg   Number `json:"avg"`
	Sum   Number `json:"sum"`
}

// Metrics is keyed by name. Flink answers from its previous fetch, and starts a new one at most every 10 s.
type Metrics map[string]Metric

var scopeEscaper = strings.NewReplacer(" ", "_", ".", "_", ",", "_", ":", "_")

// Scope spells the name of an operator or a topic as Flink does inside a metric's name.
func Scope(name string) string { return scopeEscaper.Replace(name) }

const aggregates = "agg=max,avg,sum&"

// VertexMetricNames lists the metrics that any of a vertex's subtasks has.
func (c *Client) VertexMetricNames(ctx context.Context, job, vertex string, parallelism int) ([]string, error) {
	listed, err := get[[]struct{ ID string }](ctx, c, subtasksTarget(job, vertex, parallelism))
	names := make([]string, len(listed))
	for i, metric := range listed {
		names[i] = metric.ID
	}
	return names, err
}

// VertexMetrics aggregates over a vertex's subtasks. One unknown name empties the reply.
func (c *Client) VertexMetrics(ctx context.Context, job, vertex string, parallelism int, names []string) (Metrics, error) {
	return c.metrics(ctx, subtasksTarget(job, vertex, parallelism)+"&"+aggregates, names)
}

// subtasksTarget names the range, since Flink goes on serving subtasks that a rescale has removed.
func subtasksTarget(job, vertex string, parallelism int) string {
	return vertexPath(job, vertex) + "/subtasks/metrics?subtasks=0-" + strconv.Itoa(parallelism-1)
}

// SubtaskMetrics returns one metric of each subtask that has it, keyed "INDEX.name".
func (c *Client) SubtaskMetrics(ctx context.Context, job, vertex string, parallelism int, name string) (Metrics, error) {
	names := make([]string, parallelism)
	for i := range names {
		names[i] = strconv.Itoa(i) + "." + name
	}
	return c.metrics(ctx, vertexPath(job, vertex)+"/metrics?", names)
}

// JobMetrics returns values of a job's own metrics.
func (c *Client) JobMetrics(ctx context.Context, job string, names []string) (Metrics, error) {
	return c.metrics(ctx, jobPath(job)+"/metrics?", names)
}

// TaskManagerMetrics aggregates over all TaskManagers. One unknown name empties the reply.
func (c *Client) TaskManagerMetrics(ctx context.Context, names []string) (Metrics, error) {
	return c.metrics(ctx, "/taskmanagers/metrics?"+aggregates, names)
}

// metrics spreads the names over as few requests as Flink's limit on a URL allows.
func (c *Client) metrics(ctx context.Context, base string, names []string) (Metrics, error) {
	all := make(Metrics, len(names))
	for len(names) > 0 {
		target := base + "get=" + url.QueryEscape(names[0])
		for names = names[1:]; len(names) > 0; names = names[1:] {
			next := "," + url.QueryEscape(names[0])
			if len(c.prefix)+len(target)+len(next) > maxTargetBytes {
				break
			}
			target += next
		}
		reply, err := get[[]Metric](ctx, c, target)
		if err != nil {
			return nil, err
		}
		for _, metric := range reply {
			all[metric.ID] = metric
		}
	}
	return all, nil
}
