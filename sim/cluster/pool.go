package cluster

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/sim/jobmodel"
)

const (
	// slotsHeldFor is how long a job keeps slots that it no longer uses.
	slotsHeldFor = 100 * time.Second
	// ReleaseDelay is how long a native deployment keeps an empty TaskManager.
	ReleaseDelay = 130 * time.Second
)

// ErrNoTarget is the answer to a TaskManager count where none can be set.
var ErrNoTarget = errors.New("this cluster's TaskManager count cannot be set")

// pool holds the TaskManagers that are paid for, oldest first. The first ready of them have registered.
type pool struct {
	members []member
	ready   int
	started int
	// stagger is the time between the arrivals of TaskManagers that are starting.
	stagger time.Duration
	// due is the earliest timer of any member.
	due time.Duration
	// stale is set when the view's list must be made anew.
	stale bool
}

type member struct {
	id                 string
	readyAt, releaseAt time.Duration
	// used slots run tasks. Up to heldUntil the job keeps held slots.
	used, held int
	heldUntil  time.Duration
}

// request adds TaskManagers until there are count.
func (p *pool) request(count int, readyAt time.Duration) {
	for len(p.members) < count {
		p.started++
		if last := len(p.members) - 1; last >= p.ready {
			readyAt = max(readyAt, p.members[last].readyAt+p.stagger)
		}
		p.members = append(p.members, member{id: "taskmanager-" + strconv.Itoa(p.started), readyAt: readyAt, releaseAt: never, heldUntil: never})
	}
	p.reschedule()
}

func (p *pool) reschedule() {
	p.due, p.stale = never, true
	for i, m := range p.members {
		p.due = min(p.due, m.releaseAt, m.heldUntil)
		if i >= p.ready {
			p.due = min(p.due, m.readyAt)
		}
	}
}

// register runs the members' timers, and reports whether any TaskManager has arrived.
func (p *pool) register(now time.Duration) bool {
	for i := len(p.members) - 1; i >= 0; i-- {
		if m := &p.members[i]; m.releaseAt <= now {
			p.remove(i)
		} else if m.heldUntil <= now {
			m.held, m.heldUntil = 0, never
		}
	}
	before := p.ready
	for p.ready < len(p.members) && p.members[p.ready].readyAt <= now {
		p.ready++
	}
	p.reschedule()
	return p.ready > before
}

// remove reports whether the TaskManager was running tasks.
func (p *pool) remove(i int) bool {
	used := p.members[i].used > 0
	p.members = slices.Delete(p.members, i, i+1)
	if i < p.ready {
		p.ready--
	}
	return used
}

// place packs the job's slots on the oldest TaskManagers.
func (p *pool) place(slots, each int, now time.Duration) {
	for i := range p.members[:p.ready] {
		m := &p.members[i]
		used := min(slots, each)
		if used < m.used {
			m.held, m.heldUntil = max(m.held, m.used), now+slotsHeldFor
		}
		m.used, slots = used, slots-used
	}
	p.reschedule()
}

// followBounds lets a native deployment ask for the TaskManagers that the bounds take, and give up the rest.
func (c *Cluster) followBounds() {
	p := &c.pool
	c.scheduler.wantedSlots = c.graph.SlotsFor(c.scheduler.bounds)
	if c.graph.Deployment != jobmodel.Native {
		return
	}
	wanted := c.graph.Allowed(c.graph.TaskManagersFor(c.scheduler.bounds))
	p.members = p.members[:min(len(p.members), max(wanted, p.ready))]
	for i := range p.members {
		if m := &p.members[i]; i < wanted || m.used > 0 {
			m.releaseAt = never
		} else {
			m.releaseAt = min(m.releaseAt, c.now+ReleaseDelay)
		}
	}
	p.request(wanted, c.now+c.graph.TaskManager.StartTime)
}

// HasTarget reports whether SetReplicas works.
func (c *Cluster) HasTarget() bool {
	return c.graph.Deployment != jobmodel.Native && !c.config.NoTarget
}

// SetReplicas sets the TaskManager count, up to the limit. Those not yet started go first, then those named,
// then the newest. The job fails over if one of them ran tasks.
func (c *Cluster) SetReplicas(count int, remove []string) error {
	if !c.HasTarget() {
		return ErrNoTarget
	}
	if count < 0 {
		return fmt.Errorf("%d is no TaskManager count", count)
	}
	p, lostTasks := &c.pool, false
	p.members = p.members[:min(len(p.members), max(count, p.ready))]
	for len(p.members) > count {
		i := slices.IndexFunc(p.members, func(m member) bool { return slices.Contains(remove, m.id) })
		if i < 0 {
			i = len(p.members) - 1
		}
		lostTasks = p.remove(i) || lostTasks
	}
	p.request(c.graph.Allowed(count), c.now+c.graph.TaskManager.StartTime)
	if lostTasks {
		c.stop(true, c.waitForSlots())
	}
	c.settle()
	return nil
}

// listTaskManagers makes the view's list. A job takes the free slots that its bounds ask for, before it uses them.
func (c *Cluster) listTaskManagers() {
	each, claimed := c.graph.TaskManager.Slots, c.scheduler.wantedSlots
	c.view.TaskManagers = c.view.TaskManagers[:0]
	for _, m := range c.pool.members[:c.pool.ready] {
		taken := max(m.used, m.held, min(claimed, each))
		claimed -= min(claimed, each)
		c.view.TaskManagers = append(c.view.TaskManagers, metrics.TaskManager{
			ID: m.id, Address: m.id, Slots: each, FreeSlots: each - taken,
			RunsTasks: metrics.Maybe[bool]{Value: m.used > 0 && c.HasTarget(), Known: c.HasTarget()},
		})
	}
	c.view.Replicas = metrics.Maybe[int]{}
	if c.HasTarget() {
		c.view.Replicas = metrics.Some(len(c.pool.members))
	}
	c.pool.stale = false
}
