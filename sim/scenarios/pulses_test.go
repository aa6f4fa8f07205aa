package scenarios

import (
	"slices"
	"testing"
	"time"

	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/sim"
	"github.com/flinkscaler/flinkscaler/sim/jobmodel"
	"github.com/flinkscaler/flinkscaler/sim/trace"
)

// Each pulse fills the buffers before the vertex, which has emptied them by the next.
func TestInputInPulsesIsSizedByItsMeanAndGuardedWhenThatRises(t *testing.T) {
	for _, period := range []time.Duration{20 * time.Second, 25 * time.Second, 30 * time.Second, minute} {
		t.Run(period.String(), func(t *testing.T) {
			var pulses []trace.Point
			for at := time.Duration(0); at < 4*hour; at += period {
				mean := 3000.0
				if at >= 2*hour {
					mean = 9000
				}
				pulses = append(pulses, from(at, mean*period.Seconds()/burstLasts.Seconds()), from(at+burstLasts, 0))
			}
			o := newScenario(t, levels(append(pulses, until(4*hour))...)).working(jobmodel.Rebalance, 4).run()
			o.wantRestarts(30*minute, 2*hour)
			rise := o.between(2*hour, 4*hour)
			o.check(slices.ContainsFunc(rise, func(c sim.Change) bool { return c.Reason == string(decision.LagGuard) }), "the guard did not act")
			o.check(len(rise) <= 3 && o.sizeAt(4*hour).TaskManagers < 18 && o.LateMinutes < 8, "ran at %v, %.0f minutes late", o.path("work"), o.LateMinutes)
		})
	}
}
