package scenarios

import (
	"fmt"
	"testing"

	"github.com/flinkscaler/flinkscaler/scaler/state"
	"github.com/flinkscaler/flinkscaler/sim/jobmodel"
	"github.com/flinkscaler/flinkscaler/sim/sidecar"
	"github.com/flinkscaler/flinkscaler/sim/trace"
)

func TestTheStateOfALargeJobIsSmallAndHoldsNoSamples(t *testing.T) {
	vertices := []jobmodel.Vertex{reader(24, 4, 1000)}
	for i := range 199 {
		vertices = append(vertices, stage(fmt.Sprint("operator ", i), jobmodel.Rebalance, 4, 1000+float64(i)))
	}
	s := newScenario(t, nil).pipeline(vertices...)
	s.Job.Noise = 0.02
	var sizes []int
	for _, load := range []*trace.Trace{trace.Step(3000, 6000, minute, 15*minute), trace.Step(3000, 6000, minute, hour)} {
		s.Trace = load
		controller := sidecar.New(s.Policy)
		s.under(controller)
		stored, err := state.Encode(controller.Core().Memory())
		if err != nil {
			t.Fatal(err)
		}
		sizes = append(sizes, len(stored))
	}
	// A ConfigMap takes 1 MiB.
	if sizes[0] > 50<<10 || sizes[1] > sizes[0]*5/4 {
		t.Errorf("%d bytes after 90 samples, and %d after 360", sizes[0], sizes[1])
	}
}
