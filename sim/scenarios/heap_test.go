package scenarios

import (
	"testing"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/sim/cluster"
)

// halved is a job on 8 TaskManagers whose load falls after an hour to what 4 would carry, and comes back two hours later.
func halved(t *testing.T) *scenario {
	t.Helper()
	s := newScenario(t, levels(from(0, 7000), from(hour, 3400), from(3*hour, 7000), until(4*hour))).pipeline(reader(840, 8, 1000))
	s.Options.StateBytes = 500 << 20
	return s
}

func TestAShrinkLeavesTheStateRoomOnTheHeap(t *testing.T) {
	for _, delay := range []string{"10m", "1m"} {
		t.Run("scaleDown.delay "+delay, func(t *testing.T) {
			s := halved(t).policy("defaults: {scaleDown: {delay: " + delay + "}}")
			s.edit = func(snapshot *metrics.Snapshot) {
				if vertices := snapshot.Jobs[0].Vertices; len(vertices) > 0 {
					heap := 0.55 * 8 / float64(vertices[0].Parallelism)
					snapshot.Cluster.Load.Heap, snapshot.Cluster.Load.GC = metrics.Some(min(heap, 1)), metrics.Some(0.0)
					if snapshot.At.Sub(s.Trace.Start) > 170*minute {
						// Memory pressure stops a shrink, but never growth.
						snapshot.Cluster.Load.GC.Value = 0.3
					}
				}
			}
			o := s.run()
			o.wantRestarts(0, 3*hour, decision.Underused)
			o.check(o.sizeAt(3*hour).TaskManagers == 6, "ran at %v", o.path("source"))
			o.wantSaid(decision.MemoryLimit, "would not fit the heap")
			o.wantCaughtUp()
		})
	}
}

func TestAShrinkAfterWhichTheJobKeepsFailingIsUndone(t *testing.T) {
	s := halved(t)
	for at := hour; at < 2*hour; at += 2 * minute {
		s.at(at, func(c *cluster.Cluster) {
			if c.Parallelism()[0] < 6 {
				c.FailJob()
			}
		})
	}
	o := s.run()
	o.wantRestarts(hour, 2*hour, decision.Underused, decision.UndoFailing)
	o.check(o.sizeAt(2*hour).TaskManagers == 8 && o.sizeAt(3*hour).TaskManagers >= 6, "ran at %v", o.path("source"))
	o.wantCaughtUp()
}
