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
	side, join := stage("side", jobmodel.Hash, 1, 10_000), stage("join", jobmodel.Hash, 1, 500)
	fromSource, fromSide := jobmodel.Input{From: 0, Ship: jobmodel.Hash, Share: 1}, jobmodel.Input{From: 1, Ship: jobmodel.Hash, Share: 1}
	side.Inputs, side.Selectivity, join.Inputs = []jobmodel.Input{fromSource}, 0.3, []jobmodel.Input{fromSource, fromSide}
	s.Job.Vertices = []jobmodel.Vertex{reader(60, 1, 20_000), side, join}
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
