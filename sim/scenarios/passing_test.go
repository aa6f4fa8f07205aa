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

func TestAFullCPUWhileAJobWarmsUpIsNotItsLimit(t *testing.T) {
	const warm = hour + 90*time.Second
	s := newScenario(t, trace.Constant(3000, 2*hour)).pipeline(reader(48, 4, 1000)).on(1, 1)
	s.at(hour, (*cluster.Cluster).FailJob).at(hour, func(c *cluster.Cluster) { c.SetCapacity(0, 300) })
	s.at(warm, func(c *cluster.Cluster) { c.SetCapacity(0, 1000) })
	s.edit = func(snapshot *metrics.Snapshot) {
		if at := snapshot.At.Sub(s.Trace.Start); at > hour && at < warm {
			snapshot.Cluster.Load.CPU = metrics.Some(1.0)
		}
	}
	o := s.run()
	o.check(o.sizeAt(2*hour).TaskManagers == 4, "ran at %v", o.path("source"))
}

func TestAJobTrimmedToAnOutsideLimitGrowsAgainWhenThatLifts(t *testing.T) {
	s := newScenario(t, trace.Constant(20_000, 4*hour)).
		pipeline(reader(4, 4, 100_000), stage("work", jobmodel.Rebalance, 96, 250), stage("sink", jobmodel.Rebalance, 4, 6000))
	s.at(hour, func(c *cluster.Cluster) { c.SetLimit(2, 10_000) })
	// It lifts by degrees, so that what waits in the buffers does not give it away.
	s.at(2*hour, func(c *cluster.Cluster) { c.SetLimit(2, 11_400) }).at(2*hour+15*minute, func(c *cluster.Cluster) { c.SetLimit(2, 0) })
	o := s.run()
	o.wantSaid(decision.Underused, "the other slots add nothing")
	o.wantRestarts(2*hour, 2*hour+20*minute, decision.LagGuard)
	o.wantCaughtUp()
}

func TestABranchThatKeepsUpIsNotTrimmedToOneThatCannot(t *testing.T) {
	s := newScenario(t, trace.Constant(20_000, 2*hour)).pipeline(reader(4, 4, 100_000), stage("work", jobmodel.Rebalance, 16, 1000))
	stuck := reader(2, 2, 3000)
	stuck.Name, stuck.Share, s.Job.Vertices[0].Share = "stuck", 0.5, 0.5
	s.Job.Vertices = append(s.Job.Vertices, stuck)
	o := s.run()
	o.wantPath("work", 16)
	o.wantSaid(decision.PartitionLimit, `"stuck"`)
}

func TestAShortClimbIsNotTakenToLastUntilSlowTaskManagersArrive(t *testing.T) {
	// The first rise shows how long TaskManagers take.
	load := trace.FromPoints(trace.DefaultStart,
		from(0, 3400), from(30*minute, 3400), from(30*minute, 4400), from(4*hour, 4400), from(4*hour+3*minute, 12_000), from(5*hour, 12_000))
	s := newScenario(t, load).working(jobmodel.Rebalance, 4)
	s.Job.TaskManager.StartTime = 20 * minute
	o := s.run()
	o.check(slices.Max(o.path("work")) <= 60, "ran at %v", o.path("work"))
	o.wantCaughtUp()
}
