package flink

import (
	"errors"
	"fmt"
	"strings"

	"github.com/flinkscaler/flinkscaler/flinkrest"
	"github.com/flinkscaler/flinkscaler/metrics"
)

// graph returns a running job's vertices in topological order, which is Flink's own order where that is one.
func graph(job flinkrest.Job, batch bool) ([]metrics.Vertex, error) {
	if len(job.Vertices) == 0 || len(job.Plan.Nodes) != len(job.Vertices) {
		return nil, fmt.Errorf("the job has %d vertices, and its plan has %d", len(job.Vertices), len(job.Plan.Nodes))
	}
	sorter := vertexSorter{
		batch:    batch,
		unplaced: make(map[string]flinkrest.Vertex, len(job.Vertices)),
		inputs:   make(map[string][]flinkrest.PlanInput, len(job.Vertices)),
		index:    make(map[string]int, len(job.Vertices)),
		sorted:   make([]metrics.Vertex, 0, len(job.Vertices)),
	}
	for i, vertex := range job.Vertices {
		sorter.unplaced[vertex.ID] = vertex
		sorter.inputs[job.Plan.Nodes[i].ID] = job.Plan.Nodes[i].Inputs
	}
	for _, vertex := range job.Vertices {
		if _, err := sorter.place(vertex.ID); err != nil {
			return nil, err
		}
	}
	if len(sorter.sorted) != len(job.Vertices) {
		return nil, errors.New("two of the job's vertices have one id")
	}
	return sorter.sorted, nil
}

type vertexSorter struct {
	batch    bool
	unplaced map[string]flinkrest.Vertex
	inputs   map[string][]flinkrest.PlanInput
	index    map[string]int
	sorted   []metrics.Vertex
}

// place appends a vertex after its inputs, unless it is there already, and returns its index.
func (s *vertexSorter) place(id string) (int, error) {
	if index, placed := s.index[id]; placed {
		return index, nil
	}
	raw, waiting := s.unplaced[id]
	inputs, planned := s.inputs[id]
	if !waiting || !planned {
		return 0, fmt.Errorf("the job's plan has a cycle, or does not match its vertices, at %q", id)
	}
	delete(s.unplaced, id)
	if s.batch { // A batch vertex has no parallelism until its inputs have finished.
		raw.Parallelism = max(raw.Parallelism, 1)
		raw.MaxParallelism = max(raw.MaxParallelism, raw.Parallelism)
	}
	if raw.Parallelism < 1 || raw.Parallelism > raw.MaxParallelism || raw.MaxParallelism > flinkrest.MaxKeyGroups {
		return 0, fmt.Errorf("vertex %q has a parallelism of %d and a maximum of %d", raw.Name, raw.Parallelism, raw.MaxParallelism)
	}
	vertex := metrics.Vertex{
		ID: id, Name: raw.Name, State: vertexState(raw), SlotGroup: raw.SlotGroup,
		Parallelism: raw.Parallelism, MaxParallelism: raw.MaxParallelism, Finished: min(max(raw.Tasks.Finished, 0), raw.Parallelism),
	}
	for _, input := range inputs {
		from, err := s.place(input.ID)
		if err != nil {
			return 0, err
		}
		vertex.Inputs = append(vertex.Inputs, metrics.Input{From: from, Ship: ship(input.ShipStrategy)})
	}
	s.index[id] = len(s.sorted)
	s.sorted = append(s.sorted, vertex)
	return s.index[id], nil
}

func vertexState(vertex flinkrest.Vertex) metrics.VertexState {
	switch {
	case vertex.Tasks.Finished >= vertex.Parallelism:
		return metrics.VertexFinished
	case vertex.Tasks.Running+vertex.Tasks.Finished >= vertex.Parallelism:
		return metrics.VertexRunning
	default:
		return metrics.VertexStarting
	}
}

func ship(strategy string) metrics.Ship {
	switch {
	case strings.HasPrefix(strategy, "HASH"):
		return metrics.ShipHash
	case strings.HasPrefix(strategy, "FORWARD"):
		return metrics.ShipForward
	case strategy == "BROADCAST":
		return metrics.ShipBroadcast
	default:
		return metrics.ShipRebalance
	}
}
