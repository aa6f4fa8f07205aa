package core

import (
	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/scaler/rescale"
)

// roomToRecover is the speed, against the present one, that a stuck job stays able to reach.
// An outside limit is seen to have lifted only when the job clearly passes it.
const roomToRecover = 1.25

// heldBelowLoad reports whether the job has long been unable to carry its load.
func (j *job) heldBelowLoad(t *tick) bool {
	return j.flatOut() && heldFor(t.now, j.hotSince, max(hotTooLong, j.rules.ScaleDownDelay))
}

// trimToLimit gives up slots that a vertex which cannot go faster leaves without work.
// Other shrinks wait for the backlog to drain, which this one never does.
func (j *job) trimToLimit(t *tick, u *urge) proposal {
	if !j.heldBelowLoad(t) || u.rate <= j.capacity || j.ladder.Limit.Reason == decision.BudgetLimit || j.someSourceKeepsUp() {
		return proposal{}
	}
	index := len(j.ladder.Rungs) - 1
	top := &j.ladder.Rungs[index]
	fewest, _ := j.fewestSlots(t)
	if slower := leastGain*top.Capacity < j.capacity; slower || top.Slots < fewest || !savesAQuarter(top.Slots, j.ladder.Paid(j.held())) {
		return proposal{}
	}
	to := j.sizeOfRung(t, index)
	return proposal{
		reason: decision.Underused, to: to, haste: rescale.Planned, trail: []decision.Step{{Reason: j.ladder.Limit.Reason, From: j.held(), To: to.Slots}},
		message: changeInWords(j.memory.Size, to) + ": the other slots add nothing, as " + j.limitInWords(t),
	}
}

// someSourceKeepsUp spots a branch that the limit does not hold back. The ladder would size it as if it did.
func (j *job) someSourceKeepsUp() bool {
	for i := range j.nodes {
		source := &j.meter.Sources[i]
		if j.isLiveSource(i) && source.Backlog.Value < spikeLag*source.Mean(60) {
			return true
		}
	}
	return false
}

func savesAQuarter(slots, paid int) bool { return 4*slots <= 3*paid }
