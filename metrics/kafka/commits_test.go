package kafka

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
)

// Flink commits only at checkpoints, so the group's lag saws while the reader keeps up.
func TestCommitsTenMinutesApartAreNoLag(t *testing.T) {
	const perTick, ticksPerCheckpoint = 100, 60
	w := newWorld(t, kfake.SeedTopics(1, "orders"))
	producer := w.producer()
	for tick := 1; tick <= ticksPerCheckpoint+5; tick++ {
		w.produce(producer, "orders", perTick)
		w.read("orders", float64(tick*perTick))
		w.set(gauge("orders", 0, "committedOffset"), float64(tick/ticksPerCheckpoint*ticksPerCheckpoint*perTick))
		w.expect(0, float64((tick-1)*perTick), 1)
	}
}
