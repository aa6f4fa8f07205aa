package scenarios

import (
	"slices"
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/sim/jobmodel"
)

// pipeline replaces the job by a chain of vertices on TaskManagers of one slot, where every subtask shows in the bill.
func (s *scenario) pipeline(vertices ...jobmodel.Vertex) *scenario {
	s.Job.Vertices, s.Job.TaskManager.Slots, s.Job.Noise = slices.Clone(vertices), 1, 0
	for i := range vertices[1:] {
		s.Job.Vertices[i+1].Inputs = []jobmodel.Input{{From: i, Ship: vertices[i+1].Inputs[0].Ship, Share: 1}}
	}
	return s.policy("taskManagers: {max: 200}")
}

// stage runs at a parallelism, and each of its subtasks does speed records a second.
func stage(name string, ship jobmodel.Ship, parallelism int, speed float64) jobmodel.Vertex {
	return jobmodel.Vertex{
		Name: name, Inputs: []jobmodel.Input{{Ship: ship}}, Parallelism: parallelism, Capacity: speed,
		Selectivity: 1, Scaling: 1, MaxParallelism: 128, CPU: 0.2, SlotGroup: jobmodel.DefaultSlotGroup,
	}
}

// reader is a stage named "source".
func reader(partitions, parallelism int, speed float64) jobmodel.Vertex {
	source := stage("source", "", parallelism, speed)
	source.Inputs, source.Partitions, source.Share = nil, partitions, 1
	return source
}

// editSource changes what the core sees of the first vertex while the job runs.
func (s *scenario) editSource(edit func(at time.Duration, source *metrics.Vertex)) *scenario {
	s.edit = func(snapshot *metrics.Snapshot) {
		if vertices := snapshot.Jobs[0].Vertices; len(vertices) > 0 {
			edit(snapshot.At.Sub(s.Trace.Start), &vertices[0])
		}
	}
	return s
}

// path is a vertex's parallelism at the start and after each restart.
func (o *outcome) path(vertex string) (path []int) {
	for _, change := range o.Changes {
		path = append(path, change.Parallelism[vertex])
	}
	return path
}

func (o *outcome) wantPath(vertex string, want ...int) {
	o.t.Helper()
	if got := o.path(vertex); !slices.Equal(got, want) {
		o.t.Errorf("%q ran at %v, want %v", vertex, got, want)
	}
}

func (o *outcome) wantCaughtUp() {
	o.t.Helper()
	lag := o.Series[len(o.Series)-1].LagSeconds
	o.check(lag < 10, "ends %.0f s behind", lag)
}
