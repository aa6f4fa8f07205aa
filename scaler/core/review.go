package core

import (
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
	case reason == decision.Underused && reading.Known && j.outgrows(r.To):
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

// outgrows reports whether a size would neither carry the load nor keep the job's present speed.
func (j *job) outgrows(size decision.Size) bool {
	capacity, _ := j.capacityAt(size)
	return capacity < min(j.reading().MinuteRate, j.capacity/leastGain)
}
