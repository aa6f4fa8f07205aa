package scenarios

import (
	"slices"
	"testing"

	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/sim/jobmodel"
	"github.com/flinkscaler/flinkscaler/sim/trace"
)

func TestACommitterThatSharesItsInputsIsNotSizedForTheirRows(t *testing.T) {
	s := newScenario(t, trace.Step(7000, 28_000, hour, 2*hour)).pipeline(reader(8, 2, 20_000), stage("write", jobmodel.Rebalance, 8, 1000), stage("commit", jobmodel.Rebalance, 8, 200))
	s.Job.Vertices[2].Inputs = []jobmodel.Input{{From: 0, Ship: jobmodel.Rebalance, Share: 0.001}, {From: 1, Ship: jobmodel.Rebalance, Share: 0.001}}
	o := s.run()
	o.check(o.sizeAt(2 * hour).Parallelism["write"] >= 32, "the writer ran at %v", o.path("write"))
	o.check(slices.Max(o.path("commit")) <= 8, "the committer ran at %v", o.path("commit"))
}

func TestTheRestOfAJobIsSizedForWhatItsSinkCanTake(t *testing.T) {
	const capped = "jobs: [{match: '*', vertices: [{match: sink, parallelism: {max: 4}}]}]"
	for name, c := range map[string]struct {
		policy string
		limit  float64
		start  int
		reason decision.Reason
	}{
		"capped by the policy":         {capped, 0, 6, decision.ParallelismCap},
		"capped, and started too wide": {capped, 0, 56, decision.ParallelismCap},
		"limited by an outside system": {"", 2000, 6, decision.OutsideLimit},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t, trace.Step(1000, 10_000, 5*minute, 2*hour)).
				pipeline(reader(12, 1, 5000), stage("work", jobmodel.Rebalance, c.start, 200), stage("sink", jobmodel.Rebalance, 4, 500))
			s.Job.Vertices[2].Limit = c.limit
			o := s.policy(c.policy).run()
			o.check(o.Rescales <= 4 && o.sizeAt(hour).TaskManagers <= 13 && o.pointAt(2*hour).Capacity > 1900, "ran at %v", o.path("work"))
			o.wantRestarts(hour, 2*hour)
			o.wantSaid(c.reason, `"sink"`)
		})
	}
}
