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

// working is a fast source and a vertex named "work", each of whose subtasks does 1,000 records a second.
func (s *scenario) working(ship jobmodel.Ship, parallelism int) *scenario {
	return s.pipeline(reader(1, 1, 1e6), stage("work", ship, parallelism, 1000))
}

// on sets the shape of the TaskManagers.
func (s *scenario) on(slots int, cores float64) *scenario {
	s.Job.TaskManager.Slots, s.Job.TaskManager.CPU = slots, cores
	return s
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
