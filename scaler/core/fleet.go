package core

import (
	"fmt"
	"slices"
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/policies"
	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/scaler/rescale"
)

const (
	// freeingTakes covers the time for which Flink keeps a job's freed slots.
	freeingTakes = 3 * time.Minute
	packingTakes = 2 * time.Minute
)

// keepFleet sets the TaskManager count to what the jobs need.
func (c *Core) keepFleet() {
	t := &c.tick
	if !t.cluster.Target.Configured || t.restraint.Stands() || t.cluster.Rival != "" {
		return
	}
	if t.pool.registered == 0 && t.cluster.Target.Replicas.Value > 0 {
		// They are on their way, or the JobManager has just restarted. How many slots each brings is not known.
		return
	}
	defaults := t.policy.Job("")
	// A job that cannot be read may be in reactive mode, or not be ours to scale.
	manages := slices.ContainsFunc(c.jobs, func(j *job) bool { return j.managed() && j.live.Unreadable == "" })
	if !manages && (len(c.jobs) > 0 || !t.cluster.Session || defaults.Mode != policies.ModeActive) {
		return
	}
	need, slots := rescale.Need{Settled: true, Delay: defaults.ScaleDownDelay}, t.pool.spareSlots
	for _, j := range c.jobs {
		underWay, wanted := j.memory.Rescale, j.held()
		switch {
		case underWay == nil && j.live.Unreadable != "":
			wanted = min(wanted, t.pool.registered-t.pool.free)
		case underWay == nil:
		case underWay.Evicting() && j.live.Unreadable == "":
			wanted, need.Evict = underWay.To.Slots, true
		default:
			wanted = max(wanted, underWay.To.Slots)
		}
		if j.reactive() && underWay == nil && j.memory.Setbacks == 0 {
			// Its size is the count, which only a rescale changes.
			return
		}
		slots += wanted
		need.Rescaling = need.Rescaling || underWay != nil || within(t.now, j.memory.EndedAt, freeingTakes)
		// The TaskManagers that did come are about to be used.
		makingDo := within(t.now, j.memory.ShortAt, time.Minute)
		need.Settled = need.Settled && underWay == nil && !makingDo && rescale.AllRunning(j.live) && !j.lacksSlots() && !j.rules.freeze.Down
	}
	need.TaskManagers = min(max(t.pool.taskManagersFor(slots), t.policy.TaskManagers.Min, 1), t.pool.maxTaskManagers)
	packs := !need.Evict && c.pack(&need, slots)
	need.Evict = need.Evict || packs
	if action, ok := c.memory.Fleet.Reconcile(t.now, t.cluster, need); ok {
		t.outcome.Actions, t.outcome.Save = append(t.outcome.Actions, action), true
		for i := 0; packs && i < len(c.jobs); i++ {
			c.jobs[i].memory.countRescale(t.now)
		}
	}
}

// pack frees TaskManagers that stay in use only because tasks are spread over them. That restarts the jobs on them,
// so it takes a checkpoint of every job first. It reports true once those are done.
func (c *Core) pack(need *rescale.Need, slots int) bool {
	t, fleet := &c.tick, &c.memory.Fleet
	fits := slots <= need.TaskManagers*t.pool.slotsPerTaskManager
	due := need.Settled && fits && fleet.Surplus(t.now) > need.Delay+freeingTakes && !fleet.HandsOff(t.now) && !within(t.now, fleet.AskedAt, freeingTakes)
	if !due || len(c.jobs) == 0 || slices.ContainsFunc(c.jobs, func(j *job) bool { return !j.mayBeMoved(t) }) {
		c.packingSince = time.Time{}
		return false
	}
	message := fmt.Sprintf("tasks are spread over %d TaskManagers and would fit on %d; restarting from a checkpoint to free the rest", len(t.cluster.TaskManagers), need.TaskManagers)
	for i, j := range c.jobs {
		j.latest.Kind, j.latest.Reason, j.latest.Message = decision.Progress, decision.Packing, message
		t.outcome.Decisions[i] = j.latest
	}
	if !within(t.now, c.packingSince, packingTakes) {
		c.packingSince, t.outcome.Hurry = t.now, true
		for _, j := range c.jobs {
			t.outcome.Actions = append(t.outcome.Actions, decision.Action{Kind: decision.TriggerCheckpoint, JobID: j.id})
		}
		return false
	}
	if slices.ContainsFunc(c.jobs, func(j *job) bool { return j.live.Checkpoints.Value.Requested != metrics.RequestCompleted }) {
		t.outcome.Hurry = true
		return false
	}
	for _, j := range c.jobs {
		j.memory.Probation = nil
	}
	return true
}

func (j *job) mayBeMoved(t *tick) bool {
	shrink := proposal{haste: rescale.Planned}
	return j.managed() && j.reading().Known && j.doubtsShrinking(t).reason == "" &&
		!rescale.CannotLoseTaskManager(j.live).Stands() && !j.obstacle(t, &shrink).Stands()
}
