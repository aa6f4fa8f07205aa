package core

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/scaler/model"
	"github.com/flinkscaler/flinkscaler/scaler/rescale"
)

// shortageLasts is how long slots that failed to come are not asked for again.
const shortageLasts = 15 * time.Minute

// allocate grants each job its slots: first what it cannot give up, then by priority what it has and what it asks for.
// Among equals nobody loses slots, and the job nearest to its maxLag grows first.
func (c *Core) allocate() {
	t := &c.tick
	asked, held := 0, 0
	for _, j := range c.jobs {
		j.granted = j.asks()
		asked, held = asked+j.granted, held+j.held()
	}
	total, limit := c.available()
	// Flink itself deals with slots that are lost. Only the budget takes any away.
	if total = min(max(total, held), t.pool.budgetSlots); asked > total {
		c.ration(total, limit)
	}
	c.makeRoom(total - held)
}

// makeRoom lets growing jobs go ahead, each on slots of its own. unused is what the jobs leave of all that they may have.
func (c *Core) makeRoom(unused int) {
	t := &c.tick
	free := t.pool.free
	applying := func(j *job) bool { return j.memory.Rescale != nil && j.memory.Rescale.Phase == rescale.Applying }
	for _, j := range c.jobs {
		if applying(j) {
			unused -= max(j.asks()-j.held(), 0)
		}
	}
	for _, j := range c.jobs {
		more := j.asks() - j.held()
		j.slotsPresent = more <= max(free, 0) || len(c.jobs) == 1 && j.asks() <= t.pool.registered
		j.room = j.slotsPresent || t.cluster.Elastic && more <= unused
		if j.room && more > 0 && !applying(j) {
			free, unused = free-more, unused-more
		}
	}
	for _, j := range c.jobs {
		j.fallback = !j.slotsPresent && c.hasFallback(j, free)
	}
}

// hasFallback reports whether the free slots, and those of jobs of lower priority, would make a job faster.
func (c *Core) hasFallback(j *job, free int) bool {
	for _, other := range c.jobs {
		if other.managed() && other.rules.Priority < j.rules.Priority {
			free += other.held() - 1
		}
	}
	if free <= 0 || len(j.ladder.Rungs) == 0 {
		return free > 0
	}
	rung := j.ladder.Rungs[j.ladder.Within(j.held()+free)]
	return rung.Slots <= j.held()+free && rung.Capacity >= leastGain*j.capacity
}

// available is the slots that all jobs together may have, and what sets that.
func (c *Core) available() (int, rescale.Obstacle) {
	t := &c.tick
	short := slices.ContainsFunc(c.jobs, func(j *job) bool { return within(t.now, j.memory.ShortAt, shortageLasts) })
	switch {
	case t.pool.registered >= t.pool.budgetSlots || t.pool.startsTaskManagers && !short:
		return t.pool.budgetSlots, rescale.Obstacle{Reason: decision.BudgetLimit, Message: "the policy's TaskManager budget is used up"}
	case short:
		return t.pool.registered, rescale.Obstacle{Reason: decision.SlotsMissing, Message: "the TaskManagers last asked for did not start"}
	}
	return t.pool.registered, rescale.Obstacle{Reason: decision.SlotsMissing, Message: "the cluster has no more slots; start TaskManagers, or set FLINKSCALER_TASKMANAGERS"}
}

// asks is the slots that the job wants to have in the end.
func (j *job) asks() int {
	switch {
	case j.managed() && j.proposal.moves():
		return j.proposal.to.Slots
	case j.memory.Rescale != nil:
		return j.memory.Rescale.To.Slots
	}
	return j.held()
}

// yields reports whether the job could be shrunk now for the sake of the budget.
func (j *job) yields(t *tick) bool {
	shrink := proposal{haste: j.hasteToYield()}
	return j.managed() && j.memory.Rescale == nil && j.reading().Known && !isUndo(j.proposal.reason) && !j.obstacle(t, &shrink).Stands()
}

func (j *job) hasteToYield() rescale.Haste {
	if j.reading().Saturated() {
		return rescale.Urgent
	}
	return rescale.Planned
}

func isUndo(reason decision.Reason) bool {
	return reason == decision.UndoFailing || reason == decision.UndoNoGain
}

func (c *Core) ration(left int, limit rescale.Obstacle) {
	t := &c.tick
	for _, j := range c.jobs {
		switch {
		case j.yields(t):
			j.granted = min(j.asks(), model.Slots(j.nodes, func(i int) int { return j.ladderVertex(t, i).Min }), j.held())
		case j.proposal.moves() && !isUndo(j.proposal.reason):
			j.granted = min(j.asks(), j.held())
		}
		left -= j.granted
	}
	order := slices.SortedStableFunc(slices.Values(c.jobs), func(a, b *job) int {
		return cmp.Or(cmp.Compare(b.rules.Priority, a.rules.Priority), cmp.Compare(b.nearness(), a.nearness()))
	})
	grant := func(j *job, slots int) {
		more := max(min(slots-j.granted, left), 0)
		j.granted, left = j.granted+more, left-more
	}
	for len(order) > 0 {
		equals := 1
		for equals < len(order) && order[equals].rules.Priority == order[0].rules.Priority {
			equals++
		}
		for _, j := range order[:equals] {
			grant(j, min(j.asks(), j.held()))
		}
		for _, j := range order[:equals] {
			grant(j, j.asks())
			// What lies between two of its sizes is of no use to the job, and is left to the others.
			if j.fitInto(t, limit); j.asks() < j.granted {
				j.granted, left = j.asks(), left+j.granted-j.asks()
			}
		}
		order = order[equals:]
	}
}

func (j *job) nearness() float64 { return j.reading().LagSeconds / j.rules.MaxLag.Seconds() }

// fitInto trims the job's proposal to what it was granted.
func (j *job) fitInto(t *tick, limit rescale.Obstacle) {
	if j.granted >= j.asks() {
		return
	}
	wish, held := j.proposal, j.held()
	switch {
	case j.granted < held:
		j.buildLadder(t, atMinimum)
		j.plan = nil
	case !j.plannedAt.Equal(t.now):
		j.buildLadder(t, atNeed)
		j.plan = nil
	}
	if j.granted > held && j.ladder.Rungs[0].Slots > j.granted {
		j.buildLadder(t, atPresent)
		j.plan = nil
	}
	rung := j.ladder.Within(j.granted)
	size := j.sizeOfRung(t, rung)
	missing := fmt.Sprintf("%s (%s short)", limit.Message, slotsInWords(j.asks()-j.granted))
	switch {
	case j.granted < held && size.Slots < held:
		j.proposal = proposal{
			reason: decision.BudgetLimit, to: size, haste: j.hasteToYield(), trail: []decision.Step{{Reason: limit.Reason, From: held, To: size.Slots}},
			message: changeInWords(j.memory.Size, size) + ": the slots are over the budget, or go to a job of higher priority",
		}
	case !wish.moves():
	case size.Slots <= j.granted && j.ladder.Rungs[rung].Capacity >= leastGain*j.capacity:
		j.proposal.to, j.proposal.trail = size, wish.trailTo(limit.Reason, size.Slots)
		j.proposal.message = fmt.Sprintf("%s, as %s; it would %s", changeInWords(j.memory.Size, size), missing, wish.message)
	default:
		j.proposal = wish.heldBy(rescale.Obstacle{Reason: limit.Reason, Message: missing}, held)
	}
}
