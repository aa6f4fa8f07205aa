package cluster

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/sim/jobmodel"
)

// Graph is what Flink tells about a job and its cluster that never changes. It holds no capacities.
type Graph struct {
	ID, Name    string
	Flink       metrics.Version
	Deployment  jobmodel.Deployment
	TaskManager jobmodel.TaskManager
	// MaxTaskManagers is 0 for no limit.
	MaxTaskManagers int
	Checkpoint      jobmodel.Checkpoint
	// Groups counts the slot sharing groups.
	Groups int
	// Vertices are in the job model's order.
	Vertices []Vertex
}

// Vertex is one vertex of a Graph.
type Vertex struct {
	ID, Name string
	// Partitions is positive for a source.
	Partitions     int
	MaxParallelism int
	// Group numbers the vertex's slot sharing group from 0, and GroupID is Flink's id for it.
	Group   int
	GroupID string
	Inputs  []Input
}

// Input is an edge from the vertex at index From.
type Input struct {
	From int
	Ship jobmodel.Ship
}

// NewGraph describes a job. An empty deployment is the job model's own.
func NewGraph(job *jobmodel.Job, deployment jobmodel.Deployment, maxTaskManagers int) *Graph {
	if deployment == "" {
		deployment = job.Deployment
	}
	g := &Graph{
		ID: flinkID("job", job.Name), Name: job.Name, Flink: job.Flink, Deployment: deployment,
		TaskManager: job.TaskManager, MaxTaskManagers: maxTaskManagers, Checkpoint: job.Checkpoint,
	}
	var groups []string
	for i := range job.Vertices {
		v := &job.Vertices[i]
		if !slices.Contains(groups, v.SlotGroup) {
			groups = append(groups, v.SlotGroup)
		}
		vertex := Vertex{
			ID: flinkID("vertex", v.Name), Name: v.Name, Partitions: v.Partitions, MaxParallelism: v.MaxParallelism,
			Group: slices.Index(groups, v.SlotGroup), GroupID: flinkID("group", v.SlotGroup),
		}
		for _, input := range v.Inputs {
			vertex.Inputs = append(vertex.Inputs, Input{input.From, input.Ship})
		}
		g.Vertices = append(g.Vertices, vertex)
	}
	g.Groups = len(groups)
	return g
}

func flinkID(kind, name string) string {
	sum := sha256.Sum256([]byte(kind + " " + name))
	return hex.EncodeToString(sum[:16])
}

// SlotsFor is the slots that a size takes: each slot sharing group costs its widest vertex.
func (g *Graph) SlotsFor(parallelism []int) int {
	var slots int
	for _, width := range g.widths(parallelism) {
		slots += width
	}
	return slots
}

// widths is the Width of every group.
func (g *Graph) widths(parallelism []int) []int {
	widths := make([]int, g.Groups)
	for i := range g.Vertices {
		group := g.Vertices[i].Group
		widths[group] = max(widths[group], parallelism[i])
	}
	return widths
}

// TaskManagersFor is the TaskManagers that a size takes, whatever the limit.
func (g *Graph) TaskManagersFor(parallelism []int) int {
	return ceilDiv(g.SlotsFor(parallelism), g.TaskManager.Slots)
}

// Width is the slots that a group takes at a size.
func (g *Graph) Width(group int, parallelism []int) int {
	var width int
	for i := range g.Vertices {
		if g.Vertices[i].Group == group {
			width = max(width, parallelism[i])
		}
	}
	return width
}

// Allowed cuts a TaskManager count to the limit.
func (g *Graph) Allowed(taskManagers int) int {
	if g.MaxTaskManagers > 0 {
		return min(taskManagers, g.MaxTaskManagers)
	}
	return taskManagers
}

// Fit is the size that Flink makes of upper bounds on so many slots. Groups that want more than there is get equal parts.
func (g *Graph) Fit(upper []int, slots int) []int {
	wanted, order := make([]int, g.Groups), make([]int, g.Groups)
	for group := range order {
		wanted[group], order[group] = g.Width(group, upper), group
	}
	slices.SortStableFunc(order, func(a, b int) int { return wanted[a] - wanted[b] })
	for served, group := range order {
		wanted[group] = min(wanted[group], slots/(g.Groups-served))
		slots -= wanted[group]
	}
	size := make([]int, len(upper))
	for i := range size {
		size[i] = min(upper[i], wanted[g.Vertices[i].Group])
	}
	return size
}

func (g *Graph) checkBounds(upper []int) error {
	if len(upper) != len(g.Vertices) {
		return fmt.Errorf("the request is incomplete: it has %d of %d vertices", len(upper), len(g.Vertices))
	}
	for i, bound := range upper {
		switch v := &g.Vertices[i]; {
		case bound < 1:
			return fmt.Errorf("the parallelism %d of %q must be greater than zero", bound, v.Name)
		case bound > v.MaxParallelism:
			return fmt.Errorf("the parallelism %d of %q exceeds its maximum parallelism %d", bound, v.Name, v.MaxParallelism)
		}
	}
	return nil
}
