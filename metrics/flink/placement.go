package flink

import (
	"context"
	"slices"

	"github.com/flinkscaler/flinkscaler/metrics"
)

// readPlacement fills RunsTasks. Slot counts mostly settle it; only the rest costs requests.
func (c *Collector) readPlacement(ctx context.Context) {
	taskManagers := c.cluster.TaskManagers
	used, steady := c.slotsInUse()
	idle := -used
	for _, tm := range taskManagers {
		if tm.Slots < 1 || tm.FreeSlots < 0 || tm.FreeSlots > tm.Slots {
			return // With one count missing or wrong, the others prove nothing.
		}
		idle += tm.Slots - tm.FreeSlots
	}
	var doubtful []*metrics.TaskManager
	for i := range taskManagers {
		tm := &taskManagers[i]
		switch held := tm.Slots - tm.FreeSlots; {
		case held == 0 && idle >= 0: // With fewer slots held than used, the list is older than the jobs' last start.
			tm.RunsTasks = metrics.Some(false)
		case !steady || idle < 0:
		case held > idle:
			tm.RunsTasks = metrics.Some(true)
		default:
			doubtful = append(doubtful, tm)
		}
	}
	if len(doubtful) == 0 {
		return
	}
	if hosts, ok := c.readHosts(ctx); ok {
		for _, tm := range doubtful {
			tm.RunsTasks = metrics.Some(hosts[tm.ID])
		}
	}
}

// slotsInUse is a lower limit. It is steady when every task of every job has its place.
func (c *Collector) slotsInUse() (slots int, steady bool) {
	steady = true
	for _, reader := range c.jobs {
		job := &reader.job
		if job.State != metrics.JobRunning || slices.ContainsFunc(job.Vertices, isStarting) {
			steady = false
			continue
		}
		for _, vertex := range widest(job.Vertices, func(v metrics.Vertex) string { return v.SlotGroup }) {
			slots += vertex.Parallelism
		}
	}
	return slots, steady
}

func isStarting(vertex metrics.Vertex) bool { return vertex.State == metrics.VertexStarting }

// widest returns the widest running vertex of each group.
func widest(vertices []metrics.Vertex, groupOf func(metrics.Vertex) string) map[string]metrics.Vertex {
	groups := map[string]metrics.Vertex{}
	for _, vertex := range vertices {
		if group := groupOf(vertex); vertex.State == metrics.VertexRunning && vertex.Parallelism > groups[group].Parallelism {
			groups[group] = vertex
		}
	}
	return groups
}

// readHosts returns the TaskManagers that run a task. The widest vertex of a slot sharing group is in all of its slots;
// where Flink does not name the groups, every vertex is asked.
func (c *Collector) readHosts(ctx context.Context) (hosts map[string]bool, ok bool) {
	ctx, cancel := context.WithTimeout(ctx, c.options.JobTimeout)
	defer cancel()
	groupOf := func(vertex metrics.Vertex) string {
		if vertex.SlotGroup == "" {
			return vertex.ID
		}
		return vertex.SlotGroup
	}
	hosts = map[string]bool{}
	for _, reader := range c.jobs {
		for _, vertex := range widest(reader.job.Vertices, groupOf) {
			subtasks, err := c.client.Subtasks(ctx, reader.job.ID, vertex.ID)
			if err != nil || len(subtasks) != vertex.Parallelism {
				return nil, false
			}
			for _, subtask := range subtasks {
				if subtask.TaskManagerID == "" || subtask.TaskManagerID == "(unassigned)" {
					return nil, false
				}
				hosts[subtask.TaskManagerID] = true
			}
		}
	}
	return hosts, true
}
