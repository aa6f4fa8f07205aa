package scenarios

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/sim/apache"
	"github.com/flinkscaler/flinkscaler/sim/jobmodel"
	"github.com/flinkscaler/flinkscaler/sim/trace"
)

func TestAnUnannouncedStepIsMetInOneRescale(t *testing.T) {
	for _, at := range []time.Duration{hour, hour + 4*time.Second, hour + 147*time.Second, 2*day + 7*time.Second} {
		t.Run(at.String(), func(t *testing.T) {
			s := newScenario(t, trace.Step(40_000, 200_000, at, at+3*hour))
			o, rival := s.run(), s.under(apache.New(apache.Defaults()))
			o.wantRestarts(at, at+3*hour, decision.LagGuard)
			o.check(o.MaxLagSeconds <= rival.MaxLagSeconds/3, "peak lag %.0f s, against the Apache autoscaler's %.0f s", o.MaxLagSeconds, rival.MaxLagSeconds)
		})
	}
}

func TestAStepThatTakesAMinuteIsMetInOneRescale(t *testing.T) {
	load := trace.FromPoints(trace.DefaultStart, from(0, 40_000), from(hour, 40_000), from(hour+minute, 200_000), from(3*hour, 200_000))
	s := newScenario(t, load)
	o, rival := s.run(), s.under(apache.New(apache.Defaults()))
	o.wantRestarts(hour, 3*hour, decision.LagGuard)
	o.check(o.sizeAt(hour+10*minute).TaskManagers <= 15 && o.pointAt(hour+20*minute).LagSeconds < 10, "grew to %v", o.sizeAt(hour+10*minute))
	o.check(o.MaxLagSeconds <= rival.MaxLagSeconds/3, "peak lag %.0f s, against the Apache autoscaler's %.0f s", o.MaxLagSeconds, rival.MaxLagSeconds)
}

func TestAStepTakesTwoRescalesAtMostWhenCapacityIsFarFromLinear(t *testing.T) {
	s := newScenario(t, trace.Step(15_000, 75_000, hour, 3*hour))
	s.Job.Vertices[window].Scaling = 0.75
	o := s.run()
	o.wantRestarts(hour, 3*hour, decision.LagGuard, decision.LagGuard)
	o.wantCaughtUpAt(hour + 20*minute)
}

func TestADaysBacklogIsDrainedAtTheLimit(t *testing.T) {
	s := newScenario(t, trace.Constant(40_000, 5*hour)).policy("taskManagers: {max: 30}")
	s.Options.Backlog = day
	o := s.run()
	o.wantRestarts(0, 5*hour, decision.LagGuard, decision.Underused)
	o.check(o.sizeAt(10*minute).TaskManagers == 30, "drains on %d TaskManagers, not the budget's 30", o.sizeAt(10*minute).TaskManagers)
	o.check(o.sizeAt(5*hour).TaskManagers <= 4, "ends on %d TaskManagers", o.sizeAt(5*hour).TaskManagers)
}

func TestADaysBacklogIsDrainedAsFastAsCatchUpAsks(t *testing.T) {
	s := newScenario(t, trace.Constant(40_000, 9*hour)).policy("defaults: {catchUp: 6h}")
	s.Options.Backlog = day
	o := s.run()
	o.wantRestarts(0, 9*hour, decision.LagGuard, decision.Underused)
	o.check(o.pointAt(4*hour).LagSeconds > 600 && o.pointAt(6*hour+15*minute).LagSeconds < 120,
		"lag is %.0f s after 4 h and %.0f s after 6 h", o.pointAt(4*hour).LagSeconds, o.pointAt(6*hour+15*minute).LagSeconds)
}

func TestAShortSpikeIsRiddenOut(t *testing.T) {
	o := newScenario(t, levels(from(0, 40_000), from(2*hour, 70_000), from(2*hour+minute, 40_000), until(3*hour))).run()
	o.wantRestarts(hour, 3*hour)
}

func TestASteadyJobIsSizedOnceAtMost(t *testing.T) {
	for _, job := range []string{"login-window", "order-join", "click-enrich", "payment-filter"} {
		for _, deployment := range []jobmodel.Deployment{jobmodel.Native, jobmodel.Standalone, jobmodel.Reactive} {
			t.Run(job+" "+string(deployment), func(t *testing.T) {
				s := newScenario(t, trace.Constant(73_000, 8*hour)).job(job)
				s.Job.Deployment = deployment
				o := s.run()
				o.check(o.Rescales <= 1 && o.LateMinutes < 3, "%d rescales and %.1f late minutes", o.Rescales, o.LateMinutes)
			})
		}
	}
}

func TestAQuickDeclineIsFollowedInOneMove(t *testing.T) {
	o := newScenario(t, levels(from(0, 200_000), from(2*hour, 140_000), from(2*hour+5*minute, 100_000), from(2*hour+10*minute, 60_000), until(4*hour))).run()
	o.check(len(o.between(2*hour, 4*hour)) <= 2, "%d rescales", len(o.between(2*hour, 4*hour)))
	o.check(o.sizeAt(3*hour).TaskManagers <= 5, "%d TaskManagers an hour later", o.sizeAt(3*hour).TaskManagers)
}

func TestAVertexThatGetsPartOfItsInputIsSizedForThatPart(t *testing.T) {
	s := newScenario(t, trace.Step(80_000, 400_000, hour, 2*hour))
	s.Job.Vertices[window].Inputs[0].Share = 0.3
	o := s.run()
	o.wantRestarts(hour, 2*hour, decision.LagGuard)
	o.check(o.sizeAt(2*hour).TaskManagers <= 9 && o.pointAt(2*hour).LagSeconds < 10, "ends at %v", o.sizeAt(2*hour))
}

func TestAGoalTighterThanARestartCausesNoChainOfRescales(t *testing.T) {
	for _, job := range []string{"login-window", "order-join"} {
		t.Run(job, func(t *testing.T) {
			o := newScenario(t, levels(from(0, 20_000), from(hour, 60_000), from(3*hour, 20_000), until(6*hour))).job(job).policy("defaults: {maxLag: 20s}").run()
			begun := slices.DeleteFunc(slices.Clone(o.decisions), func(d decision.Decision) bool { return d.Kind != decision.Rescale })
			o.check(len(begun) <= 4, "%d rescales were begun", len(begun))
		})
	}
}

func TestSubtasksThatCompeteForCPUDoNotFlap(t *testing.T) {
	for _, cores := range []float64{1, 2} {
		t.Run(fmt.Sprint(cores, " cores"), func(t *testing.T) {
			s := newScenario(t, levels(from(0, 15_000), from(2*hour, 45_000), from(6*hour, 15_000), until(12*hour)))
			s.Job.TaskManager.CPU = cores
			o := s.run()
			o.check(o.Rescales <= 4 && o.LateMinutes < 10, "%d rescales and %.0f late minutes", o.Rescales, o.LateMinutes)
		})
	}
}
