package scenarios

import (
	"testing"
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/sim/cluster"
	"github.com/flinkscaler/flinkscaler/sim/trace"
)

// The standalone Apache autoscaler writes its parallelisms again every 10 s, whenever the bounds differ from them.
func TestAnAutoscalerThatPutsTheBoundsBackIsNotFought(t *testing.T) {
	for name, flink := range map[string]metrics.Version{"1.20": {Major: 1, Minor: 20}, "2.2": {Major: 2, Minor: 2}} {
		t.Run(name, func(t *testing.T) {
			s := newScenario(t, trace.Constant(40_000, 10*hour))
			s.Job.Flink = flink
			for at := hour; at < 3*hour; at += 10 * time.Second {
				s.at(at, func(c *cluster.Cluster) {
					if err := c.EditBounds([]int{2, 2}); err != nil {
						t.Error(err)
					}
				})
			}
			o := s.run()
			restarts := len(o.between(hour, 3*hour))
			o.check(restarts <= 5, "%d restarts", restarts)
			o.wantSaid(decision.OtherAutoscaler, "putting the job's bounds back")
			o.check(o.sizeAt(10 * hour).Parallelism[windowName] > 2, "the job was not sized again once the other had gone")
		})
	}
}
