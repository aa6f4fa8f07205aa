package prometheus

import (
	"maps"
	"slices"

	"github.com/prometheus/common/model"

	"github.com/flinkscaler/flinkscaler/metrics"
)

// vertexSeries holds the aggregates of one vertex.
type vertexSeries struct {
	values map[seriesKey]model.SampleValue
	// partitions is keyed by topic.
	partitions map[string]int
}

type seriesKey struct{ aggregate, name model.LabelValue }

func (v *vertexSeries) add(sample *model.Sample) {
	labels := sample.Metric
	switch operator := labels["operator_id"]; {
	case labels["part"] == "partitions":
		v.partitions[string(labels["topic"])] = int(sample.Value)
	case operator == "" || operator == labels["task_id"]: // The head of a chain has the vertex's id.
		v.values[seriesKey{labels["part"], labels[model.MetricNameLabel]}] = sample.Value
	}
}

func (v *vertexSeries) get(aggregate, name model.LabelValue) metrics.Maybe[float64] {
	if value, ok := v.values[seriesKey{aggregate, name}]; ok {
		return finite(value)
	}
	return metrics.Maybe[float64]{}
}

func (v *vertexSeries) sum(name model.LabelValue) metrics.Maybe[float64] { return v.get("sum", name) }

func (v *vertexSeries) count(name model.LabelValue) int { return int(v.get("count", name).Value) }

func (v *vertexSeries) fill(vertex *metrics.Vertex) {
	subtasks := v.count(busyTime)
	for _, name := range []model.LabelValue{idleTime, backpressuredTime, taskIn, taskOut} {
		if v.sum(name).Or(-1) < 0 {
			return
		}
		subtasks = min(subtasks, v.count(name))
	}
	if subtasks <= 0 {
		return
	}
	vertex.Counters = metrics.Some(metrics.Counters{
		Subtasks: subtasks, RecordsIn: v.sum(taskIn).Value, RecordsOut: v.sum(taskOut).Value,
		BusyMs: v.sum(busyTime), BusiestMs: v.get("max", busyTime),
		IdleMs: v.sum(idleTime).Value, BackpressuredMs: v.sum(backpressuredTime).Value,
		BusyNowMax: metrics.Share(v.get("max", busyNow), 1000), BusyNowMean: metrics.Share(v.sum(busyNow), 1000*float64(subtasks)),
	})
	if len(vertex.Inputs) == 0 {
		v.fillSource(vertex)
	}
}

func (v *vertexSeries) fillSource(vertex *metrics.Vertex) {
	// A source task's own count is 0 on Flink 1.x, and a legacy source counts only what it emits.
	for _, name := range []model.LabelValue{operatorIn, operatorOut, taskIn, taskOut} {
		if records := v.sum(name).Value; records > 0 {
			vertex.Counters.Value.RecordsIn = records
			break
		}
	}
	source := &vertex.Source
	if len(v.partitions) > 0 && vertex.Counters.Value.Subtasks == vertex.Parallelism {
		source.Topics, source.Partitions = slices.Sorted(maps.Keys(v.partitions)), metrics.Some(0)
		for _, count := range v.partitions {
			source.Partitions.Value += count
		}
	}
	if lag := v.get("max", emitLag); lag.Known && lag.Value >= 0 { // It is -1 until a record has been emitted.
		source.EmitLagSeconds = metrics.Some(lag.Value / 1000)
	}
	// The worst partition of each subtask is only a lower limit, so it counts as no subtask's full report.
	for _, name := range []model.LabelValue{pendingRecords, worstLag, legacyWorstLag} {
		if lag := v.sum(name); lag.Known && lag.Value >= 0 {
			source.Pending, source.PendingSubtasks = lag, v.count(name)
			return
		}
	}
}
