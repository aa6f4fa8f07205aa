package scenarios

import (
	"slices"
	"testing"
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/sim/jobmodel"
	"github.com/flinkscaler/flinkscaler/sim/trace"
)

const balanced = "taskManagers: {max: 200}\ndefaults: {alignment: balanced}"

func TestASourceTakesOnlySizesThatUnloadItsFullestSubtask(t *testing.T) {
	for name, c := range map[string]struct {
		partitions int
		rate       float64
		policy     string
		path       []int
	}{
		"5 would leave three of 12 partitions on a subtask": {12, 4300, "", []int{4, 6}},
		"also when balanced":                     {12, 4300, balanced, []int{4, 6}},
		"a prime count shrinks when balanced":    {7, 2500, balanced, []int{7, 4}},
		"and grows by no more than it needs":     {7, 1300, balanced, []int{1, 2}},
		"by divisors it has no smaller size":     {7, 2500, "", []int{7}},
		"by divisors it grows once, and remains": {7, 1300, "", []int{1, 7}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t, trace.Constant(c.rate, 5*hour)).pipeline(reader(c.partitions, c.path[0], 1000))
			o := s.policy(c.policy).run()
			o.wantPath("source", c.path...)
			o.wantCaughtUp()
		})
	}
}

func TestAKeyedVertexTakesOnlySizesThatUnloadItsFullestSubtask(t *testing.T) {
	for name, c := range map[string]struct {
		rate float64
		path []int
	}{
		"128 key groups have a size between 32 and 64": {33_000, []int{32, 43}},
		"100 subtasks do no more than 64":              {52_000, []int{100, 64}},
		"so the next size after them is 128":           {70_000, []int{100, 128}},
	} {
		t.Run(name, func(t *testing.T) {
			o := newScenario(t, trace.Constant(c.rate, 2*hour)).pipeline(reader(4, 4, 100_000), stage("count", jobmodel.Hash, c.path[0], 1000)).run()
			o.wantPath("count", c.path...)
			o.wantCaughtUp()
		})
	}
}

func TestASourceFollowsThePartitionsThatAreLeft(t *testing.T) {
	s := newScenario(t, trace.Step(6800, 14_000, hour, 2*hour)).pipeline(reader(8, 16, 1000))
	s.editSource(func(at time.Duration, source *metrics.Vertex) {
		if at < 5*minute {
			source.Source.Partitions = metrics.Some(16)
		}
	})
	o := s.run()
	o.wantPath("source", 16, 8)
	o.wantSaid(decision.PartitionLimit, "only 8 partitions")
}

func TestASourceThatReportsNoPartitionsIsNotWidenedWithTheRest(t *testing.T) {
	for name, c := range map[string]struct {
		speed  float64
		policy string
	}{
		"when it has time to spare":  {10_000, ""},
		"given its partitions":       {3700, "jobs: [{match: '*', vertices: [{match: source, partitions: 8}]}]"},
		"given a maximum of its own": {3700, "jobs: [{match: '*', vertices: [{match: source, parallelism: {max: 8}}]}]"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t, trace.Step(6000, 26_000, hour, 2*hour)).pipeline(reader(8, 2, c.speed), stage("work", jobmodel.Rebalance, 8, 1000))
			o := s.policy(c.policy).editSource(func(_ time.Duration, source *metrics.Vertex) { source.Source.Partitions = metrics.Maybe[int]{} }).run()
			o.check(slices.Max(o.path("source")) <= 8, "8 buckets are read by %v", o.path("source"))
			o.check(o.sizeAt(2 * hour).Parallelism["work"] >= 29, "the work runs at %v", o.path("work"))
			o.wantCaughtUp()
		})
	}
}

func TestASourceWithFewerSplitsThanItTellsIsNotGrownWithoutEnd(t *testing.T) {
	s := newScenario(t, trace.Step(7000, 26_000, hour, 150*minute)).pipeline(reader(8, 8, 1000))
	o := s.editSource(func(_ time.Duration, source *metrics.Vertex) { source.Source.Partitions = metrics.Maybe[int]{} }).run()
	o.wantRestarts(0, 150*minute, decision.LagGuard, decision.UndoNoGain)
	o.check(o.sizeAt(150*minute).TaskManagers == 8, "ran at %v", o.path("source"))
}
