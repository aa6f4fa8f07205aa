package rescale

import (
	"testing"
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/scaler/decision"
)

func TestAPeriodicCheckpointStandsInForARefusedOne(t *testing.T) {
	now := time.Unix(10_000, 0)
	for age, goes := range map[time.Duration]bool{5 * time.Second: true, 40 * time.Second: false} {
		shrink := Rescale{
			Route: ByBounds, Haste: Planned, Phase: Checkpointing, Began: now, PhaseBegan: now, AskedAt: now,
			To: decision.Size{Slots: 2, Vertices: []decision.VertexSize{{ID: "v", Parallelism: 2}}},
		}
		latest := metrics.Checkpoint{TriggeredAt: now.Add(-age), Duration: 2 * time.Second}
		step := shrink.Advance(&View{
			Now: now, Patience: time.Minute, SlotsPresent: true, Cluster: &metrics.Cluster{Version: metrics.Version{Major: 1, Minor: 20}},
			Job: &metrics.Job{
				State: metrics.JobRunning, Now: now, RunningSince: now.Add(-time.Hour),
				Setup:       metrics.Setup{Scheduler: metrics.SchedulerAdaptive, CheckpointInterval: metrics.Some(time.Minute)},
				Checkpoints: metrics.Some(metrics.Checkpoints{Latest: metrics.Some(latest), Requested: metrics.RequestFailed}),
				Vertices:    []metrics.Vertex{{ID: "v", State: metrics.VertexRunning, Parallelism: 4}},
			},
		})
		if (step.Bounds != nil) != goes {
			t.Errorf("with a checkpoint of %s ago: %+v", age, step)
		}
	}
}
