package core

import (
	"math"
	"time"

	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/scaler/forecast"
	"github.com/flinkscaler/flinkscaler/scaler/ladder"
	"github.com/flinkscaler/flinkscaler/scaler/plan"
)

const (
	// lateFactor prices time with lag past maxLag, in the cost of the job's capacity for that time.
	lateFactor = 10
	// flatOutFactor prices time spent flat out likewise, for each share of headroom that maxUtilization asks for: 2 at 0.9.
	flatOutFactor = 20
	// surpriseFactor is what a forced rescale costs beyond a planned one.
	surpriseFactor = 0.4
	// leastGain is the capacity that growing must add, and paybackWithin how soon a shrink must have paid for its restart.
	leastGain     = 1.05
	paybackWithin = 4 * time.Hour
)

// pose prices every size, and reports whether any may be moved to now.
func (j *job) pose(t *tick, u *urge) (problem plan.Problem, anyMove bool) {
	rungs, paid := j.ladder.Rungs, j.ladder.Paid(j.held())
	typicalSlots := j.typicalSlots()
	price := typicalSlots * float64(j.rules.RescaleCost) / float64(forecast.Step) * j.restlessness(t)
	if t.pool.shared && t.cluster.Target.Configured {
		// After every other rescale, a shrink, tasks may stay spread out; freeing their TaskManagers takes another restart.
		price *= 1.5
	}
	perSecond := typicalSlots / forecast.Step.Seconds()
	drain := plan.Drain{FlatOutCost: flatOutFactor * (1 - j.rules.MaxUtilization) * perSecond, LateCost: lateFactor * perSecond, MaxLag: j.rules.MaxLag.Seconds()}
	// How fast an old backlog drains is for catchUp to say.
	drainAfter := func(wait, capacity float64) float64 {
		if u.lag > 2*drain.MaxLag {
			return 0
		}
		return drain.Cost(u.lag+u.lagGrowth(j.capacity)*wait+u.outage, u.rate, capacity)
	}
	// Flink restarts into a spare slot at once, and again when the TaskManagers that it asked for arrive.
	growthCost := func(spare bool) float64 {
		if spare && t.cluster.Elastic && (!t.cluster.Version.AtLeast(2, 0) || u.wait > 100) {
			return price
		}
		return 0
	}
	least := j.ladder.Carrying(u.rate, j.capacityToCatchUp(u))
	fewest, _ := j.fewestSlots(t)
	j.sizes = j.sizes[:0]
	for i, rung := range rungs {
		size := plan.Size{Slots: float64(rung.Slots), Comfort: rung.Comfort, Limit: rung.Capacity, GrowthCost: growthCost(rung.Spare), EntryCost: math.Inf(1)}
		if rung.Slots < fewest && u.reason != decision.PolicyLimit && i < len(rungs)-1 {
			// It is out of reach later too: a plan that counted on it would put off the shrink that is possible for ever.
			size.Comfort = -1
		} else if i >= least && j.worthMoving(t, u, &rung, paid, price) {
			size.EntryCost, anyMove = drainAfter(u.wait, rung.Capacity), true
			if rung.Slots > paid {
				size.EntryCost += growthCost(j.held() < paid)
			}
		}
		if i < least && rung.Slots < paid {
			// Later too, it must drain the backlog of its own restart within catchUp.
			size.Comfort = min(size.Comfort, rung.Capacity/(1+u.outage/j.rules.CatchUp.Seconds()))
		}
		j.sizes = append(j.sizes, size)
	}
	current := plan.Size{Slots: float64(paid), Comfort: j.tolerated() * j.capacity, Limit: j.capacity, GrowthCost: growthCost(j.held() < paid)}
	switch {
	case u.reason != "" && anyMove:
		current.EntryCost = math.Inf(1)
	case u.rate > j.capacity:
		// Staying puts off the same rescale, to when the backlog is larger.
		current.EntryCost = drainAfter(u.wait+forecast.Step.Seconds(), rungs[least].Capacity)
	}
	return plan.Problem{
		Sizes: j.sizes, Current: current, Forecast: &j.forecast, RestartCost: price, SurpriseCost: surpriseFactor * price,
		Outage: u.outage, Drain: drain,
		Lead: int(math.Ceil((u.wait + u.outage) / forecast.Step.Seconds())),
	}, anyMove
}

// typicalSlots is what the job needs on average, which scales the price of a rescale.
func (j *job) typicalSlots() float64 {
	typical := j.forecast.Typical
	rung := j.ladder.Rungs[j.ladder.Carrying(typical, 0)]
	return max(float64(rung.Slots)*min(share(typical, rung.Capacity), 1), 1)
}

// worthMoving rules out a restart for next to nothing, and a shrink that may not happen now.
func (j *job) worthMoving(t *tick, u *urge, rung *ladder.Rung, paid int, price float64) bool {
	switch {
	case u.reason == decision.PolicyLimit:
		return true
	case rung.Slots >= paid, u.reason != "":
		// A job whose slots are with the wrong vertices can be faster on fewer.
		return rung.Capacity >= leastGain*j.capacity
	case j.lastReason() == decision.LagGuard && within(t.now, j.memory.EndedAt, paybackWithin) && !savesAQuarter(rung.Slots, paid):
		// The guard sized it in haste, and with room to catch up. That alone is no reason for another restart so soon.
		return false
	}
	saving := float64(paid-rung.Slots) * float64(paybackWithin/forecast.Step)
	return saving >= price && !math.IsInf(j.plannedFloor, 1) && rung.Capacity*j.tolerated() >= j.plannedFloor
}

// restlessness raises the price of a rescale while plans keep being overturned, as they are before the forecast knows the load.
func (j *job) restlessness(t *tick) float64 {
	const usual, stretch = 2, 6 * time.Hour
	return 1 + float64(max(j.memory.rescalesWithin(t.now, stretch)-usual, 0))/3
}
