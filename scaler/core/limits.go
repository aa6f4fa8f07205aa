package core

import (
	"math"
	"slices"

	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/scaler/model"
)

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

// outsideLimits finds a vertex that breaks a limit which the user wrote.
func (j *job) outsideLimits() (int, bool) {
	for i := range j.nodes {
		least, most := j.writtenLimits(i)
		if p := j.live.Vertices[i].Parallelism; p < least || p > most {
			return i, true
		}
	}
	return 0, false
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

// withinLimits trims a move, so that it takes no vertex further past a written limit. The job need not be running.
func (j *job) withinLimits(from, to decision.Size) decision.Size {
	if len(from.Vertices) != len(j.rules.vertices) || len(to.Vertices) != len(j.rules.vertices) {
		return from
	}
	to.Vertices = slices.Clone(to.Vertices)
	raised := 0
	for i := range to.Vertices {
		least, most := j.policyLimits(i)
		was, wanted := from.Vertices[i].Parallelism, to.Vertices[i].Parallelism
		to.Vertices[i].Parallelism = min(max(wanted, min(least, was)), max(most, was))
		raised += max(to.Vertices[i].Parallelism-wanted, 0)
	}
	if to.Slots += raised; len(j.nodes) == len(to.Vertices) {
		to.Slots = model.Slots(j.nodes, func(i int) int { return to.Vertices[i].Parallelism })
	}
	return to
}
