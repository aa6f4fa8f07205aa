// Package plan finds the cheapest way through the hours ahead.
//
// A plan is a row of stretches, each at one size. A stretch costs its slots, the restart that begins it, and the risk
// of being outgrown, which is counted by laying each of the forecast's past errors over it. Errors start afresh with
// every stretch, because its size will be chosen knowing the load at that time.
package plan

import (
	"math"

	"github.com/flinkscaler/flinkscaler/scaler/forecast"
)

// knots are the steps at which a stretch may begin or end: close together soon, where timing matters.
var knots = [...]int{0, 1, 2, 3, 4, 6, 8, 10, 12, 15, 18, 21, 24, 30, 36, 42, 48, 54, 60, 66, 72, 84, 96, 108, 120, 132, forecast.Horizon}

const (
	knotCount = len(knots)
	// For briefSteps, the present size may be over its comfort, and a little over its limit, without that alone forcing a move.
	briefSteps, briefOverload = 6, 1.3
	// shortestStretch is the fewest steps that a new size is chosen for.
	shortestStretch = 12
)

// Size is a candidate. Costs are in slot-steps: one slot for one step of the forecast.
type Size struct {
	Slots float64
	// Comfort is the most that may be forecast for it, and Limit the rate that outgrows it.
	Comfort, Limit float64
	// GrowthCost is the price, beyond one restart, of growing from it.
	GrowthCost float64
	// EntryCost is the price, beyond one restart, of moving to it now; +Inf rules that out.
	EntryCost float64
}

func (s *Size) carries(load float64, briefly bool) bool {
	return load <= s.Comfort || briefly && load <= briefOverload*s.Limit
}

// Problem is what to plan.
type Problem struct {
	// Sizes rise in slots and limit.
	Sizes []Size
	// Current is the running size. Its EntryCost is the price of keeping it.
	Current  Size
	Forecast *forecast.Forecast
	// Lead is how many steps ahead a size must be in place, since a rescale takes time.
	Lead int
	// RestartCost prices any rescale. SurpriseCost is added for one that is forced.
	RestartCost, SurpriseCost float64
	// Outage is the seconds of lag that a restart causes.
	Outage float64
	Drain  Drain
}

// Stay stands for the running size in a Stretch.
const Stay = -1

// Stretch is a size, by its index, and the step at which it ends.
type Stretch struct{ Size, End int }

// Planner keeps its working memory between plans.
type Planner struct {
	problem *Problem
	load    [forecast.Horizon]float64
	pooled  forecast.Misses
	// cost and first are the cheapest plan from each knot on that begins with a restart, and its first stretch.
	cost  [knotCount]float64
	first [knotCount]choice
	// tracks follows each size through the stretch under study.
	tracks []track
	limits []float32
}

type choice struct{ size, knot int }

type track struct {
	// spent is the expected cost so far, that of the paths that have outgrown the size included.
	spent float64
	// alive counts the paths that have not, and outgrown those that did since the last knot.
	alive, outgrown int
}

// Solve appends the cheapest plan to into. Only its first stretch is meant to be acted on.
func (p *Planner) Solve(problem *Problem, into []Stretch) []Stretch {
	p.problem = problem
	rates := &problem.Forecast.Rates
	for step := range p.load {
		p.load[step] = rates[step]
		for ahead := step + 1; ahead <= min(step+problem.Lead, forecast.Horizon-1); ahead++ {
			p.load[step] = max(p.load[step], rates[ahead])
		}
	}
	poolMisses(problem.Forecast.Misses, &p.pooled)
	p.cost[knotCount-1], p.first[knotCount-1] = 0, choice{}
	for knot := knotCount - 2; knot >= 0; knot-- {
		p.cost[knot], p.first[knot] = p.cheapestFrom(knot, problem.Sizes, false)
		p.cost[knot] += problem.RestartCost
	}
	next := p.first[0]
	if cost, stay := p.cheapestFrom(0, []Size{problem.Current}, true); cost <= p.cost[0] {
		next = choice{Stay, stay.knot}
	}
	for {
		into = append(into, Stretch{next.size, knots[next.knot]})
		if next.knot == knotCount-1 {
			return into
		}
		next = p.first[next.knot]
	}
}

// cheapestFrom tries every size and every end for a stretch that begins at a knot.
func (p *Planner) cheapestFrom(start int, sizes []Size, staying bool) (float64, choice) {
	problem, top := p.problem, len(sizes)-1
	p.tracks = p.tracks[:0]
	for i := range sizes {
		p.tracks = append(p.tracks, track{alive: forecast.Paths})
		if start == 0 {
			p.tracks[i].spent = sizes[i].EntryCost
		} else {
			p.tracks[i].spent = problem.Drain.Cost(problem.Outage, problem.Forecast.Rates[knots[start]], sizes[i].Limit)
		}
	}
	// Nothing can be done about outgrowing the largest size, so it is not counted against it.
	unbounded := top
	if staying && problem.Current.Limit < problem.Sizes[len(problem.Sizes)-1].Limit {
		unbounded++
	}
	p.limits = p.limits[:0]
	for i := range unbounded {
		p.limits = append(p.limits, float32(sizes[i].Limit+problem.Forecast.Offset))
	}
	p.limits = append(p.limits, float32(math.Inf(1)))
	paths := paths{limits: p.limits, offset: problem.Forecast.Offset}
	best, bestChoice, smallest := math.Inf(1), choice{top, start + 1}, 0
	for end := start + 1; end < knotCount; end++ {
		stride, misses := 1, problem.Forecast.Misses
		if (knots[end]-knots[end-1])%block == 0 {
			stride, misses = block, &p.pooled
		}
		for step := knots[end-1]; step < knots[end]; step += stride {
			load := p.load[step]
			for _, later := range p.load[step+1 : step+stride] {
				load = max(load, later)
			}
			for smallest < unbounded && !sizes[smallest].carries(load, staying && step < briefSteps) {
				smallest++
			}
			paths.advance(load, &misses[step-knots[start]], smallest, p.tracks)
		}
		steps, after := float64(knots[end]-knots[end-1]), p.cost[end]
		mayEnd := staying || knots[end]-knots[start] >= shortestStretch || end == knotCount-1
		surprise, nextSlots := problem.SurpriseCost, 0.0
		if staying && end == 1 {
			// Until the next plan, nothing but the guard would act.
			surprise += problem.Drain.FlatOutCost * forecast.Step.Seconds()
		}
		if end < knotCount-1 {
			nextSlots = problem.Sizes[p.first[end].size].Slots
		}
		for i := smallest; i <= top; i++ {
			size, t := &sizes[i], &p.tracks[i]
			t.spent += (float64(t.alive)*size.Slots*steps + float64(t.outgrown)*(surprise+size.GrowthCost+after)) / forecast.Paths
			t.alive, t.outgrown = t.alive-t.outgrown, 0
			onward := after
			if nextSlots > size.Slots {
				onward += size.GrowthCost
			}
			if cost := t.spent + float64(t.alive)*onward/forecast.Paths; mayEnd && cost < best {
				best, bestChoice = cost, choice{i, end}
			}
		}
	}
	return best, bestChoice
}
