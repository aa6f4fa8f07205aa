package scenarios

import (
	"fmt"
	"testing"
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/sim/cluster"
	"github.com/flinkscaler/flinkscaler/sim/jobmodel"
	"github.com/flinkscaler/flinkscaler/sim/sidecar"
	"github.com/flinkscaler/flinkscaler/sim/trace"
)

func rising() *trace.Trace { return trace.Step(40_000, 160_000, hour, 2*hour) }

func falling() *trace.Trace { return trace.Step(160_000, 40_000, hour, 2*hour) }

func TestJobsThatCannotBeScaledSafelyGetAdviceOnly(t *testing.T) {
	for reason, spoil := range map[decision.Reason]func(*metrics.Snapshot){
		decision.NoCheckpoints:    func(s *metrics.Snapshot) { s.Jobs[0].Setup.CheckpointInterval = metrics.Some(time.Duration(0)) },
		decision.DefaultScheduler: func(s *metrics.Snapshot) { s.Jobs[0].Setup.Scheduler = metrics.SchedulerDefault },
		decision.BatchJob:         func(s *metrics.Snapshot) { s.Jobs[0].Setup.Batch = true },
		decision.FlinkTooOld:      func(s *metrics.Snapshot) { s.Cluster.Version = metrics.Version{Major: 1, Minor: 17} },
		decision.OtherAutoscaler:  func(s *metrics.Snapshot) { s.Jobs[0].Setup.ApacheAutoscaler = true },
		decision.DuplicateName: func(s *metrics.Snapshot) {
			s.Jobs = append(s.Jobs[:1], s.Jobs[0])
			s.Jobs[1].ID = "twin"
		},
	} {
		t.Run(string(reason), func(t *testing.T) {
			s := newScenario(t, rising())
			s.edit = spoil
			o := s.run()
			o.check(o.actions == 0, "%d writes", o.actions)
			o.wantSaid(reason, "")
		})
	}
}

func TestNothingShrinksOnUnknownData(t *testing.T) {
	for name, spoil := range map[string]func(*metrics.Vertex){
		"no counters":      func(v *metrics.Vertex) { v.Counters.Known = false },
		"subtasks missing": func(v *metrics.Vertex) { v.Counters.Value.Subtasks-- },
		"a repeated sample": func(v *metrics.Vertex) {
			v.Counters.Value = metrics.Counters{Subtasks: v.Parallelism, BusyMs: metrics.Some(1.0)}
		},
		"no reads, no backlog gauge": func(v *metrics.Vertex) {
			v.Counters.Value.RecordsIn, v.Counters.Value.RecordsOut, v.Source.Pending = 0, 0, metrics.Maybe[float64]{}
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t, falling())
			s.edit = func(snapshot *metrics.Snapshot) {
				for i := range snapshot.Jobs[0].Vertices {
					if snapshot.At.Sub(s.Trace.Start) >= hour {
						spoil(&snapshot.Jobs[0].Vertices[i])
					}
				}
			}
			o := s.run()
			o.wantRestarts(hour, 2*hour)
			o.wantSaid(decision.MetricsUnknown, "")
		})
	}
}

func TestAJobWithoutABacklogGaugeStillGrows(t *testing.T) {
	s := newScenario(t, rising())
	s.edit = func(snapshot *metrics.Snapshot) {
		for i := range snapshot.Jobs[0].Vertices {
			source := &snapshot.Jobs[0].Vertices[i].Source
			source.Pending.Known, source.EmitLagSeconds.Known = false, false
		}
	}
	o := s.run()
	o.wantSaid(decision.LagGuard, "no backlog")
	o.wantCaughtUpAt(2 * hour)
	o.check(o.sizeAt(2*hour).TaskManagers <= 14, "ends on %d TaskManagers", o.sizeAt(2*hour).TaskManagers)
}

