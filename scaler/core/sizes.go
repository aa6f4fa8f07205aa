package core

import (
	"math"
	"time"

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

// writtenLimits are those that force a move, as far as Flink allows.
func (j *job) writtenLimits(i int) (least, most int) {
	least, most = j.policyLimits(i)
	most = min(most, max(j.live.Vertices[i].MaxParallelism, 1))
	return min(least, most), most
}

// policyLimits are those that the user wrote. A minimum for all vertices does not put a source above its partitions; a pin does.
func (j *job) policyLimits(i int) (least, most int) {
	written := j.rules.vertices[i].Parallelism
	least, most = 1, math.MaxInt
	if written.MaxWritten {
		most = written.Max
	}
	if written.MinWritten {
		least = min(written.Min, most)
		if partitions := j.partitions(i); partitions > 0 && written.Min != written.Max && (i >= len(j.nodes) || j.nodes[i].Source) {
			least = min(least, partitions)
		}
	}
	return least, most
}

// limitsCanBeMet reports whether the ladder comes nearer to the written limits than the job is. Limits can contradict each other,
// as on the two ends of a FORWARD edge.
func (j *job) limitsCanBeMet() bool {
	gain := 0
	for i, p := range j.ladder.Assign(0) {
		least, most := j.writtenLimits(i)
		running := j.live.Vertices[i].Parallelism
		gain += max(least-running, running-most, 0) - max(least-p, p-most, 0)
	}
	return gain > 0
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
	case j.stuck(t):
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

const (
	// largeState is the size from which a restore takes long, and one shrink at most halves the job.
	largeState = 1 << 30
	// Less state than smallState does not weigh on the heap.
	smallState     = 64 << 20
	maxHeap, maxGC = 0.85, 0.1
	// tooSmallTerm keeps a model that is wrong about a size from shrinking and growing the job by turns.
	tooSmallTerm = 6 * time.Hour
	// scheduleNotice is how far ahead a schedule's minimum holds back a shrink.
	scheduleNotice = 30 * time.Minute
)

// fewestSlots is the least that the job may shrink to in one step, and why.
func (j *job) fewestSlots(t *tick) (slots int, why proposal) {
	held, load := j.held(), &t.cluster.Load
	state := j.live.Checkpoints.Value.Latest.Value.StateBytes
	keep := func(least int, reason decision.Reason, message string) {
		if least = min(least, held); least > slots {
			slots, why = least, hold(reason, message)
		}
	}
	if small := j.memory.TooSmall; within(t.now, small.At, tooSmallTerm) && j.level() >= 0.9*small.Rate {
		keep(small.Slots+1, decision.NotWorthIt, "it fell behind after the last shrink at this load")
	}
	if state > largeState {
		keep((held+1)/2, decision.MemoryLimit, "with over 1 GiB of state, one shrink at most halves the job")
	}
	if state > smallState && j.heapRoom.Covered() > 0 {
		keep(int(math.Ceil(float64(held)*(1-j.heapRoom.Max())/maxHeap)), decision.MemoryLimit,
			"the state would not fit the heap of fewer TaskManagers; raise taskmanager.memory.process.size, or use RocksDB")
	}
	if j.memory.Model.CPUPerRecord == 0 && !t.pool.shared {
		// A light load teaches nothing, as it may be the JVM's own. It may also all move to the TaskManagers that stay.
		keep(int(math.Ceil(float64(held)*load.CPU.Or(0)/j.rules.MaxCPU)), decision.NotWorthIt, "its CPU load might pass maxCPU on fewer TaskManagers")
	}
	if load.GC.Or(0) > maxGC {
		keep(held, decision.MemoryLimit, "a TaskManager spends over 10% of its time on garbage collection; raise taskmanager.memory.process.size")
	}
	if next := j.rules.until; !next.IsZero() && next.Sub(t.now) < scheduleNotice {
		coming := j.rules.VerticesAt(t.now.Add(scheduleNotice))
		keep(model.Slots(j.nodes, func(i int) int {
			return coming(j.live.Vertices[i].Name).Parallelism.Min
		}), decision.NotWorthIt, "a schedule raises the minimum within half an hour")
	}
	return slots, why
}
