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

var releases = []metrics.Version{{Major: 1, Minor: 18}, {Major: 1, Minor: 20}, {Major: 2, Minor: 2}}

// onEveryCluster runs a test on each release in each of the deployments.
func onEveryCluster(t *testing.T, deployments []jobmodel.Deployment, load *trace.Trace, test func(*scenario)) {
	t.Helper()
	for _, flink := range releases {
		for _, deployment := range deployments {
			t.Run(flink.String()+" "+string(deployment), func(t *testing.T) {
				s := newScenario(t, load)
				s.Job.Flink, s.Job.Deployment = flink, deployment
				test(s)
			})
		}
	}
}

var everyDeployment = []jobmodel.Deployment{jobmodel.Native, jobmodel.Standalone, jobmodel.Reactive}

func TestADeclineOverHalfAnHourIsNotFollowedStepByStep(t *testing.T) {
	steps := levels(from(0, 88_000), from(2*hour, 62_000), from(2*hour+15*minute, 44_000), from(2*hour+31*minute, 26_000), until(5*hour))
	for name, c := range map[string]struct {
		load   *trace.Trace
		delay  string
		shrink int
	}{
		"an even one":                      {trace.FromPoints(trace.DefaultStart, from(0, 88_000), from(2*hour, 88_000), from(2*hour+31*minute, 26_000), from(5*hour, 26_000)), "10m", 1},
		"steps within scaleDown.delay":     {steps, "20m", 1},
		"steps that outlast it look final": {steps, "10m", 2},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t, c.load).pipeline(reader(4, 4, 100_000), stage("work", jobmodel.Rebalance, 100, 1000))
			o := s.policy("taskManagers: {max: 200}\ndefaults: {scaleDown: {delay: " + c.delay + "}}").run()
			o.check(o.Rescales == c.shrink && o.sizeAt(3*hour).TaskManagers <= 35, "ran at %v", o.path("work"))
		})
	}
}

func TestTaskManagersThatArriveOneByOne(t *testing.T) {
	onEveryCluster(t, everyDeployment, trace.Step(3400, 6000, hour, 2*hour), func(s *scenario) {
		s.pipeline(reader(8, 4, 1000)).at(0, func(c *cluster.Cluster) { c.StaggerTaskManagers(40 * time.Second) })
		s.Job.RestartTime = 5 * time.Second
		o := s.run()
		if s.Job.Deployment == jobmodel.Standalone {
			o.wantPath("source", 4, 8)
		}
		// Elsewhere Flink restarts as they come. That is no crash loop, and no reason for another decision.
		o.check(slices.IsSorted(o.path("source")) && o.sizeAt(2*hour).TaskManagers == 8, "ran at %v", o.path("source"))
		o.check(o.begun() == 1, "%d rescales were begun", o.begun())
		o.wantCaughtUp()
	})
}

func TestAShrinkLosesNoTaskManagerUnawaresAndItsCatchUpIsNoLoad(t *testing.T) {
	onEveryCluster(t, everyDeployment, trace.Step(20_000, 10_000, hour, 3*hour), func(s *scenario) {
		s.pipeline(reader(24, 24, 1000))
		s.Job.RestartTime, s.Job.TaskManager.CPU, s.Job.Vertices[0].CPU = 50*time.Second, 1, 0.95
		o := s.run()
		o.wantPath("source", 24, 12)
		o.check(o.Failures == 0 && o.LateMinutes == 0 && o.pointAt(3*hour).TaskManagers == 12,
			"%d failures, %.0f late minutes, %.0f TaskManagers", o.Failures, o.LateMinutes, o.pointAt(3*hour).TaskManagers)
	})
}

func TestAJobAtItsSizeGetsNoWrite(t *testing.T) {
	onEveryCluster(t, everyDeployment, trace.Constant(3400, 2*hour), func(s *scenario) {
		s.pipeline(reader(2, 2, 2000), stage("work", jobmodel.Rebalance, 4, 1000))
		o := s.run()
		o.check(o.actions == 0, "%d writes", o.actions)
	})
}

func TestNothingShrinksUntilTheBacklogIsDrained(t *testing.T) {
	s := newScenario(t, trace.Constant(4000, 2*hour)).pipeline(reader(6, 6, 1000), stage("idle", jobmodel.Rebalance, 30, 1000))
	s.Options.Backlog = 10 * minute
	o := s.policy("defaults: {scaleDown: {delay: 1m}}").run()
	o.wantRestarts(0, 20*minute)
	o.wantRestarts(20*minute, 2*hour, decision.Underused)
	o.check(o.pointAt(19*minute).LagSeconds > 10 && o.MaxLagSeconds <= 601, "lag peaked at %.0f s", o.MaxLagSeconds)
	o.wantSaid(decision.CatchingUp, "")
}

func TestASizeAtWhichTheJobFailsIsGivenUp(t *testing.T) {
	for name, c := range map[string]struct {
		from, works int
		rate        float64
		inRestore   bool
	}{
		"for want of network buffers": {20, 60, 80_000, false},
		"while it restores":           {2, 2, 2300, true},
		"with a second subtask":       {1, 1, 1300, true},
	} {
		t.Run(name, func(t *testing.T) {
			onEveryCluster(t, everyDeployment, trace.Step(850*float64(c.from), c.rate, hour, 2*hour), func(s *scenario) {
				s.pipeline(reader(1, 1, 1e6), stage("work", jobmodel.Rebalance, c.from, 1000)).at(0, func(flink *cluster.Cluster) { flink.CrashAbove(1, c.works) })
				if c.inRestore {
					s.edit = func(snapshot *metrics.Snapshot) {
						if vertices := snapshot.Jobs[0].Vertices; len(vertices) > 0 && vertices[1].Parallelism > c.works {
							vertices[1].State = metrics.VertexStarting
						}
					}
				}
				o := s.run()
				o.wantSaid(decision.UndoFailing, "keeps failing")
				o.wantSaid(decision.FailedSize, "kept failing")
				o.check(o.begun() == 2 && o.Failures <= 5 && o.sizeAt(2 * hour).Parallelism["work"] == c.from, "ran at %v, with %d failures", o.path("work"), o.Failures)
			})
		})
	}
}

func TestAPinnedVertexStaysWhileTheRestGrows(t *testing.T) {
	s := newScenario(t, trace.Step(1700, 6000, hour, 2*hour)).pipeline(reader(8, 2, 1000), stage("sink", jobmodel.Rebalance, 1, 7000))
	s.policy("jobs: [{match: '*', vertices: [{match: sink, parallelism: {min: 1, max: 1}}]}]").at(0, func(c *cluster.Cluster) { c.CrashAbove(1, 1) })
	o := s.run()
	o.wantPath("source", 2, 8)
	o.wantPath("sink", 1, 1)
}
