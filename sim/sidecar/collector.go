package sidecar

import (
	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/sim/cluster"
	"github.com/flinkscaler/flinkscaler/sim/jobmodel"
)

var ships = map[jobmodel.Ship]metrics.Ship{
	jobmodel.Rebalance: metrics.ShipRebalance, jobmodel.Hash: metrics.ShipHash, jobmodel.Forward: metrics.ShipForward,
}

// collector turns views into one snapshot that it reuses.
type collector struct {
	graph    *cluster.Graph
	snapshot metrics.Snapshot
	vertices []metrics.Vertex
	topics   [][]string
}

func newCollector(g *cluster.Graph) *collector {
	c := &collector{graph: g, topics: make([][]string, len(g.Vertices))}
	setup := metrics.Setup{
		Scheduler: metrics.SchedulerAdaptive, CheckpointInterval: metrics.Some(g.Checkpoint.Interval),
		Restart: metrics.RestartUnlimited, Cooldown: g.Cooldown(),
	}
	if g.Deployment == jobmodel.Reactive {
		setup.Scheduler = metrics.SchedulerReactive
	}
	c.snapshot.Jobs = []metrics.Job{{ID: g.ID, Name: g.Name, Setup: setup}}
	c.snapshot.Cluster = metrics.Cluster{
		Version: g.Flink, Elastic: g.Deployment == jobmodel.Native, SlotsPerTaskManager: g.TaskManager.Slots,
		TaskManagerSize: metrics.Resources{Cores: metrics.Some(g.TaskManager.CPU), MemoryBytes: metrics.Some(g.TaskManager.MemoryBytes)},
	}
	for i, v := range g.Vertices {
		vertex := metrics.Vertex{ID: v.ID, Name: v.Name, MaxParallelism: v.MaxParallelism}
		if g.Flink.AtLeast(1, 19) {
			vertex.SlotGroup = v.GroupID
		}
		for _, input := range v.Inputs {
			vertex.Inputs = append(vertex.Inputs, metrics.Input{From: input.From, Ship: ships[input.Ship]})
		}
		c.vertices, c.topics[i] = append(c.vertices, vertex), []string{v.Name}
	}
	return c
}

func (c *collector) collect(view *cluster.View) *metrics.Snapshot {
	s, job := &c.snapshot, &c.snapshot.Jobs[0]
	s.At = view.Now
	s.Cluster.TaskManagers = view.TaskManagers
	s.Cluster.Load.CPU = metrics.Maybe[float64]{Value: view.CPU.Value.Max, Known: view.CPU.Known}
	s.Cluster.Target = metrics.Target{Configured: view.Replicas.Known, Replicas: view.Replicas, Choosy: view.Replicas.Known}

	job.Now, job.StartedAt, job.RunningSince = view.Now, view.StartedAt, view.RunningSince
	job.Restarts, job.Checkpoints = metrics.Some(view.Restarts), metrics.Some(*view.Checkpoints)
	job.State, job.Vertices, job.SlotsHeld = metrics.JobStarting, nil, 0
	for i := range view.Vertices {
		job.SlotsHeld += view.Vertices[i].Parallelism
	}
	if view.Running {
		job.State, job.Vertices = metrics.JobRunning, c.vertices
		for i := range c.vertices {
			c.collectVertex(i, &view.Vertices[i], view.Restoring)
		}
	}
	return s
}

// collectVertex passes on whatever the metric endpoints serve, the old attempt's samples too.
func (c *collector) collectVertex(i int, view *cluster.VertexView, restoring bool) {
	vertex, sample := &c.vertices[i], view.Sample
	vertex.State, vertex.Parallelism, vertex.UpperBound = metrics.VertexRunning, view.Parallelism, metrics.Some(view.UpperBound)
	if restoring {
		vertex.State = metrics.VertexStarting
	}
	fetched := sample.Subtasks > 0
	vertex.Counters.Known = fetched
	counters := &vertex.Counters.Value
	counters.Subtasks, counters.RecordsIn, counters.RecordsOut = sample.Subtasks, sample.RecordsIn, sample.RecordsOut
	counters.BusyMs, counters.IdleMs, counters.BackpressuredMs = metrics.Some(sample.BusyMs), sample.IdleMs, sample.BackpressuredMs
	counters.BusiestMs = metrics.Some(sample.BusiestMs)
	counters.BusyNowMax, counters.BusyNowMean = metrics.Some(sample.BusyMax), metrics.Some(sample.BusyMean)
	if partitions := c.graph.Vertices[i].Partitions; partitions > 0 && fetched {
		source := &vertex.Source
		source.Pending, source.PendingSubtasks = metrics.Maybe[float64]{Value: sample.Pending, Known: sample.PendingSubtasks > 0}, sample.PendingSubtasks
		source.EmitLagSeconds = metrics.Maybe[float64]{Value: sample.EmitLagSeconds, Known: source.Pending.Known}
		source.Partitions, source.Topics = metrics.Some(partitions), c.topics[i]
	}
}
