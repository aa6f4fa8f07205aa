package cluster

import (
	"time"

	"github.com/flinkscaler/flinkscaler/sim/jobmodel"
)

// These calls let a scenario change the world while a controller runs. Vertices are given by index.

// SetLimit changes the records/s that a vertex's outside system accepts; 0 lifts the limit.
func (c *Cluster) SetLimit(vertex int, limit float64) {
	c.flow.job.Vertices[vertex].Limit = limit
	c.flow.resize(c.scheduler.running)
}

// SetHotKeyShare changes the part of a vertex's input that lands on one subtask.
func (c *Cluster) SetHotKeyShare(vertex int, share float64) {
	c.flow.job.Vertices[vertex].HotKeyShare = share
	c.flow.resize(c.scheduler.running)
}

// SetCapacity changes the records/s of one of a vertex's subtasks at parallelism 1.
func (c *Cluster) SetCapacity(vertex int, capacity float64) {
	c.flow.job.Vertices[vertex].Capacity = capacity
	c.flow.resize(c.scheduler.running)
}

// CrashAbove makes the job fail 15 s after each start in which a vertex runs above a parallelism; 0 cures it.
func (c *Cluster) CrashAbove(vertex, parallelism int) {
	c.scheduler.crashesAbove[vertex] = parallelism
	if c.scheduler.phase == processing {
		c.planCrash()
		c.settle()
	}
}

// FailJob makes the job fail once, and restart from its last checkpoint.
func (c *Cluster) FailJob() {
	c.stop(false, c.waitForSlots())
	c.settle()
}

// LoseTaskManager kills one of the registered TaskManagers, counted round from the oldest. Another starts in its place.
func (c *Cluster) LoseTaskManager(index int) {
	p := &c.pool
	if p.ready == 0 {
		return
	}
	count := len(p.members)
	ranTasks := p.remove(index % p.ready)
	if p.request(count, c.now+c.graph.TaskManager.StartTime); ranTasks {
		c.stop(false, c.waitForSlots())
	}
	c.settle()
}

// StaggerTaskManagers makes those that are asked for from now on arrive one by one.
func (c *Cluster) StaggerTaskManagers(gap time.Duration) { c.pool.stagger = gap }

// RestartJobManager restores the job from its last checkpoint, with a new start time and restart count.
// It takes the given bounds, or keeps its own if there are none or it is in reactive mode.
func (c *Cluster) RestartJobManager(bounds []int) {
	c.stop(false, c.waitForSlots())
	c.view.StartedAt, c.scheduler.forgottenRestarts = c.Now(), c.scheduler.restarts
	if c.graph.Deployment != jobmodel.Reactive {
		copy(c.scheduler.bounds, bounds)
		c.followBounds()
	}
	c.settle()
}

// FailCheckpoints makes every checkpoint fail, or lets them complete again.
func (c *Cluster) FailCheckpoints(fail bool) { c.checkpoints.broken = fail }

// EditBounds is SetBounds by someone other than the controller. The change has the reason "OutsideEdit".
func (c *Cluster) EditBounds(upper []int) error {
	c.Explain("OutsideEdit", "Someone else changed the bounds.")
	return c.SetBounds(upper)
}
