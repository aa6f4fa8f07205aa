// Package core turns snapshots into decisions. It does no I/O and reads no clock,
// so the live loop and the simulator run the very same code.
//
// In each tick every job is observed and makes its own proposal. One step for the cluster then allocates the slots,
// and each job acts on what it was granted.
package core

import (
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/policies"
	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/scaler/forecast"
	"github.com/flinkscaler/flinkscaler/scaler/plan"
	"github.com/flinkscaler/flinkscaler/scaler/rescale"
)

// Restraint forbids acting on any job. The zero value allows it.
type Restraint = rescale.Obstacle

// Core is the controller. It is not safe for concurrent use.
type Core struct {
	memory Memory
	// jobs is in the order of the last snapshot.
	jobs    []*job
	tick    tick
	planner plan.Planner
	// packingSince is when the checkpoints for freeing TaskManagers that run tasks were asked for.
	packingSince time.Time
}

// tick is what all jobs share during one call of Tick.
type tick struct {
	now       time.Time
	policy    *policies.Policy
	cluster   *metrics.Cluster
	restraint Restraint
	pool      pool
	memory    *Memory
	planner   *plan.Planner
	outcome   decision.Outcome
	// replayed counts the steps of history that forecasts have gone through.
	replayed int
}

// New returns a core that goes on from memory; the zero Memory is a first start.
func New(memory Memory) *Core {
	if memory.Jobs == nil {
		memory.Jobs = map[string]*JobMemory{}
	}
	for _, job := range memory.Jobs {
		// The forecast numbers its steps from 1970, and cannot go before.
		if job != nil && job.Arrivals.Open <= int64(len(job.Arrivals.Levels)) {
			job.Arrivals = forecast.History{}
		}
	}
	return &Core{memory: memory}
}

// Tick takes in one snapshot and says what to do.
func (c *Core) Tick(policy *policies.Policy, snapshot *metrics.Snapshot, restraint Restraint) decision.Outcome {
	t := &c.tick
	*t = tick{
		now: snapshot.At, policy: policy, cluster: &snapshot.Cluster, restraint: restraint, memory: &c.memory, planner: &c.planner,
		pool:    poolOf(&snapshot.Cluster, &policy.TaskManagers, len(snapshot.Jobs)),
		outcome: decision.Outcome{Decisions: t.outcome.Decisions[:0], Actions: t.outcome.Actions[:0]},
	}
	c.match(snapshot)
	c.memory.Fleet.Observe(t.now, &t.cluster.Target)
	for _, j := range c.jobs {
		j.observe(t)
		j.propose(t)
	}
	c.allocate()
	for _, j := range c.jobs {
		j.act(t)
		t.outcome.Decisions = append(t.outcome.Decisions, j.latest)
	}
	c.keepFleet()
	for _, j := range c.jobs {
		j.live = nil
	}
	t.cluster = nil
	return t.outcome
}

// match lines c.jobs up with the snapshot's jobs.
func (c *Core) match(snapshot *metrics.Snapshot) {
	unchanged := len(c.jobs) == len(snapshot.Jobs)
	for i := 0; unchanged && i < len(c.jobs); i++ {
		unchanged = c.jobs[i].id == snapshot.Jobs[i].ID && c.jobs[i].name == snapshot.Jobs[i].Name
	}
	if !unchanged {
		c.rematch(snapshot)
	}
	for i, j := range c.jobs {
		j.live, j.memory.SeenAt = &snapshot.Jobs[i], snapshot.At
	}
	if !unchanged && len(c.jobs) > 0 {
		c.memory.forgetAbsent(snapshot.At)
	}
}

func (c *Core) rematch(snapshot *metrics.Snapshot) {
	namesakes, byName, twinsByID := map[string]int{}, map[string]*job{}, map[string]*job{}
	for i := range snapshot.Jobs {
		namesakes[snapshot.Jobs[i].Name]++
	}
	for _, j := range c.jobs {
		if j.twin {
			twinsByID[j.id] = j
		} else {
			byName[j.name] = j
		}
	}
	c.jobs = make([]*job, len(snapshot.Jobs))
	for i := range snapshot.Jobs {
		live := &snapshot.Jobs[i]
		j, twin := byName[live.Name], namesakes[live.Name] > 1
		if twin {
			j = twinsByID[live.ID]
		}
		switch {
		case j != nil:
		case twin:
			// What twins show cannot be told apart by name, so none of it is kept.
			j = &job{memory: &JobMemory{}, twin: true}
		default:
			j = &job{memory: c.memory.job(live.Name)}
		}
		j.name, j.id, c.jobs[i] = live.Name, live.ID, j
	}
}

// Memory returns what is to be stored. It is valid until the next tick.
func (c *Core) Memory() Memory { return c.memory }

// Warm fills in a job's past arrival rates, one for each step from start on, where it has none of its own. NaN is a gap.
func (c *Core) Warm(name string, start time.Time, step time.Duration, rates []float64) {
	memory := c.memory.job(name)
	if memory.SeenAt.IsZero() {
		memory.SeenAt = start.Add(time.Duration(len(rates)) * step)
	}
	forecast.New(&memory.Arrivals, []*time.Location{time.UTC}).Warm(start, step, rates)
	for _, j := range c.jobs {
		if j.memory == memory {
			j.forecaster, j.planDue = nil, true
		}
	}
}
