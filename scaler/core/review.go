package core

import (
	"math"
	"slices"
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/scaler/rescale"
)

const (
	// evidenceLasts is how long a shrink may go on without a measurement.
	evidenceLasts = 2 * time.Minute
	// checkpointLasts is how long the write of a planned rescale may follow its checkpoint.
	checkpointLasts = time.Minute
)

// review ends a rescale that has changed nothing yet, and should no longer. Much can happen while it waits,
// and one found in the stored state may be hours old.
func (j *job) review(t *tick) (step rescale.Step, ended bool) {
	underWay := j.memory.Rescale
	if j.hasTakenEffect(t, underWay) {
		return step, false
	}
	why, failed := j.whyOutdated(t, underWay), false
	if why == "" && underWay.Phase == rescale.Applying && underWay.Haste != rescale.Immediate {
		why, failed = j.whyTooLate(t, underWay), true
	}
	if why == "" {
		return step, false
	}
	setbacks, setbackAt := j.memory.Setbacks, j.memory.SetbackAt
	step = rescale.Step{Reason: decision.RescaleAbandoned, Message: "the job keeps its size: " + why, Done: true}
	if j.finish(t, &step); !failed {
		j.memory.Setbacks, j.memory.SetbackAt = setbacks, setbackAt
	}
	t.outcome.Save = true
	return step, true
}

// hasTakenEffect reports whether the cluster shows the rescale's write, or cannot tell.
func (j *job) hasTakenEffect(t *tick, r *rescale.Rescale) bool {
	live := j.live
	switch replicas := t.cluster.Target.Replicas; {
	case len(live.Vertices) == 0:
		return r.Phase == rescale.Applying
	case rescale.RunsAt(live, r.To), r.Evicting() && replicas.Known && replicas.Value < r.From.TaskManagers:
		return true
	case r.Route == rescale.ByReplicas:
		return r.To.Slots > r.From.Slots && replicas.Value >= r.To.TaskManagers
	}
	return slices.EqualFunc(live.Vertices, r.To.Vertices, func(vertex metrics.Vertex, size decision.VertexSize) bool {
		return vertex.UpperBound.Or(size.Parallelism) == size.Parallelism
	})
}

func (j *job) whyOutdated(t *tick, r *rescale.Rescale) string {
	shrinks, reason := r.To.Slots < j.held(), j.lastReason()
	lasts := j.patience()
	if !shrinks {
		lasts = 2*lasts + max(lasts, rescale.SlowestStart)
	}
	rulesChanged := j.rules.since.After(r.Began) || r.Began.After(t.now)
	switch reading := j.reading(); {
	case !within(t.now, r.Began, lasts+time.Minute):
		return "the decision is too old to act on"
	case rulesChanged && (!sameSize(j.withinLimits(j.memory.Size, r.To), r.To) || r.To.Slots > max(j.held(), t.pool.budgetSlots)):
		return "the policy no longer allows the new size"
	case r.Haste == rescale.Immediate:
	case shrinks && !sameSize(j.memory.Size, r.From):
		return "it no longer runs at the size that was to be shrunk"
	case j.frozen(shrinks, reason == decision.LagGuard):
		return "a freeze has begun"
	case shrinks && (!reading.Known || j.watchedSince.After(r.Began)) && !within(t.now, r.Began, evidenceLasts):
		return "its metrics are missing or stale"
	case reason == decision.Underused && reading.Known && min(reading.MinuteRate, j.capacity/leastGain) > j.capacityAt(r.To):
		return "the load has come back"
	}
	return ""
}

// whyTooLate is for a write that keeps failing: the checkpoint that allowed it does not last.
func (j *job) whyTooLate(t *tick, r *rescale.Rescale) string {
	if obstacle := rescale.Unsafe(j.live, r.Haste, j.rules.MaxReplay); obstacle.Stands() {
		return obstacle.Message
	}
	if r.Haste == rescale.Planned && !within(t.now, r.PhaseBegan, checkpointLasts) {
		return "the change could not be written"
	}
	return ""
}

func (j *job) capacityAt(size decision.Size) float64 {
	capacity := math.Inf(1)
	for i := range min(len(j.curves), len(size.Vertices)) {
		if j.curves[i].Speed > 0 {
			capacity = min(capacity, j.curves[i].Capacity(size.Vertices[i].Parallelism))
		}
	}
	return capacity
}

// withinLimits trims a move, so that it takes no vertex further past a written limit. The job need not be running.
func (j *job) withinLimits(from, to decision.Size) decision.Size {
	if len(from.Vertices) != len(j.rules.vertices) || len(to.Vertices) != len(j.rules.vertices) {
		return from
	}
	to.Vertices = slices.Clone(to.Vertices)
	raised := 0
	for i := range to.Vertices {
		least, most := j.policyLimits(i)
		was, wanted := from.Vertices[i].Parallelism, to.Vertices[i].Parallelism
		to.Vertices[i].Parallelism = min(max(wanted, min(least, was)), max(most, was))
		raised += max(to.Vertices[i].Parallelism-wanted, 0)
	}
	to.Slots = min(to.Slots+raised, max(from.Slots, to.Slots))
	return to
}

func sameSize(a, b decision.Size) bool {
	return slices.EqualFunc(a.Vertices, b.Vertices, func(a, b decision.VertexSize) bool { return a.ID == b.ID && a.Parallelism == b.Parallelism })
}

// fits reports whether a size from the stored state is one that the job could take.
func fits(size decision.Size, vertices []metrics.Vertex) bool {
	tasks := 0
	return slices.EqualFunc(size.Vertices, vertices, func(size decision.VertexSize, vertex metrics.Vertex) bool {
		tasks += size.Parallelism
		return size.ID == vertex.ID && size.Parallelism >= 1 && size.Parallelism <= vertex.MaxParallelism
	}) && size.Slots >= 1 && size.Slots <= tasks
}
