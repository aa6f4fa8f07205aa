package core

import (
	"math"
	"slices"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/policies"
	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/scaler/ladder"
	"github.com/flinkscaler/flinkscaler/scaler/model"
)

// sizeOf describes the job at the given parallelisms.
func (j *job) sizeOf(t *tick, parallelism func(vertex int) int) decision.Size {
	size := decision.Size{Slots: model.Slots(j.nodes, parallelism), Vertices: make([]decision.VertexSize, len(j.nodes))}
	size.TaskManagers = t.pool.taskManagersFor(size.Slots)
	for i := range size.Vertices {
		vertex := &j.memory.Model.Vertices[i]
		size.Vertices[i] = decision.VertexSize{ID: vertex.ID, Name: vertex.Name, Parallelism: parallelism(i)}
	}
	return size
}

func (j *job) sizeOfRung(t *tick, rung int) decision.Size {
	parallelism := j.ladder.Assign(rung)
	return j.sizeOf(t, func(i int) int { return parallelism[i] })
}

// floor says where a ladder begins.
type floor uint8

const (
	// atNeed keeps what each vertex has shown that it needs.
	atNeed floor = iota
	// atMinimum is for a job that is squeezed by the budget.
	atMinimum
	// atPresent is for a job whose minimum takes more slots than it can get.
	atPresent
)

// buildLadder lists the sizes that the job could take now.
func (j *job) buildLadder(t *tick, from floor) {
	j.vertices = j.vertices[:0]
	for i := range j.nodes {
		vertex := j.ladderVertex(t, i)
		switch from {
		case atNeed:
			vertex.Min = min(max(vertex.Min, j.shownNeed(t, i)), vertex.Max)
		case atPresent:
			vertex.Min = min(vertex.Min, vertex.Current)
		}
		j.vertices = append(j.vertices, vertex)
	}
	options := ladder.Options{
		Granule: t.pool.granule, MinSlots: t.pool.minSlots, MaxSlots: t.pool.budgetSlots, HeldSlots: j.held(), Load: j.reading().MinuteRate,
		MaxUtilization: j.rules.MaxUtilization, Reactive: j.reactive(),
	}
	options.CPUCapacity, options.CPUComfort = j.cpuLimits(t)
	j.ladder.Build(j.vertices, options)
}

func (j *job) ladderVertex(t *tick, i int) ladder.Vertex {
	live, settings := &j.live.Vertices[i], &j.rules.vertices[i]
	vertex := ladder.Vertex{
		Node: j.nodes[i], Curve: j.curves[i], Current: live.Parallelism, KeyGroups: live.MaxParallelism,
		MaxReason: decision.ParallelismCap, DivisorsOnly: settings.Alignment != policies.AlignBalanced,
	}
	vertex.Min, vertex.Max = j.writtenLimits(i)
	if !settings.Parallelism.MaxWritten {
		vertex.Max = min(max(settings.Parallelism.Max, live.Parallelism, vertex.Min), vertex.Max)
	}
	// In reactive mode a source runs at the slot count, above its partitions too, so a written maximum must stay in sight.
	if vertex.Source && vertex.Split > 0 && vertex.Split <= vertex.Max && (!j.reactive() || !settings.Parallelism.MaxWritten) {
		vertex.Max, vertex.MaxReason = max(vertex.Split, vertex.Min), decision.PartitionLimit
	}
	if least, most := j.memory.Failed.limits(t.now, live.ID); least > vertex.Min {
		vertex.Min = least
	} else if most < vertex.Max {
		vertex.Max, vertex.MaxReason = max(most, vertex.Min), decision.FailedSize
	}
	vertex.Min = min(vertex.Min, vertex.Max)
	return vertex
}

// shownNeed is the parallelism that a vertex keeps whatever the flow through the graph suggests:
// all of it while it is not understood, and otherwise what its own busy time has just shown.
func (j *job) shownNeed(t *tick, i int) int {
	live, curve, minute := &j.live.Vertices[i], &j.curves[i], j.meter.Vertices[i].Minute
	p, busy := float64(live.Parallelism), minute.Share(minute.Busy)
	switch {
	case live.State == metrics.VertexFinished:
		return 1
	case curve.Speed == 0:
		return live.Parallelism
	case j.heldBelowLoad(t):
		// At its ceiling, much of a vertex's busy time is spent waiting.
		if own := curve.OwnCapacity(live.Parallelism); curve.Ceiling < own {
			busy = min(busy, curve.Ceiling/own)
		}
		return int(math.Ceil(p * min(roomToRecover*busy, 1)))
	case !math.IsInf(curve.Ceiling, 1):
		return 1
	}
	return int(math.Ceil(p * busy * 0.8))
}

func sameSize(a, b decision.Size) bool {
	return slices.EqualFunc(a.Vertices, b.Vertices, func(a, b decision.VertexSize) bool { return a.ID == b.ID && a.Parallelism == b.Parallelism })
}

// fits reports whether a size from the stored state is one that the job could take.
func fits(size decision.Size, vertices []metrics.Vertex) bool {
	tasks := 0
	return slices.EqualFunc(size.Vertices, vertices, func(size decision.VertexSize, vertex metrics.Vertex) bool {
		tasks += size.Parallelism
		return size.ID == vertex.ID && size.Parallelism >= 1 && size.Parallelism <= vertex.MaxParallelism
	}) && size.Slots >= 1 && size.Slots <= tasks
}
