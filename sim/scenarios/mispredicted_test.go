package scenarios

import (
	"testing"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/sim/jobmodel"
	"github.com/flinkscaler/flinkscaler/sim/trace"
)

// While the buffers before a vertex fill, it seems to be sent more than is meant for it.
func TestAVertexFirstSeenOverloadedIsSizedForAllOfItsInputs(t *testing.T) {
	s := newScenario(t, trace.Constant(9000, 5*hour)).policy("defaults: {maxLag: 1m, alignment: balanced}")
	vertex := func(name string, capacity, selectivity float64, inputs ...jobmodel.Input) jobmodel.Vertex {
		return jobmodel.Vertex{
			Name: name, Capacity: capacity, Selectivity: selectivity, Inputs: inputs, Scaling: 1, MaxParallelism: 128, Parallelism: 1,
			CPU: 0.2, SlotGroup: jobmodel.DefaultSlotGroup,
		}
	}
	hashed := func(from int) jobmodel.Input { return jobmodel.Input{From: from, Ship: jobmodel.Hash, Share: 1} }
	source := vertex("source", 20_000, 1)
	source.Partitions, source.Share = 60, 1
	s.Job.Vertices = []jobmodel.Vertex{source, vertex("side", 10_000, 0.3, hashed(0)), vertex("join", 500, 1, hashed(0), hashed(1))}
	o := s.run()
	o.check(o.Rescales <= 2 && o.LateMinutes < 20, "%d rescales and %.0f late minutes", o.Rescales, o.LateMinutes)
}

// understateBusy books part of every vertex's busy time as idle.
func understateBusy(share float64) func(*metrics.Snapshot) {
	return func(snapshot *metrics.Snapshot) {
		for i := range snapshot.Jobs[0].Vertices {
			counters := &snapshot.Jobs[0].Vertices[i].Counters.Value
			counters.IdleMs += (1 - share) * counters.BusyMs.Value
			for _, busy := range []*metrics.Maybe[float64]{&counters.BusyMs, &counters.BusiestMs, &counters.BusyNowMax, &counters.BusyNowMean} {
				busy.Value *= share
			}
		}
	}
}

func TestAJobThatReadsLessThanItsBusyTimesPromiseIsSizedByWhatItReads(t *testing.T) {
	s := newScenario(t, levels(from(0, 40_000), from(hour, 50_000), until(6*hour)))
	s.edit = understateBusy(0.6)
	o := s.run()
	o.check(o.MaxLagSeconds < 4*60 && o.pointAt(6*hour).LagSeconds < 10, "peak lag %.0f s, and %.0f s at the end", o.MaxLagSeconds, o.pointAt(6*hour).LagSeconds)
	o.check(len(o.between(2*hour, 6*hour)) <= 1, "%d rescales once it had caught up", len(o.between(2*hour, 6*hour)))
}

func TestAnUnseenLimitThatMoreSubtasksDoNotLiftIsNamed(t *testing.T) {
	s := newScenario(t, levels(from(0, 40_000), from(hour, 70_000), until(150*minute)))
	s.Job.Vertices[window].Limit, s.edit = 42_000, understateBusy(0.8)
	o := s.run()
	// The first growth comes before the job is behind, so only the second is a probe.
	o.wantRestarts(hour, 150*minute, decision.LagGuard, decision.LagGuard, decision.UndoNoGain)
	o.wantSaid(decision.OutsideLimit, "something outside Flink limits it")
}
