package core

import (
	"time"

	"github.com/flinkscaler/flinkscaler/policies"
	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/scaler/model"
	"github.com/flinkscaler/flinkscaler/scaler/rescale"
)

// scheduleLead is how early a schedule's minimum applies, so that the size is in place when it begins.
const scheduleLead = 3 * time.Minute

// followRules looks the job up in the policy again when that, a schedule or the graph has changed.
func (j *job) followRules(t *tick, reshaped bool) {
	r := &j.rules
	expired := t.now.Before(r.since) || !r.until.IsZero() && !t.now.Before(r.until)
	if r.policy == t.policy && !expired && !reshaped {
		return
	}
	*r = rules{Job: t.policy.Job(j.name), policy: t.policy, since: t.now}
	r.freeze, r.until = r.Freeze(t.now), r.NextChange(t.now)
	if early := r.NextChange(t.now.Add(scheduleLead)); !early.IsZero() && early.Add(-scheduleLead).Before(r.until) {
		r.until = early.Add(-scheduleLead)
	}
	present, coming := r.VerticesAt(t.now), r.VerticesAt(t.now.Add(scheduleLead))
	for i := range j.memory.Model.Vertices {
		name := j.memory.Model.Vertices[i].Name
		settings, soon := present(name), coming(name).Parallelism
		if now := &settings.Parallelism; soon.Min > now.Min && soon.Min <= now.Max {
			now.Min, now.MinWritten = soon.Min, soon.MinWritten
		}
		r.vertices = append(r.vertices, settings)
	}
	if j.nodes = nil; len(j.live.Vertices) > 0 {
		j.nodes = model.Graph(j.live.Vertices, j.partitions)
	}
	if j.forecaster != nil && !j.forecaster.Follows(r.TimeZones()) {
		j.forecaster = nil
	}
	j.planDue, j.plannedAt = true, time.Time{}
}

// whyAdviceOnly names the job's own obstacle first, since that one needs curing whatever else is changed.
func (j *job) whyAdviceOnly(t *tick) rescale.Obstacle {
	if obstacle := rescale.Unscalable(t.cluster, j.live); obstacle.Stands() {
		return obstacle
	}
	switch {
	case j.twin:
		return rescale.Obstacle{Reason: decision.DuplicateName, Message: "another running job has the same name; give each its own pipeline.name"}
	case t.restraint.Stands():
		return t.restraint
	case j.rules.Mode == policies.ModeAdvise:
		return rescale.Obstacle{Reason: decision.ModeAdvise, Message: "the policy says mode: advise"}
	}
	return j.overruled(t)
}
