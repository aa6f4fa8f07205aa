package scenarios

import (
	"testing"
	"time"

	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/sim/cluster"
	"github.com/flinkscaler/flinkscaler/sim/jobmodel"
	"github.com/flinkscaler/flinkscaler/sim/sidecar"
	"github.com/flinkscaler/flinkscaler/sim/trace"
)

func TestAnOutsideLimitCostsOneProbeUntilTheEvidenceExpires(t *testing.T) {
	s := newScenario(t, trace.Step(40_000, 80_000, hour, 7*hour))
	s.Job.Vertices[window].Limit = 36_000
	o := s.run()
	o.wantRestarts(hour, 3*hour, decision.LagGuard, decision.UndoNoGain)
	o.wantRestarts(3*hour, 7*hour, decision.LagGuard, decision.UndoNoGain)
	o.wantSaid(decision.OutsideLimit, windowName)
	o.check(o.sizeAt(2*hour).TaskManagers == o.sizeAt(hour).TaskManagers, "the probe was not undone")
}

func TestAnOutsideLimitThatIsLiftedIsFoundGone(t *testing.T) {
	s := newScenario(t, trace.Step(40_000, 80_000, hour, 5*hour)).at(2*hour, func(c *cluster.Cluster) { c.SetLimit(window, 0) })
	s.Job.Vertices[window].Limit = 36_000
	o := s.run()
	o.wantCaughtUpAt(4 * hour)
}

func TestAHotKeyCostsOneProbeAtMost(t *testing.T) {
	for name, prepare := range map[string]func(*scenario){
		"from the start":     func(s *scenario) { s.Job.Vertices[window].HotKeyShare = 0.2 },
		"turning hot":        func(s *scenario) { s.at(hour, func(c *cluster.Cluster) { c.SetHotKeyShare(window, 0.2) }) },
		"nearly all records": func(s *scenario) { s.Job.Vertices[window].HotKeyShare = 0.9 },
	} {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t, trace.Constant(40_000, 2*hour))
			prepare(s)
			o := s.run()
			o.check(len(o.between(0, 2*hour)) <= 2, "%d rescales", len(o.between(0, 2*hour)))
			o.wantSaid(decision.HotKey, windowName)
			o.check(o.sizeAt(2*hour).TaskManagers <= 10, "ends on %d TaskManagers", o.sizeAt(2*hour).TaskManagers)
		})
	}
}

func TestASizeThatCrashLoopsIsUndoneAndAvoided(t *testing.T) {
	for _, deployment := range []jobmodel.Deployment{jobmodel.Native, jobmodel.Standalone, jobmodel.Reactive} {
		t.Run(string(deployment), func(t *testing.T) {
			s := newScenario(t, trace.Step(40_000, 200_000, hour, 2*hour)).at(0, func(c *cluster.Cluster) { c.CrashAbove(window, 20) })
			s.Job.Deployment = deployment
			o := s.run()
			o.wantSaid(decision.UndoFailing, "keeps failing")
			o.wantSaid(decision.FailedSize, "kept failing")
			o.wantRestarts(hour+10*minute, 2*hour)
			o.check(o.sizeAt(2*hour).TaskManagers == o.sizeAt(hour).TaskManagers, "ends on %d TaskManagers", o.sizeAt(2*hour).TaskManagers)
		})
	}
}

func TestOneFailureAfterARescaleIsNotBlamedOnIt(t *testing.T) {
	o := newScenario(t, trace.Step(40_000, 120_000, hour, 2*hour)).at(hour+8*minute, (*cluster.Cluster).FailJob).run()
	o.wantRestarts(hour, 2*hour, decision.LagGuard)
}

func TestStoppingTheSidecarAtAnyTickCausesNoExtraRescale(t *testing.T) {
	for _, c := range []struct {
		job        string
		deployment jobmodel.Deployment
	}{{"login-window", jobmodel.Native}, {"payment-filter", jobmodel.Native}, {"order-join", jobmodel.Standalone}, {"login-window", jobmodel.Reactive}} {
		t.Run(c.job+" "+string(c.deployment), func(t *testing.T) {
			s := newScenario(t, levels(from(0, 20_000), from(4*minute, 60_000), from(14*minute, 20_000), until(40*minute))).job(c.job).policy("defaults: {scaleDown: {delay: 3m}, maxLag: 4m}")
			s.Job.Deployment = c.deployment
			ticks := 0
			s.beforeTick = func(time.Duration, *sidecar.Controller) { ticks++ }
			unbroken := s.run()
			unbroken.check(unbroken.Rescales >= 2, "only %d rescales to interrupt", unbroken.Rescales)
			for stopAt := range ticks {
				tick := 0
				s.beforeTick = func(_ time.Duration, controller *sidecar.Controller) {
					if tick++; tick == stopAt {
						controller.Restart()
					}
				}
				if result := s.under(hooked{sidecar.New(s.Policy), s.beforeTick}); result.Rescales > unbroken.Rescales {
					t.Fatalf("stopped at tick %d: %d rescales, against %d: %v", stopAt, result.Rescales, unbroken.Rescales, result.Changes)
				}
			}
		})
	}
}

func TestWhatWasLearnedOutlivesTheSidecar(t *testing.T) {
	s := newScenario(t, officeHours(trace.DefaultStart, time.UTC, 3, always))
	unbroken := s.run()
	s.beforeTick = func(at time.Duration, controller *sidecar.Controller) {
		if at%(97*minute) == 0 {
			controller.Restart()
		}
	}
	o := s.run()
	o.wantReady(2*day + 9*hour)
	o.check(o.Rescales <= unbroken.Rescales, "%d rescales, against %d", o.Rescales, unbroken.Rescales)
}
