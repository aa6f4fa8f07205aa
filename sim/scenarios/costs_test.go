package scenarios

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/policies"
	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/sim/cluster"
	"github.com/flinkscaler/flinkscaler/sim/jobmodel"
	"github.com/flinkscaler/flinkscaler/sim/sidecar"
	"github.com/flinkscaler/flinkscaler/sim/trace"
)

// restartsOnBounds reports whether Flink restarts the job when it is asked for TaskManagers, before any has come.
func (s *scenario) restartsOnBounds() bool {
	return s.Job.Deployment == jobmodel.Native && !s.Job.Flink.AtLeast(1, 19)
}

func TestTaskManagersComeFirstAndThenTheParallelism(t *testing.T) {
	s := newScenario(t, trace.Step(3000, 6000, 20*minute, hour)).pipeline(reader(24, 4, 1000)).on(2, 2)
	s.Job.Deployment = jobmodel.Standalone
	var writes []string
	controller := sidecar.New(s.Policy)
	controller.Observe = func(snapshot *metrics.Snapshot, tick decision.Outcome) {
		for _, action := range tick.Actions {
			switch registered := len(snapshot.Cluster.TaskManagers); action.Kind {
			case decision.SetReplicas:
				writes = append(writes, fmt.Sprintf("%d TaskManagers, with %d there", action.Replicas, registered))
			case decision.SetBounds:
				writes = append(writes, fmt.Sprintf("parallelism %d, with %d there", action.Bounds[0].Parallelism, registered))
			case decision.TriggerCheckpoint:
			}
		}
	}
	result := s.under(controller)
	if want := []string{"4 TaskManagers, with 2 there", "parallelism 8, with 4 there"}; !slices.Equal(writes, want) || result.Rescales != 1 {
		t.Errorf("%d rescales by %q, want one by %q", result.Rescales, writes, want)
	}
}

func TestTaskManagersThatAreSlowToStartAreAwaitedWhileTheJobRuns(t *testing.T) {
	for _, start := range []time.Duration{5 * minute, 8 * minute, 20 * minute} {
		t.Run(start.String(), func(t *testing.T) {
			onEveryCluster(t, everyDeployment, trace.Step(3000, 6000, 20*minute, 2*hour), func(s *scenario) {
				s.pipeline(reader(24, 4, 1000)).Job.TaskManager.StartTime = start
				o := s.run()
				o.check(o.sizeAt(25*minute+start).TaskManagers == 8, "ran at %v", o.path("source"))
				o.check(o.Rescales == 1 || s.restartsOnBounds(), "%d rescales", o.Rescales)
				// Reading on at two thirds of the load, it falls behind by a third of the wait.
				o.check(o.MaxLagSeconds < start.Seconds()/3+150, "peak lag %.0f s", o.MaxLagSeconds)
				o.wantCaughtUp()
			})
		})
	}
}

func TestAJobThatGetsOnlySomeOfItsSlotsRunsOnThose(t *testing.T) {
	onEveryCluster(t, everyDeployment, trace.Step(6000, 13_000, 20*minute, 2*hour), func(s *scenario) {
		// The cluster has room for 12 slots, and the policy does not say so.
		s.working(jobmodel.Rebalance, 8).on(4, 4).policy("taskManagers: {max: 4}")
		hopeful := s.Policy
		s.policy("taskManagers: {max: 3}").beforeTick = func(_ time.Duration, controller *sidecar.Controller) { controller.Policy = hopeful }
		o := s.run()
		o.check(slices.Equal(slices.Compact(o.path("work")), []int{8, 12}), "ran at %v", o.path("work"))
		o.check(o.Failures == 0 && (o.Rescales == 1 || s.restartsOnBounds()), "%d failures and %d rescales", o.Failures, o.Rescales)
		o.wantSaid(decision.SlotsMissing, "did not start (4 slots short)")
	})
}

// editPolicy puts another policy in force from a time on.
func (s *scenario) editPolicy(at time.Duration, text string) *scenario {
	s.t.Helper()
	first, earlier := s.Policy, s.beforeTick
	var edited *policies.Policy
	edited, s.Policy = s.policy(text).Policy, first
	s.beforeTick = func(now time.Duration, controller *sidecar.Controller) {
		if now >= at {
			controller.Policy = edited
		} else if earlier != nil {
			earlier(now, controller)
		}
	}
	return s
}

func TestARescaleLateInALongCheckpointIntervalReplaysLittle(t *testing.T) {
	check := func(s *scenario, readRate float64) {
		s.Job.Checkpoint.Interval = 10 * minute
		var replayed float64
		o := s.at(50*minute, func(c *cluster.Cluster) { replayed = c.Ledger(0).Replayed }).run()
		o.check(len(o.between(27*minute, 30*minute)) > 0, "no rescale just before the periodic checkpoint")
		o.check(replayed < 90*readRate, "%.0f s of records were read again", replayed/readRate)
	}
	t.Run("a shrink", func(t *testing.T) {
		onEveryCluster(t, everyDeployment, trace.Constant(3000, hour), func(s *scenario) {
			s.working(jobmodel.Rebalance, 8).policy("defaults: {mode: advise}").editPolicy(29*minute, "")
			check(s, 3000)
		})
	})
	t.Run("an urgent growth, whose checkpoint queues behind the backlog", func(t *testing.T) {
		onEveryCluster(t, everyDeployment, trace.Step(3400, 12_000, 26*minute, hour), func(s *scenario) {
			s.working(jobmodel.Rebalance, 4).Options.NetworkBuffer = metrics.Some(30_000.0)
			check(s, 4000)
		})
	})
}

func TestTheRoomToCatchUpFollowsTheMeasuredRestart(t *testing.T) {
	// The first rise shows what a restart takes. The second takes 45 subtasks at maxUtilization, before any backlog.
	for restart, want := range map[time.Duration][2]int{20 * time.Second: {45, 47}, 5 * minute: {54, 60}} {
		t.Run(restart.String(), func(t *testing.T) {
			s := newScenario(t, levels(from(0, 8000), from(20*minute, 15_000), from(2*hour, 40_000), until(150*minute))).working(jobmodel.Rebalance, 10)
			s.Job.RestartTime = restart
			o := s.run()
			o.wantRestarts(2*hour, 2*hour+15*minute, decision.LagGuard)
			got := o.sizeAt(2*hour + 15*minute).TaskManagers
			o.check(got >= want[0] && got <= want[1], "ran at %v", o.path("work"))
		})
	}
}

func TestAShrinkFollowsSoonOnceASmallPeakHasLeftTheDelay(t *testing.T) {
	for offset := time.Duration(0); offset < 5*minute; offset += minute {
		t.Run(offset.String(), func(t *testing.T) {
			// Ten subtasks carry the load, and the peak needs twelve.
			fall := 30*minute + offset
			s := newScenario(t, levels(from(0, 17_000), from(fall-90*time.Second, 10_500), from(fall, 8800), until(hour))).working(jobmodel.Rebalance, 20)
			o := s.policy("defaults: {scaleDown: {delay: 1m}, rescaleCost: 1m}").run()
			o.check(o.sizeAt(fall+6*minute).TaskManagers <= 12, "ran at %v", o.Changes)
		})
	}
}
