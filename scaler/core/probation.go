package core

import (
	"time"

	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/scaler/rescale"
	"github.com/flinkscaler/flinkscaler/scaler/words"
)

const (
	probationLasts = 15 * time.Minute
	// oneIncident groups restarts: the loss of a single TaskManager causes several within half a minute.
	oneIncident = 45 * time.Second
	// countSettles covers the age of Flink's restart count.
	countSettles = 25 * time.Second
)

// Probation watches the outcome of a rescale.
type Probation struct {
	From decision.Size `json:"from"`
	To   decision.Size `json:"to"`
	// Restarts is the count up to which the job's restarts are accounted for; negative until it is known.
	Restarts int `json:"restarts"`
	// Reached is the most slots that the job has run on while on its way to To.
	Reached int `json:"reached,omitempty"`
	// Settled is set once the job has run at its new size, and FailedAt when it has then failed.
	Settled  bool      `json:"settled,omitempty"`
	FailedAt time.Time `json:"failedAt,omitzero"`
	Losses   Losses    `json:"losses,omitzero"`
	roster   roster
	// Probe is set when the rescale is to speed up a vertex that could not keep up.
	Probe *Probe `json:"probe,omitempty"`
}

func (j *job) beginProbation(t *tick, to decision.Size) *Probation {
	probation := &Probation{From: j.memory.Size, To: to, Restarts: -1, Probe: j.probeFor(to)}
	probation.inheritLosses(j.memory.Probation)
	if restarts, known := j.live.Restarts.Get(); known {
		probation.Restarts = restarts + j.restartsToExpect(t)
	}
	return probation
}

// undoIfFailing goes back to the size before a rescale once the job has failed twice after it, or keeps losing TaskManagers.
func (j *job) undoIfFailing(t *tick) (proposal, bool) {
	memory := j.memory
	probation, underWay := memory.Probation, memory.Rescale
	if probation == nil {
		return proposal{}, false
	}
	if underWay == nil && !within(t.now, memory.EndedAt, probationLasts) || !j.managed() {
		memory.Probation = nil
		return proposal{}, false
	}
	if slots := j.held(); underWay != nil && probation.Restarts >= 0 && slots > max(probation.From.Slots, probation.Reached) && slots < probation.To.Slots {
		// Flink restarts on TaskManagers as they arrive, so a size on the way means one restart more.
		probation.Restarts, probation.Reached = probation.Restarts+1, slots
	}
	restarts, known := j.live.Restarts.Get()
	recovering := j.followLosses(t, restarts)
	switch {
	case probation.lostTooMany():
		return j.undoAsFailing(t)
	case !known:
	case probation.Restarts < 0 || underWay != nil && underWay.Phase != rescale.Applying || j.awaitsSlots():
		probation.Restarts = restarts + j.restartsToExpect(t)
	case recovering:
		probation.Restarts = max(probation.Restarts, restarts)
	case !probation.Settled && underWay == nil && rescale.AllRunning(j.live) && j.live.Now.Sub(j.live.RunningSince) >= countSettles:
		probation.Settled, probation.Restarts = true, restarts
	case restarts > probation.Restarts && (probation.FailedAt.IsZero() || within(t.now, probation.FailedAt, oneIncident)):
		probation.Restarts, probation.FailedAt = restarts, sinceTrue(probation.FailedAt, t.now, true)
	case restarts > probation.Restarts:
		return j.undoAsFailing(t)
	}
	return proposal{}, false
}

// awaitsSlots reports whether the job still runs at its old size for want of slots. The new size is not to blame for what happens then.
func (j *job) awaitsSlots() bool {
	underWay := j.memory.Rescale
	return underWay != nil && !j.slotsPresent && sameSize(j.memory.Size, underWay.From)
}

func (j *job) undoAsFailing(t *tick) (proposal, bool) {
	j.memory.noteFailure(t.now, j.memory.Probation)
	haste := rescale.Immediate
	if rescale.AllRunning(j.live) && j.upFor(t) > warmUp {
		// It has run for long enough to have something to replay.
		haste = rescale.Urgent
	}
	return j.undo(t, decision.UndoFailing, haste, "the job keeps failing at its new size, which is avoided for "+words.Duration(j.memory.Failed.Term))
}

// restartsToExpect allows for Flink restarting on the slots at hand before its TaskManagers arrive.
func (j *job) restartsToExpect(t *tick) int {
	if t.cluster.Elastic || j.reactive() {
		return 2
	}
	return 1
}

// undo goes back as far as the policy allows. Past a limit, the same rescale would be forced again, and undone again.
func (j *job) undo(t *tick, reason decision.Reason, haste rescale.Haste, why string) (proposal, bool) {
	from, before := j.memory.Probation.To, j.memory.Probation.From
	to := j.withinLimits(from, before)
	if to.TaskManagers = t.pool.taskManagersFor(to.Slots); j.reactive() {
		to.TaskManagers = max(to.TaskManagers, t.policy.TaskManagers.Min)
	}
	if sameSize(to, from) || to.Slots > max(from.Slots, t.pool.budgetSlots) || j.reactive() && !sameSize(to, before) {
		j.memory.Probation = nil
		return proposal{}, false
	}
	return proposal{
		reason: reason, to: to, haste: haste, message: changeInWords(from, to) + ": " + why,
		trail: []decision.Step{{Reason: reason, From: from.Slots, To: to.Slots}},
	}, true
}
