package scenarios

import (
	"slices"
	"testing"
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/sim/cluster"
	"github.com/flinkscaler/flinkscaler/sim/jobmodel"
	"github.com/flinkscaler/flinkscaler/sim/trace"
)

func TestABusyJobKeepsItsSizeThroughAGapInItsCounters(t *testing.T) {
	for name, spoil := range map[string]func(*metrics.Counters){
		"all zeros":           func(c *metrics.Counters) { *c = metrics.Counters{Subtasks: c.Subtasks, BusyMs: metrics.Some(0.0)} },
		"no records":          func(c *metrics.Counters) { c.RecordsIn, c.RecordsOut = 0, 0 },
		"half of the readers": func(c *metrics.Counters) { c.Subtasks, c.RecordsIn = c.Subtasks/2, c.RecordsIn/2 },
	} {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t, trace.Constant(16_000, 3*hour)).pipeline(reader(20, 20, 1000))
			s.editSource(func(at time.Duration, source *metrics.Vertex) {
				if at >= hour && at < 2*hour {
					spoil(&source.Counters.Value)
				}
			})
			s.run().wantPath("source", 20)
		})
	}
}

func TestAQuietTopicShrinksOnlyWhenShownToBeEmpty(t *testing.T) {
	quiet := func(t *testing.T) *scenario {
		t.Helper()
		// The restart takes the backlog gauge away, and no record brings it back.
		return newScenario(t, trace.Step(6800, 0, hour, 3*hour)).pipeline(reader(8, 8, 1000)).at(hour+2*minute, (*cluster.Cluster).FailJob)
	}
	t.Run("no gauge", func(t *testing.T) {
		o := quiet(t).run()
		o.wantPath("source", 8)
		o.wantSaid(decision.MetricsUnknown, "no backlog")
	})
	t.Run("the brokers tell", func(t *testing.T) {
		s := quiet(t).editSource(func(_ time.Duration, source *metrics.Vertex) {
			source.Source.Pending.Known, source.Source.PendingSubtasks = true, source.Parallelism
		})
		s.run().wantPath("source", 8, 1)
	})
}

func TestABusySourceWithoutABacklogGaugeIsSizedByItsBusyTime(t *testing.T) {
	for name, rate := range map[string]float64{"95% busy": 7620, "overloaded": 11_000} {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t, trace.Constant(rate, 3*hour)).pipeline(reader(120, 8, 1000))
			o := s.editSource(func(_ time.Duration, source *metrics.Vertex) { source.Source = metrics.Source{} }).run()
			path := o.path("source")
			o.check(o.Rescales <= 2 && slices.Min(path[1:]) > 8 && slices.Max(path) <= 20, "ran at %v", path)
			o.wantSaid(decision.LagGuard, "report no backlog")
			o.wantCaughtUp()
		})
	}
}

func TestALongRestoreIsWaitedOut(t *testing.T) {
	s := newScenario(t, trace.Constant(6000, hour)).pipeline(reader(8, 8, 1000)).at(30*minute, (*cluster.Cluster).FailJob)
	s.Job.RestartTime = 4 * minute
	o := s.run()
	o.check(o.actions == 0, "%d writes", o.actions)
	o.wantSaid(decision.JobNotRunning, "not all running")
	o.wantNeverSaid(decision.MetricsUnknown)
}

// The backlog gauge takes in the subtasks one by one, and no arrival rate follows from it meanwhile.
func TestACatchUpThatEndsBeforeTheLoadIsKnownIsNotTakenForWhatAVertexNeeds(t *testing.T) {
	s := newScenario(t, trace.Constant(500, 20*minute)).working(jobmodel.Rebalance, 8).policy("defaults: {scaleDown: {delay: 20s}, rescaleCost: 10s}")
	s.Options.Backlog = 12 * minute
	s.editSource(func(at time.Duration, source *metrics.Vertex) {
		if at < 55*time.Second {
			source.Source.PendingSubtasks = 2 + int(at.Seconds())
		}
	}).run().wantPath("work", 8, 1)
}
