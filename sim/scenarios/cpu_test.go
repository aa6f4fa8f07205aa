package scenarios

import (
	"fmt"
	"testing"
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/sim/jobmodel"
	"github.com/flinkscaler/flinkscaler/sim/trace"
)

func TestAShrinkLeavesSubtasksTheCoresThatTheyNeed(t *testing.T) {
	// By their busy time of 20%, four of the 16 subtasks would do.
	for coresWhenBusy, want := range map[float64][]int{0.2: {16, 4}, 0.5: {16, 8}, 0.9: {16}} {
		t.Run(fmt.Sprint(coresWhenBusy), func(t *testing.T) {
			s := newScenario(t, trace.Constant(3200, 3*hour)).pipeline(reader(48, 16, 1000)).on(4, 1)
			s.Job.Vertices[0].CPU = coresWhenBusy
			o := s.run()
			o.wantPath("source", want...)
			o.check(o.LateMinutes == 0, "%.0f late minutes", o.LateMinutes)
		})
	}
}

func TestALightCPULoadStillBoundsADeepShrink(t *testing.T) {
	// At 5% busy it uses 18% of the CPU.
	s := newScenario(t, trace.Constant(2400, 2*hour)).pipeline(reader(48, 48, 1000)).on(4, 1)
	s.Job.Vertices[0].CPU = 0.9
	s.run().wantPath("source", 48, 12)
}

func TestTaskManagersWithFewerCoresThanSlotsAreNoOutsideLimit(t *testing.T) {
	for _, job := range []string{"login-window", "order-join", "click-enrich", "payment-filter"} {
		for _, c := range []struct {
			deployment jobmodel.Deployment
			slots      int
			cores      float64
		}{{jobmodel.Standalone, 8, 2}, {jobmodel.Standalone, 4, 1}, {jobmodel.Native, 8, 2}, {jobmodel.Reactive, 4, 2}} {
			t.Run(fmt.Sprint(job, c), func(t *testing.T) {
				s := newScenario(t, levels(from(0, 10_000), from(hour, 30_000), from(3*hour, 10_000), until(5*hour))).job(job).on(c.slots, c.cores)
				s.Job.Deployment = c.deployment
				o := s.run()
				o.wantNeverSaid(decision.UndoNoGain)
				o.wantRestarts(2*hour, 3*hour)
				o.check(o.Rescales <= 7 && o.LateMinutes < 20, "%d rescales and %.0f late minutes", o.Rescales, o.LateMinutes)
				o.wantCaughtUp()
			})
		}
	}
}

func TestASizeThatRanTooHotAfterAShrinkIsNotTakenAgain(t *testing.T) {
	// On one TaskManager the job needs all but 3% of the CPU, which shows only once it is there.
	s := newScenario(t, trace.Constant(3880, 5*hour)).pipeline(reader(48, 16, 2000)).on(4, 1.8)
	s.Job.Vertices[0].CPU = 0.9
	s.edit = func(snapshot *metrics.Snapshot) {
		if cpu := &snapshot.Cluster.Load.CPU; cpu.Value < 0.9 {
			cpu.Value /= 2
		}
	}
	o := s.run()
	o.check(o.Rescales <= 3, "ran at %v", o.path("source"))
}

func TestAJobThatWaitsForIOGrowsAtALowCPULoad(t *testing.T) {
	s := newScenario(t, trace.Step(3000, 6000, 20*minute, hour)).pipeline(reader(24, 4, 1000)).on(1, 1)
	s.Job.Vertices[0].CPU = 0.3
	o := s.run()
	o.wantPath("source", 4, 8)
	o.wantCaughtUp()
}

func TestAFullCPUAloneIsNoReasonToGrow(t *testing.T) {
	s := newScenario(t, trace.Wave(1500, 3000, 2*hour, 6*hour)).pipeline(reader(24, 4, 1000))
	s.edit = func(snapshot *metrics.Snapshot) { snapshot.Cluster.Load.CPU = metrics.Some(1.0) }
	s.run().wantPath("source", 4)
}

func TestASourceWithASubtaskForEachPartitionGetsNoMoreTaskManagers(t *testing.T) {
	for _, deployment := range []jobmodel.Deployment{jobmodel.Native, jobmodel.Standalone, jobmodel.Reactive} {
		t.Run(string(deployment), func(t *testing.T) {
			s := newScenario(t, trace.Constant(6000, hour)).pipeline(reader(4, 4, 1000)).on(1, 1)
			s.Job.Deployment, s.Job.Vertices[0].CPU = deployment, 0.85
			o := s.run()
			o.check(o.actions == 0, "%d writes", o.actions)
			o.wantSaid(decision.PartitionLimit, "only 4 partitions")
		})
	}
}

func TestAJobShortOfCPUIsNotGrownWhileItsBacklogDrains(t *testing.T) {
	// Its two sources catch up one after the other, and the measured rate dips and recovers in between.
	s := newScenario(t, trace.Constant(20_000, 2*hour)).job("order-join").on(8, 2)
	s.Job.Deployment = jobmodel.Standalone
	o := s.run()
	o.wantRestarts(10*minute, 2*hour, decision.Underused)
	o.wantCaughtUp()
}

func TestAFirstStepThatAddsNoCoresIsNotUndone(t *testing.T) {
	s := newScenario(t, trace.Step(1700, 4000, 20*minute, hour)).pipeline(reader(24, 2, 1000)).on(8, 1.8)
	s.Job.Vertices[0].CPU = 0.9
	s.edit = func(snapshot *metrics.Snapshot) {
		// The CPU load is not reported until then.
		snapshot.Cluster.Load.CPU.Known = snapshot.Jobs[0].Restarts.Value > 0
	}
	o := s.run()
	o.wantNeverSaid(decision.UndoNoGain)
	o.check(o.sizeAt(hour).TaskManagers == 3, "ran at %v", o.path("source"))
	o.wantCaughtUp()
}

func TestTheJVMsOwnCPULoadDoesNotCutAShrinkShort(t *testing.T) {
	for name, load := range map[string]func(up time.Duration) float64{
		"warming up": func(up time.Duration) float64 { return max(0.45-up.Minutes()/10, 0.02) },
		"in spikes":  func(up time.Duration) float64 { return []float64{0.02, 0.28, 0.28}[int(up.Seconds())/10%3] },
	} {
		for _, delay := range []string{"30s", "10m"} {
			t.Run(name+", "+delay, func(t *testing.T) {
				s := newScenario(t, trace.Constant(1500, hour)).working(jobmodel.Rebalance, 16).on(2, 2).policy("defaults: {scaleDown: {delay: " + delay + "}}")
				s.edit = func(snapshot *metrics.Snapshot) {
					job := &snapshot.Jobs[0]
					snapshot.Cluster.Load.CPU = metrics.Some(load(job.Now.Sub(job.RunningSince)))
				}
				s.run().wantPath("work", 16, 2)
			})
		}
	}
}
