package ladder

import (
	"math"

	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/scaler/model"
)

// hotKeyReached reports whether more subtasks are no longer worth their slots, so near is the vertex to a hot key's limit.
// It gives up sooner on a load that it could not carry anyway: from there, twice the subtasks add less than a fifth.
func (l *Ladder) hotKeyReached(curve *model.Curve, p int) bool {
	if curve.Hot == 0 {
		return false
	}
	reach := 0.9 * curve.HotLimit(p)
	if l.options.Load > reach {
		reach = 2 * curve.HotLimit(p) / 3
	}
	return curve.Capacity(p) >= min(reach, 0.97*curve.Ceiling)
}

// unit is the vertices that must have one parallelism, with the parallelisms worth having.
type unit struct {
	members []int
	// steps rise in both parallelism and capacity.
	steps []step
	// widest is the largest parallelism allowed, which generous room may go up to.
	min, widest int
	limit       Limit
}

type step struct {
	parallelism int
	capacity    float64
}

func (l *Ladder) buildUnit(u *unit) {
	u.min, u.widest, u.steps = 1, math.MaxInt, u.steps[:0]
	for _, i := range u.members {
		vertex := &l.vertices[i]
		u.min = max(u.min, vertex.Min)
		if vertex.Max < u.widest {
			u.widest, u.limit = vertex.Max, Limit{Vertex: i, Reason: vertex.MaxReason}
		}
	}
	u.min = min(u.min, u.widest)
	for p := u.min; p <= min(u.widest, max(l.options.MaxSlots, u.min)); p++ {
		if !l.aligned(u, p) {
			continue
		}
		capacity, slowest := l.unitCapacity(u, p)
		if len(u.steps) == 0 || capacity > u.steps[len(u.steps)-1].capacity {
			u.steps = append(u.steps, step{p, capacity})
		}
		curve := &l.vertices[slowest].Curve
		switch {
		case math.IsInf(capacity, 1):
			return
		case l.hotKeyReached(curve, p):
			u.widest, u.limit = p, Limit{Vertex: slowest, Reason: decision.HotKey}
			return
		case capacity >= 0.97*curve.Ceiling:
			u.widest, u.limit = p, Limit{Vertex: slowest, Reason: decision.OutsideLimit}
			return
		}
	}
	if len(u.steps) == 0 {
		// No aligned value lies within the limits, and limits outrank alignment.
		capacity, _ := l.unitCapacity(u, u.min)
		u.steps = append(u.steps, step{u.min, capacity})
	}
	if u.widest > l.options.MaxSlots {
		u.limit.Reason = decision.BudgetLimit
	}
}

// unitCapacity also names the slowest member. A vertex that is not understood yet sets no limit.
func (l *Ladder) unitCapacity(u *unit, p int) (capacity float64, slowest int) {
	capacity, slowest = math.Inf(1), u.members[0]
	for _, i := range u.members {
		if curve := &l.vertices[i].Curve; curve.Speed > 0 {
			if own := curve.Capacity(p); own < capacity {
				capacity, slowest = own, i
			}
		}
	}
	return capacity, slowest
}

// aligned reports whether p suits the unit's partitions or, if it has none, its key groups.
func (l *Ladder) aligned(u *unit, p int) bool {
	partitioned, keyed, unloads := false, false, false
	for _, i := range u.members {
		vertex := &l.vertices[i]
		switch {
		case vertex.Source && vertex.Split > 0:
			partitioned = true
			if vertex.Split%p != 0 && (vertex.DivisorsOnly || !lowersFullest(vertex.Split, p)) {
				return false
			}
		case vertex.Keyed:
			// Different counts of key groups have few such values in common.
			keyed, unloads = true, unloads || lowersFullest(vertex.Split, p)
		}
	}
	return partitioned || !keyed || unloads
}

func lowersFullest(split, p int) bool {
	return p == 1 || model.Fullest(split, p) < model.Fullest(split, p-1)
}

// reach is the first step that carries the rate, or the last.
func (u *unit) reach(rate float64) step {
	for _, s := range u.steps {
		if s.capacity >= rate {
			return s
		}
	}
	return u.steps[len(u.steps)-1]
}
