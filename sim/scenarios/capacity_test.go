package scenarios

import (
	"math"
	"slices"
	"testing"

	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/sim/cluster"
	"github.com/flinkscaler/flinkscaler/sim/jobmodel"
	"github.com/flinkscaler/flinkscaler/sim/trace"
)

func TestAFourfoldStepIsOneRescaleAndSoIsTheWayBack(t *testing.T) {
	// In the end it is 15% busy.
	o := newScenario(t, levels(from(0, 3400), from(hour, 13_600), from(2*hour, 2500), until(3*hour))).working(jobmodel.Rebalance, 4).run()
	o.wantRestarts(0, hour+3*minute, decision.LagGuard)
	o.wantRestarts(hour+3*minute, 2*hour)
	o.wantRestarts(2*hour, 2*hour+20*minute, decision.Underused)
	o.check(o.sizeAt(3*hour).TaskManagers == 3 && o.LateMinutes < 3, "ran at %v, %.0f minutes late", o.path("work"), o.LateMinutes)
}

func TestACurveThatWasLearnedMeetsTheNextRiseInOneRescale(t *testing.T) {
	s := newScenario(t, levels(from(0, 1900), from(hour, 3150), from(3*hour, 6000), until(5*hour))).working(jobmodel.Rebalance, 4)
	// Twice the subtasks do one and a half times the work.
	s.Job.Vertices[1].Scaling = math.Log2(1.5)
	o := s.run()
	o.check(len(o.between(0, 3*hour)) <= 2, "ran at %v", o.path("work"))
	o.wantRestarts(3*hour, 5*hour, decision.LagGuard)
	o.wantNeverSaid(decision.UndoNoGain)
	o.wantCaughtUp()
}

func TestAStepThatBroughtNoGainIsTriedAgain(t *testing.T) {
	s := newScenario(t, levels(from(0, 800), from(20*minute, 1200), from(hour, 2400), until(4*hour))).working(jobmodel.Rebalance, 1)
	s.Job.Vertices[1].Limit = 1000
	o := s.at(hour, func(c *cluster.Cluster) { c.SetLimit(1, 0) }).run()
	o.wantRestarts(0, hour, decision.Overloaded, decision.UndoNoGain)
	o.wantCaughtUpAt(3 * hour)
	o.check(o.sizeAt(4*hour).TaskManagers <= 4, "ran at %v", o.path("work"))
}

func TestADatabaseThatTakesNoMoreCostsOneProbe(t *testing.T) {
	s := newScenario(t, trace.Step(4800, 8000, 20*minute, 2*hour)).working(jobmodel.Rebalance, 6)
	s.Job.Vertices[1].Limit = 5000
	o := s.run()
	o.wantRestarts(0, 2*hour, decision.LagGuard, decision.UndoNoGain)
	o.check(o.sizeAt(2*hour).TaskManagers == 6, "ran at %v", o.path("work"))
	o.wantSaid(decision.OutsideLimit, `"work" did not pass 5000 records/s`)
}

func TestAVertexIsJudgedByItsBusiestSubtask(t *testing.T) {
	// One of the four subtasks is fully busy at 1,600 records a second, and the others 20%.
	skewed := func(t *testing.T, rate float64) *outcome {
		s := newScenario(t, trace.Constant(rate, 2*hour)).working(jobmodel.Hash, 4)
		s.Job.Vertices[1].HotKeyShare = 0.5
		return s.run()
	}
	t.Run("so it grows while that helps", func(t *testing.T) {
		o := skewed(t, 1650)
		o.check(o.Rescales == 1 && o.sizeAt(2*hour).TaskManagers <= 16, "ran at %v", o.path("work"))
		o.wantCaughtUp()
	})
	t.Run("and stops when one key is too much for a subtask", func(t *testing.T) {
		o := skewed(t, 3000)
		o.check(o.Rescales <= 2 && o.sizeAt(2*hour).TaskManagers <= 8, "ran at %v", o.path("work"))
		o.wantSaid(decision.HotKey, `"work"`)
	})
}

func TestOneLaggingPartitionTakesNoMoreSubtasksThanThereArePartitions(t *testing.T) {
	s := newScenario(t, trace.Constant(3000, 2*hour)).pipeline(reader(12, 4, 1000), stage("work", jobmodel.Rebalance, 4, 1000))
	s.Job.Vertices[0].HotKeyShare = 0.5
	o := s.run()
	o.check(o.Rescales <= 2 && slices.Max(o.path("source")) <= 12 && slices.Max(o.path("work")) <= 4, "ran at %v and %v", o.path("source"), o.path("work"))
	o.wantSaid(decision.HotKey, `"source"`)
}

func TestPaidSlotsAreUsedAndAMoveThatFreesNoTaskManagerIsSkipped(t *testing.T) {
	// Five subtasks would do, then seven, eleven, and seven again.
	load := levels(from(0, 4400), from(hour, 6200), from(2*hour, 9800), from(3*hour, 6200), until(5*hour))
	s := newScenario(t, load).working(jobmodel.Rebalance, 6).on(6, 6)
	s.Job.Deployment = jobmodel.Standalone
	s.run().wantPath("work", 6, 12)
}

func TestALowMaxUtilizationStillLetsAnIdleJobShrink(t *testing.T) {
	o := newScenario(t, trace.Constant(1000, hour)).working(jobmodel.Rebalance, 20).policy("defaults: {maxUtilization: 0.3}").run()
	o.wantSaid(decision.ScaleDownDelay, "4 slots would do now")
	o.wantPath("work", 20, 4)
}
