package scenarios

import (
	"strings"
	"testing"
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/sim/sidecar"
)

func TestASmallerSizeIsNotSaidToDoOnceTheLoadHasRisen(t *testing.T) {
	const rise = 31 * minute
	s := newScenario(t, levels(from(0, 60_000), from(10*minute, 15_000), from(rise, 60_000), until(40*minute))).policy("defaults: {scaleDown: {delay: 1h}}")
	controller, saidBefore := sidecar.New(s.Policy), false
	controller.Observe = func(_ *metrics.Snapshot, tick decision.Outcome) {
		d := tick.Decisions[0]
		since, said := d.At.Sub(s.Trace.Start.Add(rise)), strings.Contains(d.Message, "; 4 slots would do now")
		if saidBefore = saidBefore || said; said && since > 90*time.Second {
			t.Errorf("%s after the rise: %s", since, d.Message)
		}
	}
	if s.under(controller); !saidBefore {
		t.Error("no smaller size was named during the dip")
	}
}
