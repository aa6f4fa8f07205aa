package core

import (
	"fmt"
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/policies"
	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/scaler/rescale"
	"github.com/flinkscaler/flinkscaler/scaler/words"
)

const (
	firstBackOff, longestBackOff = time.Minute, time.Hour
	// measuringTakes is how long after a restart missing metrics are to be expected.
	measuringTakes = 2 * time.Minute
)

// propose says what the job wants, and whether anything stands in the way.
func (j *job) propose(t *tick) {
	j.proposal = j.want(t)
	if !j.proposal.moves() || !j.managed() {
		return
	}
	if obstacle := j.obstacle(t, &j.proposal); obstacle.Stands() {
		j.proposal = j.proposal.heldBy(obstacle, j.held())
	} else if j.verdict.moves() && j.proposal.reason == j.verdict.reason && !j.plannedAt.Equal(t.now) {
		// The wish is from an earlier tick, when something stood in its way.
		j.verdict, j.plannedAt, j.planDue = proposal{}, time.Time{}, true
		j.propose(t)
	}
}

// want tries each cause for a rescale in order of urgency.
func (j *job) want(t *tick) proposal {
	live := j.live
	if j.rules.Mode == policies.ModeOff {
		return hold(decision.ModeOff, "the policy says mode: off")
	}
	if live.Unreadable != "" {
		return hold(decision.JobUnreadable, "the job could not be read: "+live.Unreadable)
	}
	if undo, ok := j.undoIfFailing(t); ok {
		return undo
	}
	switch {
	case j.memory.Rescale != nil:
		return proposal{}
	case !rescale.AllRunning(live):
		return hold(decision.JobNotRunning, "the job's tasks are not all running")
	case !j.reading().Known:
		return j.unmeasured(t)
	}
	if verdict, ok := j.judgeGain(t); ok {
		return verdict
	}
	if urge := j.urgeToMove(t); j.replanDue(t, &urge) {
		j.verdict = j.replan(t, &urge)
	}
	return j.explain(t)
}

func (j *job) unmeasured(t *tick) proposal {
	if j.upFor(t) < measuringTakes || j.measuredAt.IsZero() && j.live.Vertices[j.reading().Unmeasured].Counters.Known {
		return hold(decision.Measuring, "waiting for two fresh samples of the job's metrics")
	}
	return hold(decision.MetricsUnknown, fmt.Sprintf("the metrics of %q are missing or stale", j.live.Vertices[j.reading().Unmeasured].Name))
}

// obstacle says why a proposal may not be carried out now.
func (j *job) obstacle(t *tick, p *proposal) rescale.Obstacle {
	memory, shrinks := j.memory, p.to.Slots < j.held()
	outside := within(t.now, memory.OutsideAt, rescale.HandsOffFor) || t.memory.Fleet.HandsOff(t.now)
	backOff := min(firstBackOff<<min(max(memory.Setbacks-1, 0), 8), longestBackOff)
	// After slots failed to come, the job may take those at hand at once.
	lackedSlots := memory.SetbackAt.Equal(memory.ShortAt)
	switch {
	case j.reactive() && shrinks && j.live.Setup.Restart != metrics.RestartUnlimited:
		return rescale.CannotLoseTaskManager(j.live)
	case p.haste == rescale.Immediate:
		return rescale.Obstacle{}
	case t.pool.registered == 0:
		return rescale.Obstacle{Reason: decision.MetricsUnknown, Message: "Flink lists no TaskManagers"}
	case j.frozen(shrinks, p.emergency):
		return rescale.Obstacle{Reason: decision.Frozen, Message: "a freeze is in force until " + j.rules.freeze.Until.Format(time.RFC3339)}
	case outside && !p.emergency:
		return rescale.Obstacle{Reason: decision.OutsideChange, Message: handsOffMessage}
	case memory.Setbacks > 0 && !lackedSlots && within(t.now, memory.SetbackAt, backOff):
		return rescale.Obstacle{Reason: decision.BackingOff, Message: "the last rescale did not reach its size, so the next waits " + words.Duration(backOff)}
	case p.to.Slots > j.held() && p.reason != decision.PolicyLimit && j.grewInVain(t):
		return rescale.Obstacle{Reason: decision.BackingOff, Message: "growing brought no gain twice within " + words.Duration(longestBackOff)}
	case j.dailyCapReached(t, shrinks):
		return rescale.Obstacle{Reason: decision.DailyCap, Message: fmt.Sprintf("maxRescalesPerDay is %d, and the last of them is kept for growing", j.rules.MaxRescalesPerDay)}
	case j.reactive() && !t.cluster.Target.Replicas.Known:
		return rescale.Obstacle{Reason: decision.NoTarget, Message: "the TaskManager count could not be read"}
	}
	return rescale.Unsafe(j.live, p.haste, j.rules.MaxReplay)
}

// grewInVain keeps a model that does not take the lesson of an undo from growing and undoing by turns.
func (j *job) grewInVain(t *tick) bool {
	undone := 0
	for i := range j.memory.Records {
		if d := &j.memory.Records[i].Decision; d.Reason == decision.UndoNoGain && within(t.now, d.At, longestBackOff) {
			undone++
		}
	}
	return undone >= 2
}

func (j *job) frozen(shrinks, emergency bool) bool {
	freeze := &j.rules.freeze
	return shrinks && freeze.Down || !shrinks && freeze.Up && (!emergency || !freeze.Emergency)
}

// dailyCapReached stops shrinking one rescale early, so that the job is never left small with no way back.
func (j *job) dailyCapReached(t *tick, shrinks bool) bool {
	limit, used := j.rules.MaxRescalesPerDay, j.memory.rescalesWithin(t.now, 24*time.Hour)
	if shrinks && limit > 1 {
		used++
	}
	return limit > 0 && used >= limit
}

// heldBy turns a proposal into a hold that tells both what was wanted and why not.
func (p *proposal) heldBy(obstacle rescale.Obstacle, held int) proposal {
	heldBack := hold(obstacle.Reason, obstacle.Message+"; otherwise it would "+p.message)
	heldBack.trail = p.trailTo(obstacle.Reason, held)
	return heldBack
}

// trailTo extends a copy of the trail.
func (p *proposal) trailTo(reason decision.Reason, slots int) []decision.Step {
	return append(p.trail[:len(p.trail):len(p.trail)], decision.Step{Reason: reason, From: p.to.Slots, To: slots})
}
