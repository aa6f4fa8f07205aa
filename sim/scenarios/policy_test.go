package scenarios

import (
	"testing"
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/sim/jobmodel"
	"github.com/flinkscaler/flinkscaler/sim/trace"
)

func TestAWrittenLimitForcesAMoveAndHolds(t *testing.T) {
	o := newScenario(t, rising()).policy("jobs: [{match: '*', vertices: [{match: 'Hop*', parallelism: {max: 8}}]}]").run()
	o.wantRestarts(0, 2*hour, decision.PolicyLimit)
	o.check(o.sizeAt(2 * hour).Parallelism[windowName] == 8, "ends at %v", o.sizeAt(2*hour).Parallelism)
	o.wantSaid(decision.ParallelismCap, "8 at most")
}

func TestAlignmentAloneForcesNoMove(t *testing.T) {
	s := newScenario(t, trace.Constant(40_000, 2*hour))
	s.Job.Vertices[0].Parallelism, s.Job.Vertices[window].Parallelism = 7, 11
	s.run().wantRestarts(0, 2*hour)
}

func TestTheBudgetTrimsADecision(t *testing.T) {
	o := newScenario(t, rising()).policy("taskManagers: {max: 6}").run()
	o.wantRestarts(hour, 2*hour, decision.LagGuard)
	o.check(o.sizeAt(2*hour).TaskManagers == 6, "ends on %d TaskManagers", o.sizeAt(2*hour).TaskManagers)
	o.wantSaid(decision.BudgetLimit, "6 TaskManagers")
}

func TestABudgetInCores(t *testing.T) {
	o := newScenario(t, rising()).policy("taskManagers: {maxCores: 22}").run()
	o.check(o.sizeAt(2*hour).TaskManagers == 5, "ends on %d TaskManagers of 4 cores", o.sizeAt(2*hour).TaskManagers)
}

func TestWithoutATargetItUsesTheSlotsThatExist(t *testing.T) {
	s := newScenario(t, rising())
	s.Job.Deployment, s.Options.NoTarget, s.Options.TaskManagers = jobmodel.Standalone, true, 6
	o := s.run()
	o.check(o.sizeAt(2 * hour).Parallelism[windowName] == 24, "ends at %v", o.sizeAt(2*hour).Parallelism)
	o.check(len(o.between(hour, 2*hour)) == 1, "%d rescales", len(o.between(hour, 2*hour)))
	o.wantSaid(decision.SlotsMissing, "slots short")
}

func TestAScheduleIsInPlaceWhenItBegins(t *testing.T) {
	o := newScenario(t, trace.Constant(40_000, 6*hour)).policy(`jobs: [{match: '*', schedules: [{cron: "0 2 * * *", duration: 2h, timeZone: UTC, parallelism: {min: 30}}]}]`).run()
	o.wantRestarts(hour, 6*hour, decision.PolicyLimit, decision.Underused)
	for _, at := range []time.Duration{2 * hour, 4*hour - minute} {
		size := o.sizeAt(at)
		o.check(size.Parallelism[windowName] >= 30, "at %s it runs at %v", at, size.Parallelism)
	}
}

func TestFreezes(t *testing.T) {
	freeze := func(rest string) string {
		return `jobs: [{match: '*', freezes: [{cron: "30 0 * * *", duration: 1h, timeZone: UTC, ` + rest + `}]}]`
	}
	t.Run("hold a shrink back", func(t *testing.T) {
		o := newScenario(t, falling()).policy(freeze("block: down")).run()
		o.wantRestarts(30*minute, 90*minute)
		o.wantRestarts(90*minute, 95*minute, decision.Underused)
		o.wantSaid(decision.Frozen, "")
	})
	t.Run("give way to a lag emergency", func(t *testing.T) {
		newScenario(t, rising()).policy(freeze("block: all")).run().wantRestarts(30*minute, 90*minute, decision.LagGuard)
	})
	t.Run("unless told not to", func(t *testing.T) {
		newScenario(t, rising()).policy(freeze("block: all, emergency: false")).run().wantRestarts(30*minute, 90*minute)
	})
}

func TestTheDailyCapKeepsItsLastRescaleForGrowing(t *testing.T) {
	load := trace.Wave(30_000, 200_000, 4*hour, 20*hour)
	o := newScenario(t, load).policy("defaults: {maxRescalesPerDay: 4}").run()
	o.check(o.Rescales <= 4, "%d rescales", o.Rescales)
	o.wantSaid(decision.DailyCap, "")
}

func TestEveryDeploymentGrowsAndShrinksInOneRestartEach(t *testing.T) {
	for _, flink := range []metrics.Version{{Major: 1, Minor: 18}, {Major: 1, Minor: 20}, {Major: 2, Minor: 2}} {
		for _, deployment := range []jobmodel.Deployment{jobmodel.Native, jobmodel.Standalone, jobmodel.Reactive} {
			t.Run(flink.String()+" "+string(deployment), func(t *testing.T) {
				s := newScenario(t, levels(from(0, 40_000), from(hour, 120_000), from(2*hour, 40_000), until(3*hour)))
				s.Job.Flink, s.Job.Deployment = flink, deployment
				s.Job.Vertices[0].Parallelism = 12
				o := s.run()
				want := []decision.Reason{decision.LagGuard, decision.Underused}
				if flink.Minor == 18 && deployment == jobmodel.Native {
					// 1.18 restarts on new bounds even when there is no slot to gain.
					want = append(want[:1:1], want...)
				}
				o.wantRestarts(hour, 3*hour, want...)
				o.check(o.pointAt(3*hour).TaskManagers <= 4, "still pays for %.0f TaskManagers", o.pointAt(3*hour).TaskManagers)
			})
		}
	}
}
