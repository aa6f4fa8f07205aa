// Package jobmodel describes a Flink job to the simulator, and reads and writes that description.
package jobmodel

import (
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
)

// Defaults of the optional keys.
const (
	DefaultMaxParallelism = 128
	DefaultSlotGroup      = "default"
	DefaultCPU            = 0.9
)

// Job is a valid job model with its defaults applied.
type Job struct {
	Name       string
	Flink      metrics.Version
	Deployment Deployment
	// PeakRate, if not 0, is what the 99.5th percentile of the trace is scaled to.
	PeakRate    float64
	TaskManager TaskManager
	Checkpoint  Checkpoint
	// RestartTime is how long a restart processes nothing.
	RestartTime time.Duration
	// Noise is the relative standard deviation of each subtask's capacity, per 10 s.
	Noise float64
	// Vertices are in topological order.
	Vertices []Vertex
}

// Deployment says who provides the TaskManagers.
type Deployment string

// The kinds of deployment.
const (
	Native     Deployment = "native"
	Standalone Deployment = "standalone"
	Reactive   Deployment = "reactive"
)

// TaskManager is the shape that all TaskManagers of the cluster have.
type TaskManager struct {
	Slots       int
	CPU         float64
	MemoryBytes int64
	StartTime   time.Duration
}

// ComputeUnits is the larger of the cores and a quarter of the GiB.
func (t TaskManager) ComputeUnits() float64 {
	return metrics.Resources{Cores: metrics.Some(t.CPU), MemoryBytes: metrics.Some(t.MemoryBytes)}.ComputeUnits()
}

// Checkpoint is how often the job checkpoints, and how long that takes.
type Checkpoint struct{ Interval, Duration time.Duration }

// Vertex is a chain of operators.
type Vertex struct {
	Name string
	// Partitions is positive for a source, and 0 otherwise.
	Partitions int
	// Share is a source's part of the trace. The shares of all sources add up to 1.
	Share  float64
	Inputs []Input
	// Capacity is the input records/s of one fully busy subtask at parallelism 1.
	Capacity float64
	// Selectivity is records out per record in.
	Selectivity float64
	// Scaling is the exponent in capacity x p^scaling.
	Scaling        float64
	MaxParallelism int
	// HotKeyShare is the part of the input that lands on one subtask.
	HotKeyShare float64
	// Limit is the records/s that an outside system accepts; 0 means no limit.
	Limit float64
	// CPU is the cores that one fully busy subtask uses.
	CPU       float64
	SlotGroup string
	// Parallelism is the size at the start; 0 leaves it to the simulator.
	Parallelism int
}

// IsSource reports whether the vertex reads the trace.
func (v *Vertex) IsSource() bool { return v.Partitions > 0 }

// Input is an edge into a vertex.
type Input struct {
	// From indexes Job.Vertices, and is below the index of the vertex that has this input.
	From int
	Ship Ship
	// Share is the part of From's output that takes this edge.
	Share float64
}

// Ship is how an edge spreads records over subtasks.
type Ship string

// The ship strategies.
const (
	Hash      Ship = "hash"
	Rebalance Ship = "rebalance"
	Forward   Ship = "forward"
)
