package flink

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/flinkscaler/flinkscaler/flinkrest"
	"github.com/flinkscaler/flinkscaler/metrics"
)

// sourceReader reads one source vertex, whose metric names must be looked up and come and go.
type sourceReader struct {
	client *flinkrest.Client
	// layout holds Partitions and Topics, which outlive a restart.
	layout metrics.Source
	// startingAt is when the vertex was last seen not running.
	startingAt time.Time

	// The rest belongs to the run that began at run.
	run      time.Time
	names    sourceNames
	listedAt time.Time
	// settled is set when the names were listed late enough in the run for every subtask to have registered its own.
	settled bool
	// lagReporters is how many subtasks have been seen to report pendingRecords.
	lagReporters int
	// leftover is the part of pendingRecords that belongs to an earlier run.
	leftover float64
}

func (s *sourceReader) read(ctx context.Context, job *metrics.Job, vertex *metrics.Vertex, now time.Time) error {
	vertex.Source = s.layout
	if vertex.State != metrics.VertexRunning {
		s.startingAt = now
		return nil
	}
	// The job counts as running while its tasks restore, and a restore can take minutes.
	young := job.Young() || !elapsed(s.startingAt, now, metrics.Youth)
	if young || !s.run.Equal(job.RunningSince) {
		*s = sourceReader{client: s.client, layout: s.layout, startingAt: s.startingAt, run: job.RunningSince}
	}
	period := metrics.RefreshEvery
	if !s.covered(vertex) {
		period = metrics.RetryEvery
	}
	list := !s.settled || elapsed(s.listedAt, now, period)
	values, err := s.sample(ctx, job, vertex, now, list)
	if err == nil && len(values) == 0 && !list {
		list = true // A name has gone, and took the whole reply with it.
		values, err = s.sample(ctx, job, vertex, now, list)
	}
	if err != nil {
		return err
	}

	vertex.Counters = counters(values, vertex.Parallelism)
	if !vertex.Counters.Known {
		return nil
	}
	// A source task's own count is 0 on Flink 1.x, and a legacy source counts only what it emits.
	sample := &vertex.Counters.Value
	for _, count := range []float64{total(values, s.names.read).Value, total(values, s.names.emitted).Value, sample.RecordsIn, sample.RecordsOut} {
		if count > 0 {
			sample.RecordsIn = count
			break
		}
	}
	if sample.Subtasks == vertex.Parallelism {
		s.settled = s.settled || list && !young
		s.updateLayout(values)
	}
	vertex.Source = s.layout
	for _, name := range s.names.emitLag {
		// It is -1 until a record has been emitted.
		if lag := values[name].Max; lag.Known && lag.Value >= 0 {
			vertex.Source.EmitLagSeconds = metrics.Some(max(lag.Value/1000, vertex.Source.EmitLagSeconds.Value))
		}
	}
	if err := s.readLag(ctx, job.ID, vertex, values, list); err != nil {
		return err
	}
	if pending := &vertex.Source.Pending; pending.Value > 0 && len(s.names.topics) > 0 && (list && !young || s.leftover > 0) {
		s.leftover, err = s.readLeftover(ctx, job.ID, vertex)
		pending.Value = max(pending.Value-s.leftover, 0)
	}
	return err
}

func (s *sourceReader) sample(ctx context.Context, job *metrics.Job, vertex *metrics.Vertex, now time.Time, list bool) (flinkrest.Metrics, error) {
	if list {
		names, err := s.client.VertexMetricNames(ctx, job.ID, vertex.ID, vertex.Parallelism)
		if err != nil {
			return nil, err
		}
		s.names, s.listedAt, s.settled = parseSourceNames(vertex.Name, names), now, false
		if len(names) == 0 {
			// Flink has fetched nothing yet. Values that arrive meanwhile would lack the source operator's own.
			return nil, nil
		}
	}
	wanted := slices.Concat(taskMetrics, s.names.read, s.names.emitted, s.names.pending, s.names.emitLag, s.names.activeSplits)
	return s.client.VertexMetrics(ctx, job.ID, vertex.ID, vertex.Parallelism, wanted)
}

// updateLayout lets an early list of names, which may be partial, raise the partition count but not lower it.
func (s *sourceReader) updateLayout(values flinkrest.Metrics) {
	count := s.names.partitions
	if active := total(values, s.names.activeSplits).Value; active >= 1 && active < float64(count) {
		count = int(active)
	}
	if count > s.layout.Partitions.Value || count > 0 && s.settled {
		s.layout = metrics.Source{Partitions: metrics.Some(count), Topics: s.names.topics}
	}
}

// covered reports whether every subtask that can have a partition reports its lag.
func (s *sourceReader) covered(vertex *metrics.Vertex) bool {
	return s.lagReporters >= min(vertex.Parallelism, s.layout.Partitions.Or(vertex.Parallelism))
}

func (s *sourceReader) readLag(ctx context.Context, jobID string, vertex *metrics.Vertex, values flinkrest.Metrics, recount bool) error {
	pending := total(values, s.names.pending)
	if !pending.Known {
		s.lagReporters = 0
		return nil
	}
	for _, name := range s.names.pending {
		count, told := reporters(values[name]).Get()
		if !told && recount && !s.covered(vertex) {
			// Without lag the aggregate does not show who is behind it, so ask each subtask.
			each, err := s.client.SubtaskMetrics(ctx, jobID, vertex.ID, vertex.Parallelism, name)
			if err != nil {
				return err
			}
			count = len(each)
		}
		s.lagReporters = min(max(s.lagReporters, count, 1), vertex.Parallelism)
	}
	vertex.Source.Pending, vertex.Source.PendingSubtasks = pending, s.lagReporters
	return nil
}

// readLeftover is the lag of the subtasks that have read nothing in this run. Kafka's reader registers its gauge
// with the first record, and until then the JobManager serves the last value of the run before, however old.
func (s *sourceReader) readLeftover(ctx context.Context, jobID string, vertex *metrics.Vertex) (leftover float64, err error) {
	if len(s.names.read) != 1 {
		return 0, nil
	}
	read, err := s.client.SubtaskMetrics(ctx, jobID, vertex.ID, vertex.Parallelism, s.names.read[0])
	var silent []string
	for id, count := range read {
		if count.Value.Known && count.Value.Value == 0 {
			silent = append(silent, strings.TrimSuffix(id, s.names.read[0]))
		}
	}
	if len(silent) == 0 {
		return 0, err
	}
	for _, name := range s.names.pending {
		lags, err := s.client.SubtaskMetrics(ctx, jobID, vertex.ID, vertex.Parallelism, name)
		if err != nil {
			return 0, err
		}
		for _, index := range silent {
			leftover += lags[index+name].Value.Value
		}
	}
	return leftover, nil
}

// total adds up the named sums. It is unknown without a name, or when one of them is missing or negative.
func total(values flinkrest.Metrics, names []string) metrics.Maybe[float64] {
	var sum metrics.Maybe[float64]
	for _, name := range names {
		part := values[name].Sum
		if !part.Known || part.Value < 0 {
			return metrics.Maybe[float64]{}
		}
		sum = metrics.Some(sum.Value + part.Value)
	}
	return sum
}
