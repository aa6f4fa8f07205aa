package core

import (
	"time"

	"github.com/flinkscaler/flinkscaler/policies"
	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/scaler/rescale"
)

const leastPatience = 5 * time.Minute

// act turns the job's proposal, or its rescale under way, into a decision and actions.
func (j *job) act(t *tick) {
	p, memory := &j.proposal, j.memory
	j.latest = decision.Decision{At: t.now, Job: j.name, JobID: j.id, Kind: decision.Hold, Reason: p.reason, Message: p.message, Trail: p.trail}
	if p.moves() {
		j.latest.From, j.latest.To = memory.Size, p.to
	}
	switch {
	case !j.managed():
		j.advise(t)
	case p.moves():
		j.latest.Kind = decision.Rescale
		j.begin(t)
		if step := j.advance(t); step.Done {
			j.latest.Kind, j.latest.Reason, j.latest.Message = decision.Done, step.Reason, step.Message
		}
	case memory.Rescale != nil && j.live.Unreadable == "":
		j.latest.Kind, j.latest.From, j.latest.To = decision.Progress, memory.Rescale.From, memory.Rescale.To
		step, ended := j.review(t)
		if !ended {
			step = j.advance(t)
		}
		if j.latest.Reason, j.latest.Message = step.Reason, step.Message; step.Done {
			j.latest.Kind = decision.Done
		}
	case j.ending.Done:
		j.latest.Kind, j.latest.Reason, j.latest.Message = decision.Done, j.ending.Reason, j.ending.Message
	}
	j.ending = rescale.Step{}
}

func (j *job) advise(t *tick) {
	if j.memory.Rescale != nil && t.restraint.Reason != decision.Standby {
		j.memory.Rescale = nil
		j.endRecord(decision.RescaleAbandoned, "the job is no longer managed")
	}
	if j.rules.Mode == policies.ModeOff {
		return
	}
	message := j.proposal.message
	if j.proposal.moves() {
		message = "it would " + message
	}
	j.latest.Kind, j.latest.Reason, j.latest.Message = decision.Advice, j.advice.Reason, j.advice.Message
	if message != "" {
		j.latest.Message += "; " + message
	}
}

func (j *job) begin(t *tick) {
	p, memory := &j.proposal, j.memory
	if memory.Rescale != nil {
		j.endRecord(decision.RescaleAbandoned, "the job kept failing")
	}
	from := memory.Size
	j.noteTooSmall(t)
	if isUndo(p.reason) {
		from, memory.Probation = memory.Probation.To, nil
		j.endRecord(p.reason, "undone")
	} else {
		memory.Probation = j.beginProbation(t, p.to)
	}
	j.latest.From = from
	memory.Rescale = &rescale.Rescale{
		From: from, To: p.to, Haste: p.haste, Route: j.route(t, from, p), Deferred: j.deferred(t, from, p.to), Began: t.now, PhaseBegan: t.now,
	}
	memory.countRescale(t.now)
	memory.Records = append(memory.Records[max(len(memory.Records)-keptRecords+1, 0):], decision.Record{Decision: j.latest})
	j.verdict, j.plannedAt, j.plannedUrge, t.outcome.Save = proposal{}, time.Time{}, "", true
}

func (j *job) route(t *tick, from decision.Size, p *proposal) rescale.Route {
	cluster := t.cluster
	packs := cluster.Version.AtLeast(2, 1) && !cluster.Session && cluster.Target.Choosy
	needed := max(t.pool.taskManagersFor(p.to.Slots+t.pool.spareSlots), t.policy.TaskManagers.Min)
	freesTaskManagers := cluster.Target.Replicas.Value > needed && p.to.TaskManagers < from.TaskManagers
	switch {
	case j.reactive():
		return rescale.ByReplicas
	case freesTaskManagers && !packs && !t.pool.shared && p.haste != rescale.Immediate && !rescale.CannotLoseTaskManager(j.live).Stands():
		return rescale.ByEviction
	}
	return rescale.ByBounds
}

