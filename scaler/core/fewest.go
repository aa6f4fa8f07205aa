package core

import (
	"math"
	"time"

	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/scaler/model"
)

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
	if j.memory.Model.CPUPerRecord == 0 && j.cpuRoom.Covered() > 0 {
		// A light load teaches nothing, as it may be the JVM's own. It may also all move to the TaskManagers that stay.
		keep(int(math.Ceil(float64(held)*(1-j.cpuRoom.Max())/j.rules.MaxCPU)), decision.NotWorthIt, "its CPU load might pass maxCPU on fewer TaskManagers")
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

// noteTooSmall remembers the present size if the job is about to grow because its last shrink went too far.
func (j *job) noteTooSmall(t *tick) {
	memory := j.memory
	overloaded := j.proposal.reason == decision.LagGuard || j.proposal.reason == decision.Overloaded
	// A job that only runs too hot takes longer to show it than its probation lasts.
	soon := memory.Probation != nil || !j.hotSince.IsZero() && j.hotSince.Sub(memory.EndedAt) < probationLasts
	if overloaded && soon && j.lastReason() == decision.Underused {
		memory.TooSmall = TooSmall{Slots: j.ladder.Paid(memory.Size.Slots), Rate: j.level(), At: t.now}
	}
}
