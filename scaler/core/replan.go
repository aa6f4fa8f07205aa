package core

import (
	"time"

	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/scaler/forecast"
	"github.com/flinkscaler/flinkscaler/scaler/plan"
	"github.com/flinkscaler/flinkscaler/scaler/rescale"
)

// retryEvery is how often a wish that could not be met is worked out again.
const retryEvery = time.Minute

// replanDue keeps planning, which costs far more than a tick, to once in each step of the forecast unless something happens.
func (j *job) replanDue(t *tick, u *urge) bool {
	stale := !within(t.now, j.plannedAt, retryEvery)
	if u.reason != "" {
		return stale || u.reason != j.plannedUrge
	}
	reading := j.reading()
	if j.plannedUrge != "" {
		j.plannedUrge, j.planDue, j.verdict = "", true, proposal{}
	}
	if !j.forecaster.Ready() || reading.Seconds < 40 {
		return false
	}
	level := j.level()
	// A rate that has just leapt is the guard's business until the mean has caught up with it.
	if rate := max(reading.Rate, reading.Latest); rate > 1.2*level && rate > j.rules.MaxUtilization*j.capacity {
		return false
	}
	// Without a backlog gauge, what was read to catch up cannot be told from load.
	if !reading.LagKnown && within(t.now, j.strainedAt, forecast.Step) && max(level, reading.Rate) > j.rules.MaxUtilization*j.capacity {
		return false
	}
	return j.planDue || j.floorFell(t) || stale && (j.verdict.moves() || level > j.capacity)
}

// floorFell reports whether a size that the last plan had to leave out may now be allowed.
func (j *job) floorFell(t *tick) bool {
	if within(t.now, j.plannedAt, min(retryEvery, j.rules.ScaleDownDelay/2)) {
		return false
	}
	floor, wanted := j.shrinkFloor(t), j.verdict.holdsUpTo*j.tolerated()
	return floor < 0.8*j.plannedFloor || floor <= wanted && wanted < j.plannedFloor
}

// level is the present arrival rate, as the forecast takes it.
func (j *job) level() float64 {
	return j.meter.Level(min(max(j.rules.ScaleDownDelay, time.Minute), forecast.Step).Seconds())
}

// replan builds the ladder, forecasts, plans, and returns the plan's first step.
func (j *job) replan(t *tick, u *urge) proposal {
	j.planDue, j.plannedAt, j.plannedUrge, j.plannedFloor = false, t.now, u.reason, j.shrinkFloor(t)
	j.buildLadder(t, atNeed)
	if u.reason == decision.PolicyLimit && !j.limitsCanBeMet() {
		u.reason = ""
	}
	switch reading := j.reading(); {
	case u.reason == decision.LagGuard:
		u.rate = max(j.level(), u.rate)
	case reading.Saturated() && reading.Rate > j.capacity:
		u.rate = max(j.level(), reading.Rate)
	default:
		u.rate = j.level()
	}
	j.forecaster.Predict(u.rate, &j.forecast)
	problem, anyMove := j.pose(t, u)
	j.plan = t.planner.Solve(&problem, j.plan[:0])
	if first := j.plan[0].Size; first != plan.Stay && anyMove {
		if move := j.moveTo(t, first, u); move.moves() {
			return move
		}
	}
	if move := j.trimToLimit(t, u); move.moves() {
		return move
	}
	return j.whyStay(t, u)
}

// moveTo proposes a rung. It returns a hold if that is what already runs.
func (j *job) moveTo(t *tick, index int, u *urge) proposal {
	rung, held := &j.ladder.Rungs[index], j.held()
	move := proposal{reason: u.reason, to: j.sizeOfRung(t, index), haste: rescale.Planned}
	if rescale.RunsAt(j.live, move.to) {
		return proposal{}
	}
	var why string
	switch {
	case u.reason != "":
		why = j.cause(u)
	case rung.Capacity < j.capacity || move.to.Slots < held:
		move.reason, why = decision.Underused, j.outlookInWords()
	case u.rate > j.rules.MaxUtilization*j.capacity:
		move.reason, why = decision.Overloaded, j.outlookInWords()
	default:
		move.reason, why = decision.ForecastRise, j.outlookInWords()
	}
	if move.emergency = u.reason == decision.LagGuard; move.emergency || move.reason == decision.Overloaded && j.reading().Saturated() {
		move.haste = rescale.Urgent
	}
	move.message = changeInWords(j.memory.Size, move.to) + ": " + why
	move.trail = j.trailOf(t, u, &move, index)
	return move
}

// trailOf retraces the size: what the load alone asks for, then the backlog, then the hours ahead.
func (j *job) trailOf(t *tick, u *urge, move *proposal, index int) []decision.Step {
	trail, slots := []decision.Step(nil), j.held()
	note := func(reason decision.Reason, rung int) {
		if to := j.sizeOfRung(t, min(rung, index)).Slots; to != slots || trail == nil {
			trail, slots = append(trail, decision.Step{Reason: reason, From: slots, To: to}), to
		}
	}
	forLoad := move.reason
	if forLoad == decision.ForecastRise {
		forLoad = decision.Steady
	}
	note(forLoad, j.ladder.Carrying(u.rate, 0))
	note(decision.CatchingUp, j.ladder.Carrying(u.rate, j.capacityToCatchUp(u)))
	note(decision.ForecastRise, index)
	if top := &j.ladder.Rungs[index]; index == len(j.ladder.Rungs)-1 && top.Capacity < j.capacityToCatchUp(u) {
		trail = append(trail, decision.Step{Reason: j.ladder.Limit.Reason, From: slots, To: slots})
		move.message += "; it can go no further, as " + j.limitInWords(t)
	}
	return trail
}
