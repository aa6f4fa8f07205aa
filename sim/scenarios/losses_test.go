package scenarios

import (
	"fmt"
	"maps"
	"testing"
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/sim/cluster"
	"github.com/flinkscaler/flinkscaler/sim/jobmodel"
	"github.com/flinkscaler/flinkscaler/sim/trace"
)

func (s *scenario) losesTaskManagers(count int, first, apart time.Duration) *scenario {
	for n := range count {
		s.at(first+time.Duration(n)*apart, func(c *cluster.Cluster) { c.LoseTaskManager(0) })
	}
	return s
}

func TestLostTaskManagersAreBlamedOnAGrowthOnlyIfTheyKeepDying(t *testing.T) {
	for _, deployment := range []jobmodel.Deployment{jobmodel.Native, jobmodel.Standalone, jobmodel.Reactive} {
		for losses, wantUndo := range map[int]bool{1: false, 3: false, 5: true} {
			t.Run(fmt.Sprint(deployment, " ", losses), func(t *testing.T) {
				s := newScenario(t, trace.Step(40_000, 120_000, hour, 90*minute)).losesTaskManagers(losses, hour+6*minute, 100*time.Second)
				s.Job.Deployment = deployment
				o := s.run()
				o.check(o.said(decision.UndoFailing, "") == wantUndo, "want an undo: %t", wantUndo)
			})
		}
	}
}

func TestLostTaskManagersAreBlamedOnAShrinkFromTheSecond(t *testing.T) {
	for losses, wantUndo := range map[int]bool{1: false, 2: true} {
		t.Run(fmt.Sprint(losses), func(t *testing.T) {
			load := levels(from(0, 120_000), from(hour, 40_000), until(3*hour))
			s := newScenario(t, load)
			s.Job.Deployment = jobmodel.Standalone
			shrunk := s.run().between(hour, 3*hour)[0].At.Sub(load.Start)
			o := s.losesTaskManagers(losses, shrunk+3*minute, 4*minute).run()
			o.check(o.said(decision.UndoFailing, "") == wantUndo, "want an undo: %t", wantUndo)
		})
	}
}

func TestARescaleCutShortByAFailoverIsSaidToEndAndTriedAgain(t *testing.T) {
	s := newScenario(t, trace.Step(40_000, 120_000, hour, 90*minute)).at(hour+45*time.Second, func(c *cluster.Cluster) { c.RestartJobManager(nil) })
	s.Job.Deployment = jobmodel.Standalone
	o := s.run()
	o.wantSaid(decision.RescaleAbandoned, "JobManager restarted")
	o.wantCaughtUpAt(89 * minute)
}

func TestARescaleThatAFailoverCompletesIsNotSaidToBeAbandoned(t *testing.T) {
	s := newScenario(t, trace.Step(40_000, 120_000, hour, 70*minute))
	s.Job.Deployment = jobmodel.Standalone
	grown := s.run().between(hour, 70*minute)[0]
	// The sidecar sees nothing from just before the restart until the new JobManager is starting the job.
	failsAt := grown.At.Sub(s.Trace.Start) - time.Second
	s.edit = func(snapshot *metrics.Snapshot) {
		if since := snapshot.At.Sub(s.Trace.Start) - failsAt; since >= 0 && since < 20*time.Second {
			snapshot.Jobs[0] = metrics.Job{ID: snapshot.Jobs[0].ID, Name: snapshot.Jobs[0].Name, Unreadable: "no leader"}
		} else if since >= 0 && since < 40*time.Second {
			snapshot.Jobs[0].State, snapshot.Jobs[0].Vertices = metrics.JobStarting, nil
		}
	}
	s.at(failsAt, func(c *cluster.Cluster) { c.RestartJobManager(nil) }).run().wantSaid(decision.Rescaled, "came back at its new size")
}

func TestTheReplacementOfALostTaskManagerIsNotTakenForSpare(t *testing.T) {
	s := newScenario(t, trace.Step(40_000, 120_000, hour, 72*minute)).policy("defaults: {maxLag: 10m}")
	s.Job.Deployment = jobmodel.Standalone
	grown := s.run().between(hour, 72*minute)[0]
	o := s.losesTaskManagers(1, grown.At.Sub(s.Trace.Start)+minute, 0).run()
	last := o.sizeAt(72 * minute)
	o.check(maps.Equal(last.Parallelism, grown.Parallelism), "grew to %v, and ends at %v", grown.Parallelism, last.Parallelism)
}

func TestFailuresWhileTaskManagersAreAwaitedAreNotBlamedOnTheNewSize(t *testing.T) {
	for _, deployment := range []jobmodel.Deployment{jobmodel.Native, jobmodel.Standalone, jobmodel.Reactive} {
		t.Run(string(deployment), func(t *testing.T) {
			s := newScenario(t, trace.Step(3400, 6000, hour, 2*hour)).pipeline(reader(24, 4, 1000))
			s.Job.Deployment, s.Job.TaskManager.StartTime = deployment, 20*minute
			for at := hour + 4*minute; at < hour+18*minute; at += 3 * minute {
				s.at(at, (*cluster.Cluster).FailJob)
			}
			o := s.run()
			o.wantNeverSaid(decision.UndoFailing)
			o.wantCaughtUp()
		})
	}
}

func TestALostTaskManagerDoesNotHideACrashLoop(t *testing.T) {
	for _, deployment := range []jobmodel.Deployment{jobmodel.Native, jobmodel.Standalone, jobmodel.Reactive} {
		t.Run(string(deployment), func(t *testing.T) {
			s := newScenario(t, trace.Step(3400, 6000, hour, 75*minute)).pipeline(reader(24, 4, 1000)).losesTaskManagers(1, hour+3*minute, 0)
			s.Job.Deployment = deployment
			s.at(0, func(c *cluster.Cluster) { c.CrashAbove(0, 4) }).run().wantSaid(decision.UndoFailing, "keeps failing")
		})
	}
}
