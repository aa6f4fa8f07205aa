// Package ladder lists the sizes worth having: for each cost, the most that a job can do.
package ladder

import (
	"math"

	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/scaler/model"
)

// Vertex is what the ladder needs to know of a vertex. Capacities are in records a second of the whole job.
type Vertex struct {
	model.Node
	Curve    model.Curve
	Current  int
	Min, Max int
	// KeyGroups is Flink's own limit, maxParallelism.
	KeyGroups int
	// MaxReason says where Max comes from.
	MaxReason    decision.Reason
	DivisorsOnly bool
}

// Options describes the cluster and the policy.
type Options struct {
	// Granule is the slots that are paid for together: those of a TaskManager, or 1 on a shared cluster.
	Granule            int
	MinSlots, MaxSlots int
	// HeldSlots is what the job runs on now.
	HeldSlots int
	// Load is the present arrival rate.
	Load           float64
	MaxUtilization float64
	// CPUCapacity is the most that the cores of one granule carry, and CPUComfort what they carry within maxCPU; 0 if unknown.
	CPUCapacity, CPUComfort float64
	// Reactive is set when every vertex runs at the slot count.
	Reactive bool
}

// Rung is one size.
type Rung struct {
	// Slots is what is paid for.
	Slots int
	// Capacity is the rate at which the job is fully busy, and Comfort the most that the policy sizes it for.
	Capacity, Comfort float64
	// Spare is set when some paid slot stays empty.
	Spare bool
	// sizedFor is the rate that every vertex that can must carry.
	sizedFor float64
}

// Limit says why the ladder ends.
type Limit struct {
	Vertex int
	Reason decision.Reason
}

// Ladder holds the rungs, cheapest first. There is always one. Build reuses its memory.
type Ladder struct {
	Rungs []Rung
	Limit Limit

	vertices []Vertex
	options  Options
	units    []unit
	widths   []int
}

// Build lists the rungs. It keeps vertices until the next Build.
func (l *Ladder) Build(vertices []Vertex, options Options) {
	l.vertices, l.options, l.Rungs = vertices, options, l.Rungs[:0]
	l.tieUnits()
	if options.Reactive {
		l.buildReactive()
		return
	}
	top := math.Inf(1)
	for i := range l.units {
		u := &l.units[i]
		l.buildUnit(u)
		if most := u.steps[len(u.steps)-1].capacity; most < top || i == 0 {
			top, l.Limit = most, u.limit
		}
	}
	l.climb(top)
}

func (l *Ladder) tieUnits() {
	unitOf := make([]int, len(l.vertices))
	count, groups := 0, 0
	for i := range l.vertices {
		groups = max(groups, l.vertices[i].Group+1)
		if tie := l.vertices[i].Tie; tie != i {
			unitOf[i] = unitOf[tie]
		} else {
			if count == len(l.units) {
				l.units = append(l.units, unit{})
			}
			l.units[count].members = l.units[count].members[:0]
			unitOf[i] = count
			count++
		}
		l.units[unitOf[i]].members = append(l.units[unitOf[i]].members, i)
	}
	l.units, l.widths = l.units[:count], make([]int, groups)
}

// climb widens the slowest unit, step by step, until the job is as fast as its most limited vertex allows.
// The other vertices then have the policy's headroom above that, and no more.
func (l *Ladder) climb(top float64) {
	at := make([]int, len(l.units))
	// capacities holds each unit's at its step, or +Inf at its last, side by side for the search.
	capacities := make([]float64, len(l.units))
	used := 0
	take := func(i int) {
		u := &l.units[i]
		used += l.widen(u, u.steps[at[i]].parallelism)
		if capacities[i] = u.steps[at[i]].capacity; at[i] == len(u.steps)-1 {
			capacities[i] = math.Inf(1)
		}
	}
	for i := range l.units {
		take(i)
	}
	enough := top / l.options.MaxUtilization
	for {
		rate, slowest := enough, -1
		for i, capacity := range capacities {
			if capacity < rate {
				rate, slowest = capacity, i
			}
		}
		if !l.add(used, rate, top) {
			l.Limit.Reason = decision.BudgetLimit
			return
		}
		if slowest < 0 {
			return
		}
		at[slowest]++
		take(slowest)
	}
}

// widen returns the slots that it takes to run a unit at p.
func (l *Ladder) widen(u *unit, p int) (added int) {
	for _, i := range u.members {
		group := l.vertices[i].Group
		added += max(p-l.widths[group], 0)
		l.widths[group] = max(l.widths[group], p)
	}
	return added
}

// add records a size, in place of the last if that costs the same. It reports false past the budget.
func (l *Ladder) add(used int, rate, top float64) bool {
	slots := l.Paid(used)
	if len(l.Rungs) > 0 && slots > max(l.options.MaxSlots, l.Rungs[0].Slots) {
		return false
	}
	rung := Rung{Slots: slots, Capacity: min(rate, top), Comfort: min(rate*l.options.MaxUtilization, top), Spare: used < slots, sizedFor: rate}
	spread := model.Spread(used, l.options.Granule)
	if l.options.CPUCapacity > 0 {
		rung.Capacity = min(rung.Capacity, l.options.CPUCapacity*spread)
	}
	if l.options.CPUComfort > 0 {
		rung.Comfort = min(rung.Comfort, l.options.CPUComfort*spread)
	}
	switch last := len(l.Rungs) - 1; {
	case last >= 0 && l.Rungs[last].Slots == slots:
		l.Rungs[last] = rung
	case last < 0 || rate > l.Rungs[last].sizedFor:
		l.Rungs = append(l.Rungs, rung)
	}
	return true
}

// Paid is the slots that are paid for when so many are used.
func (l *Ladder) Paid(used int) int {
	granule := l.options.Granule
	return (max(used, l.options.MinSlots) + granule - 1) / granule * granule
}

// Carrying is the index of the cheapest rung that carries load in comfort and has the given capacity, or else of the top one.
func (l *Ladder) Carrying(load, capacity float64) int {
	for i := range l.Rungs {
		if l.Rungs[i].Comfort >= load && l.Rungs[i].Capacity >= capacity {
			return i
		}
	}
	return len(l.Rungs) - 1
}

// Within is the index of the best rung that fits the slots, or else of the cheapest.
func (l *Ladder) Within(slots int) int {
	i := len(l.Rungs) - 1
	for i > 0 && l.Rungs[i].Slots > slots {
		i--
	}
	return i
}
