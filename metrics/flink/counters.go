package flink

import (
	"context"
	"math"

	"github.com/flinkscaler/flinkscaler/flinkrest"
	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/metrics/fanout"
)

// taskMetrics are asked for in one request, which keeps them of one sample.
var taskMetrics = []string{
	flinkrest.BusyTime, flinkrest.IdleTime, flinkrest.BackpressuredTime, flinkrest.BusyNow, flinkrest.RecordsIn, flinkrest.RecordsOut,
}

// readVertices starts one request for each running vertex.
func (r *jobReader) readVertices(ctx context.Context, group *fanout.Group, job *metrics.Job) {
	for i := range job.Vertices {
		vertex := &job.Vertices[i]
		if len(vertex.Inputs) == 0 {
			source := r.source(vertex.ID)
			group.Go(func() error { return source.read(ctx, job, vertex, r.readAt) })
		} else if vertex.State == metrics.VertexRunning {
			group.Go(func() error {
				values, err := r.client.VertexMetrics(ctx, job.ID, vertex.ID, vertex.Parallelism, taskMetrics)
				vertex.Counters = counters(values, vertex.Parallelism)
				return err
			})
		}
	}
}

func (r *jobReader) source(vertexID string) *sourceReader {
	if r.sources == nil {
		r.sources = map[string]*sourceReader{}
	}
	if r.sources[vertexID] == nil {
		r.sources[vertexID] = &sourceReader{client: r.client}
	}
	return r.sources[vertexID]
}

// repeatCounters stands in for readVertices on a hurried tick. Counters of an earlier run are not repeated.
func (r *jobReader) repeatCounters(job *metrics.Job) {
	sameRun := job.RunningSince.Equal(r.job.RunningSince) && len(job.Vertices) == len(r.job.Vertices)
	for i := range job.Vertices {
		vertex := &job.Vertices[i]
		if sameRun && vertex.ID == r.job.Vertices[i].ID {
			vertex.Counters, vertex.Source = r.job.Vertices[i].Counters, r.job.Vertices[i].Source
		} else if source := r.sources[vertex.ID]; source != nil {
			vertex.Source = source.layout
		}
	}
}

func counters(values flinkrest.Metrics, parallelism int) metrics.Maybe[metrics.Counters] {
	// A subtask that is still registering its metrics has some and not others, so the fewest counts.
	subtasks := parallelism
	for _, name := range []string{flinkrest.IdleTime, flinkrest.BackpressuredTime, flinkrest.RecordsIn, flinkrest.RecordsOut, flinkrest.BusyTime} {
		metric := values[name]
		if name != flinkrest.BusyTime && (!metric.Sum.Known || metric.Sum.Value < 0) {
			return metrics.Maybe[metrics.Counters]{}
		}
		subtasks = min(subtasks, reporters(metric).Or(parallelism))
	}
	return metrics.Some(metrics.Counters{
		Subtasks:  subtasks,
		RecordsIn: values[flinkrest.RecordsIn].Sum.Value, RecordsOut: values[flinkrest.RecordsOut].Sum.Value,
		BusyMs: maybe(values[flinkrest.BusyTime].Sum), BusiestMs: maybe(values[flinkrest.BusyTime].Max),
		IdleMs: values[flinkrest.IdleTime].Sum.Value, BackpressuredMs: values[flinkrest.BackpressuredTime].Sum.Value,
		BusyNowMax: share(values[flinkrest.BusyNow].Max, msPerSecond), BusyNowMean: share(values[flinkrest.BusyNow].Avg, msPerSecond),
	})
}

// reporters is the number of subtasks behind an aggregate. A mean of zero does not tell.
func reporters(metric flinkrest.Metric) metrics.Maybe[int] {
	if count := math.Round(metric.Sum.Value / metric.Avg.Value); count >= 1 && count <= flinkrest.MaxKeyGroups {
		return metrics.Some(int(count))
	}
	return metrics.Maybe[int]{}
}
