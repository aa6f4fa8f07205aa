package cluster

import (
	"errors"
	"slices"
	"time"

	"github.com/flinkscaler/flinkscaler/sim/jobmodel"
)

// The adaptive scheduler's defaults.
const (
	cooldown = 30 * time.Second
	// With fewer slots than it wants, Flink 2 runs on for WaitWhileRunning, and a stopped job waits for WaitWhileDown.
	WaitWhileRunning  = 60 * time.Second
	WaitWhileDown     = 10 * time.Second
	intervalsToWait   = 3
	failuresThatForce = 2
)

// crashAfter is how long a size that crash-loops runs each time.
const crashAfter = 15 * time.Second

// ErrReactive is Flink's answer to new bounds in reactive mode.
var ErrReactive = errors.New("cannot change the parallelism of a job running in reactive mode")

type phase uint8

const (
	// waiting for slots, the job is CREATED. While restoring it is RUNNING, but processes nothing.
	waiting phase = iota
	restoring
	processing
)

// scheduler is Flink's adaptive scheduler.
type scheduler struct {
	bounds, running []int
	// wantedSlots is what the bounds take.
	wantedSlots int
	phase       phase
	// phaseEnd is when the wait or the restore ends, or when a crash-looping job next fails.
	phaseEnd     time.Duration
	runningSince time.Duration
	restarts     int
	// forgottenRestarts are those from before the JobManager's own.
	forgottenRestarts int
	// firstChange and lastChange are when bounds or slots changed in a way that a rescale has yet to follow.
	firstChange, lastChange time.Duration
	failedCheckpoints       int
	// caused is set when the controller is behind the restart under way.
	caused bool
	// crashesAbove holds, for each vertex, the largest parallelism that works; 0 is any.
	crashesAbove []int
}

func newScheduler(bounds []int) scheduler {
	return scheduler{bounds: bounds, firstChange: never, crashesAbove: make([]int, len(bounds))}
}

// Cooldown is how long after a restart Flink holds back the next rescale.
func (g *Graph) Cooldown() time.Duration {
	if g.Flink.AtLeast(1, 19) {
		return cooldown
	}
	return 0
}

// RescalesOnCheckpoint reports whether Flink waits for a checkpoint before it rescales.
func (g *Graph) RescalesOnCheckpoint() bool { return g.Flink.AtLeast(2, 0) }

// SetBounds sets the upper bound of each vertex's parallelism.
func (c *Cluster) SetBounds(upper []int) error {
	if c.graph.Deployment == jobmodel.Reactive {
		return ErrReactive
	}
	if err := c.graph.checkBounds(upper); err != nil {
		return err
	}
	if slices.Equal(upper, c.scheduler.bounds) {
		return nil
	}
	copy(c.scheduler.bounds, upper)
	c.followBounds()
	c.noteChange()
	c.settle()
	return nil
}

func (c *Cluster) slots() int { return c.pool.ready * c.graph.TaskManager.Slots }

func (c *Cluster) hasWantedSlots() bool { return c.slots() >= c.scheduler.wantedSlots }

func (c *Cluster) wouldChange() bool {
	return !slices.Equal(c.graph.Fit(c.scheduler.bounds, c.slots()), c.scheduler.running)
}

// noteChange follows new bounds or new slots.
func (c *Cluster) noteChange() {
	s := &c.scheduler
	c.pool.stale = true
	if s.phase == waiting || c.hasWantedSlots() && !c.wouldChange() {
		s.firstChange = never
		return
	}
	s.firstChange, s.lastChange, s.failedCheckpoints = min(s.firstChange, c.now), c.now, 0
}

func (c *Cluster) cooldownEnd() time.Duration { return c.scheduler.runningSince + c.graph.Cooldown() }

// rescaleAt is when a change is acted on, unless a checkpoint comes first.
func (c *Cluster) rescaleAt() time.Duration {
	switch s := &c.scheduler; {
	case s.firstChange == never:
		return never
	case !c.graph.RescalesOnCheckpoint():
		return c.cooldownEnd()
	case c.hasWantedSlots():
		return max(c.cooldownEnd(), s.lastChange+intervalsToWait*c.graph.Checkpoint.Interval)
	default:
		return max(c.cooldownEnd(), s.firstChange+WaitWhileRunning)
	}
}

func (c *Cluster) checkpointEnded(completed bool) {
	s := &c.scheduler
	if s.firstChange == never || !c.graph.RescalesOnCheckpoint() || c.now < c.cooldownEnd() || !c.hasWantedSlots() {
		return
	}
	if s.failedCheckpoints++; completed || s.failedCheckpoints >= failuresThatForce {
		c.rescale()
	}
}

func (c *Cluster) schedulerDue() time.Duration {
	if c.scheduler.phase == waiting && c.slots() < c.graph.Groups {
		return never
	}
	return min(c.scheduler.phaseEnd, c.rescaleAt())
}

func (c *Cluster) runScheduler() {
	s := &c.scheduler
	if c.rescaleAt() <= c.now {
		c.rescale()
	}
	if s.phase == processing && s.phaseEnd <= c.now {
		c.stop(false, c.waitForSlots())
	}
	if s.phase == waiting && (c.hasWantedSlots() || s.phaseEnd <= c.now && c.slots() >= c.graph.Groups) {
		c.deploy()
	}
	if s.phase == restoring && s.phaseEnd <= c.now {
		c.resume()
	}
}

func (c *Cluster) rescale() {
	c.scheduler.firstChange = never
	switch {
	case !c.wouldChange() && c.graph.Flink.AtLeast(1, 19):
	case c.graph.RescalesOnCheckpoint():
		c.stop(true, 0)
	default:
		c.stop(true, c.waitForSlots())
	}
}

func (c *Cluster) waitForSlots() time.Duration {
	if c.graph.Deployment == jobmodel.Reactive {
		return 0
	}
	return WaitWhileDown
}

// stop cancels the tasks. The job then waits for the slots that it wants, up to the given time.
func (c *Cluster) stop(caused bool, wait time.Duration) {
	s := &c.scheduler
	if s.phase == waiting {
		return
	}
	if !caused {
		c.totals.Failures++
	}
	s.phase, s.phaseEnd, s.firstChange, s.caused = waiting, c.now+wait, never, caused
	s.restarts++
	c.checkpoints.abort()
	c.flow.rewind(c.checkpoints.offsets, toSeconds(c.now))
	c.pool.stale = true
}

// deploy starts the tasks on the slots that there are.
func (c *Cluster) deploy() {
	s := &c.scheduler
	size := c.graph.Fit(s.bounds, c.slots())
	if s.caused || !slices.Equal(size, s.running) {
		c.totals.Rescales++
		c.changes = append(c.changes, Change{c.now, c.reason, c.message, c.graph.TaskManagersFor(size), size})
	}
	s.running, s.phase, s.phaseEnd, s.runningSince = size, restoring, c.now+c.config.Job.RestartTime, c.now
	c.flow.resize(size)
	c.pool.place(c.graph.SlotsFor(size), c.graph.TaskManager.Slots, c.now)
	c.followBounds()
}

// resume ends the restore.
func (c *Cluster) resume() {
	c.scheduler.phase = processing
	c.checkpoints.periodicAt = c.now + c.graph.Checkpoint.Interval
	c.planCrash()
}

func (c *Cluster) planCrash() {
	s := &c.scheduler
	s.phaseEnd = never
	for i, most := range s.crashesAbove {
		if most > 0 && s.running[i] > most {
			s.phaseEnd = c.now + crashAfter
		}
	}
}
