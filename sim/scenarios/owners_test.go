package scenarios

import (
	"testing"
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/sim/cluster"
	"github.com/flinkscaler/flinkscaler/sim/jobmodel"
	"github.com/flinkscaler/flinkscaler/sim/sidecar"
	"github.com/flinkscaler/flinkscaler/sim/trace"
)

func byHand(t *testing.T, upper ...int) func(*cluster.Cluster) {
	return func(c *cluster.Cluster) {
		if err := c.EditBounds(upper); err != nil {
			t.Error(err)
		}
	}
}

func TestAJobThatIsResetToItsSubmittedSizeGetsItsOwnBackInOneRescale(t *testing.T) {
	for name, reset := range map[string]func(*cluster.Cluster){
		"by a redeploy":       func(c *cluster.Cluster) { c.RestartJobManager([]int{4}) },
		"by an edit in Flink": byHand(t, 4),
	} {
		t.Run(name, func(t *testing.T) {
			o := newScenario(t, trace.Constant(12_000, 2*hour)).pipeline(reader(48, 4, 1000)).at(hour, reset).run()
			o.wantPath("source", 4, 16, 4, 16)
			o.check(o.sizeAt(hour+5*minute).TaskManagers == 16, "five minutes later it runs at %v", o.sizeAt(hour+5*minute))
		})
	}
}

func TestASizeSetByHandStaysForAsLongAsThePolicySays(t *testing.T) {
	for name, setting := range map[string]string{"pinned": "parallelism: {pin: 20}", "advised on": "mode: advise", "off": "mode: 'off'"} {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t, trace.Constant(6500, 4*hour)).pipeline(reader(40, 8, 1000)).at(20*minute, byHand(t, 20))
			o := s.editPolicy(45*minute, "defaults: {"+setting+"}").editPolicy(3*hour, "").run()
			o.wantPath("source", 8, 20, 8)
			o.wantRestarts(3*hour, 3*hour+20*minute, decision.Underused)
		})
	}
}

func TestAFreezeHoldsInItsOwnDirectionOnly(t *testing.T) {
	// From 10:00 the job runs too hot, but keeps up.
	for block, want := range map[string]time.Duration{"down": 10 * hour, "all": 11 * hour} {
		t.Run(block, func(t *testing.T) {
			s := newScenario(t, trace.Step(3400, 3900, 10*hour, 12*hour)).pipeline(reader(24, 4, 1000))
			o := s.policy(`defaults: {freezes: [{cron: "0 9 * * *", duration: 2h, block: ` + block + `}]}`).run()
			o.wantRestarts(0, want)
			o.wantRestarts(want, want+35*minute, decision.Overloaded)
		})
	}
}

func TestNothingShrinksOnTheFewMinutesSeenSinceAStart(t *testing.T) {
	// The sidecar starts just as the load dips for eight minutes, with its memory or without.
	dip := levels(from(0, 14_000), from(hour, 2000), from(hour+8*minute, 14_000), until(2*hour))
	for name, start := range map[string]func(*sidecar.Controller){
		"with its state": (*sidecar.Controller).Restart,
		"without":        func(c *sidecar.Controller) { *c = *sidecar.New(c.Policy) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t, dip).pipeline(reader(48, 16, 1000))
			s.beforeTick = func(at time.Duration, controller *sidecar.Controller) {
				if at == hour+10*time.Second {
					start(controller)
				}
			}
			s.run().wantPath("source", 16)
		})
	}
}

func TestFiguresAndTheTrueReasonAreThereSoonAfterARescale(t *testing.T) {
	s := newScenario(t, levels(from(0, 3400), from(21*minute, 16_000), from(30*minute, 8000), until(90*minute))).working(jobmodel.Rebalance, 4)
	s.Job.RestartTime = 10 * time.Second
	controller := sidecar.New(s.Policy)
	var backlogAt time.Time
	controller.Observe = func(snapshot *metrics.Snapshot, _ decision.Outcome) {
		job, status, at := &snapshot.Jobs[0], controller.Core().Status()[0], snapshot.At.Sub(s.Trace.Start)
		said := status.Latest
		if said.Reason == "" || said.Message == "" || status.Size.Slots == 0 {
			t.Fatalf("at %s: %+v", at, status)
		}
		if job.State != metrics.JobRunning || job.Now.Sub(job.RunningSince) < time.Minute {
			backlogAt = snapshot.At
			return
		}
		if status.ArrivalRate == nil || status.Capacity == nil || status.LagSeconds == nil || status.Vertices[1].Busy == nil {
			t.Fatalf("at %s figures are missing: %+v", at, status)
		}
		if *status.Vertices[1].Busiest > 0.9 {
			backlogAt = snapshot.At
		}
		if said.Reason == decision.CatchingUp && snapshot.At.Sub(backlogAt) > 90*time.Second {
			t.Fatalf("at %s, %s after it had caught up: %s", at, snapshot.At.Sub(backlogAt), said.Message)
		}
	}
	if result := s.under(controller); result.Rescales < 2 {
		t.Errorf("only %d rescales", result.Rescales)
	}
}
