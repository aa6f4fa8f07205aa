// Package rescale holds the steps that take a job from one size to another, and those that set the TaskManager count.
// Each step follows from what the cluster shows, so the process may be killed at any of them.
package rescale

import (
	"fmt"
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/scaler/words"
)

// SlowestStart is how long TaskManagers may take. Giving up withdraws the request, so those that need a new node would never come.
const SlowestStart = 25 * time.Minute

// Haste says how much a rescale may skip.
type Haste string

const (
	// Planned goes ahead only on a checkpoint taken for it.
	Planned Haste = "planned"
	// Urgent waits briefly for one, then goes from the last good one.
	Urgent Haste = "urgent"
	// Immediate is for a job that keeps failing, and so takes no checkpoints.
	Immediate Haste = "immediate"
)

// Route is how the new size is brought about.
type Route string

const (
	ByBounds Route = "bounds"
	// ByReplicas is for reactive mode.
	ByReplicas Route = "replicas"
	// ByEviction removes TaskManagers and lowers the bounds while the job is down. Where Flink would leave the tasks
	// spread over all TaskManagers, that takes one restart instead of two.
	ByEviction Route = "eviction"
)

// Phase is the step that a rescale has reached.
type Phase string

const (
	GettingSlots  Phase = ""
	Checkpointing Phase = "checkpointing"
	Applying      Phase = "applying"
)

// Rescale is a change of size under way.
type Rescale struct {
	From  decision.Size `json:"from"`
	To    decision.Size `json:"to"`
	Haste Haste         `json:"haste"`
	Route Route         `json:"route"`
	// Deferred is set when the new bounds change nothing until Flink's new TaskManagers arrive.
	Deferred bool `json:"deferred,omitempty"`

	Phase      Phase     `json:"phase,omitempty"`
	Began      time.Time `json:"began"`
	PhaseBegan time.Time `json:"phaseBegan"`
	// RunningSince identifies the attempt that the rescale ends.
	RunningSince time.Time `json:"runningSince"`
	// AskedAt and WrittenAt are when a checkpoint was last asked for, and the bounds last written.
	AskedAt   time.Time `json:"askedAt,omitzero"`
	WrittenAt time.Time `json:"writtenAt,omitzero"`
	// LackedAt is when slots were last missing, and FallbackSince when the job could first have made do with fewer.
	LackedAt      time.Time `json:"lackedAt,omitzero"`
	FallbackSince time.Time `json:"fallbackSince,omitzero"`
}

// View is what a step goes by.
type View struct {
	Now     time.Time
	Cluster *metrics.Cluster
	Job     *metrics.Job
	// Room is set once the job may take its new size, and SlotsPresent once the slots for it are registered.
	Room, SlotsPresent bool
	// Fallback is set when the job would get faster on the slots that it can have without new TaskManagers.
	Fallback  bool
	MaxReplay time.Duration
	// Patience is how long a checkpoint or the restart may each take, and how long a fallback is left unused.
	Patience time.Duration
}

// Step is what to do in this tick.
type Step struct {
	Reason  decision.Reason
	Message string
	// Checkpoint asks for one. Bounds, if not empty, is to be written.
	Checkpoint bool
	Bounds     []decision.VertexSize
	Hurry      bool
	// Done ends the rescale. SlotsLacking is set when it ended for want of slots.
	Done, SlotsLacking bool
}

// Evicting reports whether TaskManagers are to be removed now, whatever they run.
func (r *Rescale) Evicting() bool {
	return r.Phase == Applying && r.Route != ByBounds && r.To.Slots < r.From.Slots
}

// Advance takes the rescale as far as the view allows.
func (r *Rescale) Advance(view *View) Step {
	if r.Phase != Applying && AllRunning(view.Job) && RunsAt(view.Job, r.To) && r.Haste != Immediate {
		// The process was killed after the write, and the stored phase is an earlier one.
		return r.done(view)
	}
	r.followSlots(view)
	if r.Phase == GettingSlots {
		if step, waiting := r.awaitSlots(view); waiting {
			return step
		}
		r.enter(Checkpointing, view)
	}
	if r.Phase == Checkpointing {
		if step, waiting := r.awaitCheckpoint(view); waiting {
			return step
		}
		r.enter(Applying, view)
		r.RunningSince = view.Job.RunningSince
	}
	return r.apply(view)
}

func (r *Rescale) enter(phase Phase, view *View) { r.Phase, r.PhaseBegan = phase, view.Now }

func (r *Rescale) followSlots(view *View) {
	if !view.SlotsPresent {
		r.LackedAt = view.Now
	}
	if !view.Fallback {
		r.FallbackSince = time.Time{}
	} else if r.FallbackSince.IsZero() {
		r.FallbackSince = view.Now
	}
}

// overdue reports whether the phase has taken too long. Waiting for slots has its own limit, and the restart's begins when they are there.
func (r *Rescale) overdue(view *View) bool {
	passed := func(since time.Time, span time.Duration) bool { return view.Now.Sub(since).Abs() > span }
	switch {
	case !passed(r.PhaseBegan, view.Patience):
		return false
	case r.Phase == Checkpointing:
		return true
	case view.SlotsPresent:
		return passed(r.LackedAt, view.Patience)
	}
	return passed(r.PhaseBegan, SlowestStart) || view.Fallback && passed(r.FallbackSince, view.Patience)
}

// waited is how long the phase has taken, in words.
func (r *Rescale) waited(view *View) string {
	return words.Duration(view.Now.Sub(r.PhaseBegan).Abs().Truncate(time.Minute))
}

func (r *Rescale) awaitSlots(view *View) (Step, bool) {
	switch {
	case view.Room || r.Haste == Immediate || r.Route == ByReplicas || r.To.Slots <= r.From.Slots:
		return Step{}, false
	case r.overdue(view):
		step := abandon(fmt.Sprintf("the %d slots did not come within %s", r.To.Slots, r.waited(view)))
		step.SlotsLacking = true
		return step, true
	}
	return r.awaitingSlots(), true
}

func (r *Rescale) awaitingSlots() Step {
	return Step{Reason: decision.AwaitingTaskManagers, Message: fmt.Sprintf("waiting for %d slots; the job runs on meanwhile", r.To.Slots)}
}

func (r *Rescale) done(view *View) Step {
	return Step{Reason: decision.Rescaled, Done: true, Message: "running at its new size after " + words.Duration(view.Now.Sub(r.Began))}
}

func abandon(why string) Step {
	return Step{Reason: decision.RescaleAbandoned, Message: "the job keeps its size: " + why, Done: true}
}
