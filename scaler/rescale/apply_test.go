package rescale

import (
	"testing"
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/scaler/decision"
)

// Flink 1.x restarts a reactive job on the first new TaskManager, and holds the slots of the next until its cooldown ends.
func TestReactiveGrowthIsDoneOnlyOnceEveryTaskManagerRunsTasks(t *testing.T) {
	now := time.Unix(1000, 0)
	busy := metrics.TaskManager{Slots: 2, RunsTasks: metrics.Some(true)}
	for _, last := range []metrics.Maybe[bool]{{}, metrics.Some(false), metrics.Some(true)} {
		growth := Rescale{
			Route: ByReplicas, Phase: Applying, Began: now, PhaseBegan: now,
			To: decision.Size{Slots: 6, TaskManagers: 3, Vertices: []decision.VertexSize{{ID: "v", Parallelism: 6}}},
		}
		step := growth.Advance(&View{
			Now: now, Patience: time.Minute, SlotsPresent: true,
			Cluster: &metrics.Cluster{TaskManagers: []metrics.TaskManager{busy, busy, {Slots: 2, RunsTasks: last}}},
			Job: &metrics.Job{State: metrics.JobRunning, RunningSince: now,
				Vertices: []metrics.Vertex{{ID: "v", State: metrics.VertexRunning, Parallelism: 4}}},
		})
		if step.Done != last.Value {
			t.Errorf("with the last TaskManager's RunsTasks %+v: %+v", last, step)
		}
	}
}

func TestARescaleFoundInAnEarlierPhaseIsDoneIfTheJobRunsAtItsSize(t *testing.T) {
	now := time.Unix(1000, 0)
	for _, phase := range []Phase{GettingSlots, Checkpointing} {
		growth := Rescale{
			Route: ByBounds, Haste: Planned, Phase: phase, Began: now, PhaseBegan: now,
			To: decision.Size{Slots: 6, Vertices: []decision.VertexSize{{ID: "v", Parallelism: 6}}},
		}
		step := growth.Advance(&View{
			Now: now, Patience: time.Minute, Cluster: &metrics.Cluster{},
			Job: &metrics.Job{
				State: metrics.JobRunning, Checkpoints: metrics.Some(metrics.Checkpoints{Failing: true}),
				Vertices: []metrics.Vertex{{ID: "v", State: metrics.VertexRunning, Parallelism: 6}},
			},
		})
		if !step.Done || step.Reason != decision.Rescaled {
			t.Errorf("from phase %q: %+v", phase, step)
		}
	}
}