func TestFailingCheckpoints(t *testing.T) {
	failAt := func(s *scenario, when time.Duration) *outcome {
		return s.at(when, func(c *cluster.Cluster) { c.FailCheckpoints(true) }).run()
	}
	t.Run("stop a shrink", func(t *testing.T) {
		o := failAt(newScenario(t, falling()), hour)
		o.wantRestarts(hour, 2*hour)
		o.wantSaid(decision.CheckpointStale, "otherwise it would shrink")
	})
	t.Run("let an overloaded job grow from a young checkpoint", func(t *testing.T) {
		failAt(newScenario(t, rising()), hour-2*minute).wantRestarts(hour, 2*hour, decision.LagGuard)
	})
	t.Run("stop it once that is older than maxReplay", func(t *testing.T) {
		o := failAt(newScenario(t, rising()), hour-15*minute)
		o.wantRestarts(hour, 2*hour)
		o.wantSaid(decision.CheckpointStale, "maxReplay")
	})
}

func TestNoRescaleDuringASavepoint(t *testing.T) {
	s := newScenario(t, rising())
	s.edit = func(snapshot *metrics.Snapshot) {
		since := snapshot.At.Sub(s.Trace.Start)
		snapshot.Jobs[0].Checkpoints.Value.SavepointInProgress = since >= hour && since < hour+5*minute
	}
	o := s.run()
	o.wantRestarts(hour, hour+5*minute)
	o.wantRestarts(hour+5*minute, hour+8*minute, decision.LagGuard)
}

func TestNoTaskManagerIsTakenFromAJobThatCouldNotRestart(t *testing.T) {
	s := newScenario(t, falling())
	s.Job.Deployment = jobmodel.Reactive
	s.edit = func(snapshot *metrics.Snapshot) { snapshot.Jobs[0].Setup.Restart = metrics.RestartLimited }
	o := s.run()
	o.wantRestarts(0, 2*hour)
	o.wantSaid(decision.CannotRestart, "restart-strategy")
}

func TestSomeoneElsesSizeIsLeftForHalfAnHour(t *testing.T) {
	edit := func(upper ...int) func(*cluster.Cluster) {
		return func(c *cluster.Cluster) {
			if err := c.EditBounds(upper); err != nil {
				t.Error(err)
			}
		}
	}
	t.Run("too large", func(t *testing.T) {
		o := newScenario(t, trace.Constant(40_000, 2*hour)).at(hour, edit(12, 40)).run()
		o.wantRestarts(hour+5*minute, hour+30*minute)
		o.wantRestarts(hour+30*minute, 2*hour, decision.Underused)
		o.wantSaid(decision.OutsideChange, "")
	})
	t.Run("unless lag passes its goal", func(t *testing.T) {
		o := newScenario(t, trace.Constant(40_000, 2*hour)).at(hour, edit(2, 2)).run()
		o.wantCaughtUpAt(hour + 25*minute)
	})
}

func TestLargeStateShrinksByHalfAtMost(t *testing.T) {
	s := newScenario(t, trace.Step(200_000, 10_000, hour, 14*hour))
	s.Options.StateBytes = 50 << 30
	o := s.run()
	for i, change := range o.Changes[1:] {
		o.check(2*change.TaskManagers >= o.Changes[i].TaskManagers, "shrank from %d to %d TaskManagers", o.Changes[i].TaskManagers, change.TaskManagers)
	}
	o.check(o.sizeAt(14*hour).TaskManagers <= 2, "ends on %d TaskManagers", o.sizeAt(14*hour).TaskManagers)
}

func TestGrowthOnNativeFlink1HasACheckpointBeforeTaskManagersCanArrive(t *testing.T) {
	for _, minor := range []int{18, 20} {
		t.Run(fmt.Sprint(minor), func(t *testing.T) {
			s := newScenario(t, trace.Step(20_000, 80_000, hour, 2*hour)).job("payment-filter")
			s.Job.Flink.Minor, s.Job.Vertices[0].Parallelism = minor, 4
			first := map[decision.ActionKind]time.Time{}
			controller := sidecar.New(s.Policy)
			controller.Observe = func(snapshot *metrics.Snapshot, tick decision.Outcome) {
				for _, action := range tick.Actions {
					if first[action.Kind].IsZero() {
						first[action.Kind] = snapshot.At
					}
				}
			}
			s.under(controller)
			// 1.18 restarts on the bounds alone, so there the checkpoint must come first.
			latest := map[int]time.Duration{18: -time.Millisecond, 20: 2 * time.Second}[minor]
			if checkpoint := first[decision.TriggerCheckpoint]; checkpoint.IsZero() || checkpoint.Sub(first[decision.SetBounds]) > latest {
				t.Errorf("first writes: %v", first)
			}
		})
	}
}