// deferred reports whether no vertex can take its new parallelism before Flink's new TaskManagers arrive.
func (j *job) deferred(t *tick, from, to decision.Size) bool {
	// Flink 1.18 restarts on new bounds even with no slot to gain.
	if !t.cluster.Elastic || !t.cluster.Version.AtLeast(1, 19) || t.pool.free > 0 || len(from.Vertices) != len(to.Vertices) {
		return false
	}
	for i := range to.Vertices {
		if before, after := from.Vertices[i].Parallelism, to.Vertices[i].Parallelism; after < before || after > before && before < from.Slots {
			return false
		}
	}
	return true
}

func (j *job) advance(t *tick) rescale.Step {
	underWay := j.memory.Rescale
	phase := underWay.Phase
	step := underWay.Advance(&rescale.View{
		Now: t.now, Cluster: t.cluster, Job: j.live, Room: j.room, SlotsPresent: j.slotsPresent, MaxReplay: j.rules.MaxReplay,
		Fallback: j.fallback, Patience: j.patience(),
	})
	outcome := &t.outcome
	if step.Bounds != nil {
		outcome.Actions = append(outcome.Actions, decision.Action{Kind: decision.SetBounds, JobID: j.id, Bounds: step.Bounds})
	}
	if step.Checkpoint {
		outcome.Actions = append(outcome.Actions, decision.Action{Kind: decision.TriggerCheckpoint, JobID: j.id})
	}
	outcome.Hurry = outcome.Hurry || step.Hurry
	// Storing takes time, and from a finished checkpoint to the bounds every moment is replayed.
	// A rescale that is found again in its earlier phase takes another checkpoint, or sees that it is done.
	outcome.Save = outcome.Save || step.Done || underWay.Phase != phase && underWay.Route != rescale.ByBounds
	if step.Done {
		j.finish(t, &step)
	}
	return step
}

// patience is how long each step of a rescale may take. A long wait was for new nodes, which have their own limit.
func (j *job) patience() time.Duration {
	wait := min(time.Duration(j.memory.Model.Costs.WaitSeconds(false))*time.Second, leastPatience)
	return max(leastPatience, 3*wait, 3*min(j.live.Checkpoints.Value.Latest.Value.Duration, time.Hour).Round(time.Second))
}

func (j *job) finish(t *tick, step *rescale.Step) {
	memory, underWay := j.memory, j.memory.Rescale
	memory.Rescale, memory.EndedAt, j.planDue = nil, t.now, true
	j.endRecord(step.Reason, step.Message)
	if step.Reason != decision.Rescaled {
		memory.Setbacks, memory.SetbackAt, memory.Probation = memory.Setbacks+1, t.now, nil
		if step.SlotsLacking {
			memory.ShortAt = t.now
		}
		// Only restarts count against maxRescalesPerDay.
		if last := len(memory.Today) - 1; last >= 0 && (underWay.Phase != rescale.Applying || j.live.RunningSince.Equal(underWay.RunningSince)) {
			memory.Today = memory.Today[:last]
		}
		return
	}
	memory.Setbacks = 0
	latest, known := j.live.Checkpoints.Value.Latest.Get()
	watched := !underWay.Began.Before(j.watchedSince) && !underWay.Began.After(t.now)
	if !known || !watched || underWay.Haste == rescale.Immediate {
		return
	}
	// Before the first checkpoint of the new attempt, the latest is the one that it was restored from.
	var wait, outage float64
	if restoredFrom := latest.TriggeredAt; restoredFrom.Before(j.live.RunningSince) {
		outage = min(j.live.Now.Sub(restoredFrom), t.now.Sub(underWay.Began)+j.live.Setup.CheckpointInterval.Value).Seconds()
		// Where TaskManagers can start, a growth that needed none says nothing of the next.
		if underWay.To.TaskManagers > underWay.From.TaskManagers || underWay.To.Slots > underWay.From.Slots && !t.pool.startsTaskManagers {
			wait = max(t.now.Sub(underWay.Began).Seconds()-outage, 1)
		}
	}
	memory.Model.Costs.Learn(wait, outage)
}

func (j *job) endRecord(result decision.Reason, message string) {
	if records := j.memory.Records; len(records) > 0 {
		records[len(records)-1].Result, records[len(records)-1].ResultMessage = result, message
	}
}
