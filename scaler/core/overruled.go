package core

import (
	"slices"
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/scaler/rescale"
	"github.com/flinkscaler/flinkscaler/scaler/words"
)

// The standalone Apache autoscaler shows in no setting, but every few seconds it puts back the bounds that it chose.
// Each turn of that fight restarts the job.
const (
	overruledAfter  = 3
	overruledWithin = time.Hour
	yieldFor        = 6 * time.Hour
)

// noteReversal is called when the bounds have changed, and memory still holds the earlier ones.
func (j *job) noteReversal(t *tick) {
	memory := j.memory
	if len(memory.Records) == 0 {
		return
	}
	last := &memory.Records[len(memory.Records)-1].Decision
	wereOurs := slices.EqualFunc(memory.Bounds, last.To.Vertices, func(bound int, v decision.VertexSize) bool { return bound == v.Parallelism })
	areBack := slices.EqualFunc(j.live.Vertices, last.From.Vertices, func(live metrics.Vertex, v decision.VertexSize) bool {
		return live.UpperBound.Value == v.Parallelism
	})
	if wereOurs && areBack && within(t.now, last.At, overruledWithin) {
		recent := slices.DeleteFunc(memory.Reversals, func(at time.Time) bool { return !within(t.now, at, overruledWithin) })
		memory.Reversals, t.outcome.Save = append(recent, t.now), true
	}
}

// overruled stands while something else keeps putting the bounds back.
func (j *job) overruled(t *tick) rescale.Obstacle {
	reversals := j.memory.Reversals
	if len(reversals) < overruledAfter || !within(t.now, reversals[len(reversals)-1], yieldFor) {
		return rescale.Obstacle{}
	}
	return rescale.Obstacle{Reason: decision.OtherAutoscaler, Message: "something keeps putting the job's bounds back, as the standalone Apache autoscaler does, " +
		"so they are left to it for " + words.Period(yieldFor) + "; stop it, or set job.autoscaler.enabled: false on the JobManager"}
}
