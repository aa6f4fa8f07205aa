package rescale

import (
	"fmt"
	"slices"
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/scaler/decision"
)

const (
	writeAgainAfter, writeBlindAfter = 8 * time.Second, time.Minute
	// keepFreshEvery spaces the checkpoints taken while TaskManagers are awaited: Flink may restart at any moment then.
	keepFreshEvery = 15 * time.Second
	// boundsSettle is the pause that Flink 2.x needs between new bounds and the checkpoint that is to set them off.
	boundsSettle = 500 * time.Millisecond
	// evictionWait is how long the bounds wait for the job to go down, once its TaskManagers were told to stop.
	evictionWait = 45 * time.Second
)

// apply writes the bounds and sees the restart through.
func (r *Rescale) apply(view *View) Step {
	job := view.Job
	up := AllRunning(job)
	restarted := !job.RunningSince.Equal(r.RunningSince)
	switch {
	case up && r.reached(view, restarted):
		return r.done(view)
	case up && r.overdue(view):
		return r.giveUp(view)
	case up && !restarted && r.checkpointFailed(view):
		step := abandon("the checkpoint for the rescale failed")
		step.Bounds = r.From.Vertices
		return step
	}
	step := Step{Reason: decision.AwaitingRestart, Message: "waiting for Flink to restart the job at its new size"}
	if !view.SlotsPresent {
		step = r.awaitingSlots()
	}
	if r.Route == ByEviction && up && !restarted && view.Now.Sub(r.PhaseBegan).Abs() < evictionWait {
		step.Hurry = true
		return step
	}
	if r.Route != ByReplicas && r.boundsDue(view) {
		r.WrittenAt, step.Bounds, step.Hurry = view.Now, r.To.Vertices, r.rescalesOnCheckpoint(view) || r.Deferred
		return step
	}
	if up && !r.Evicting() && view.Now.Sub(r.WrittenAt).Abs() >= boundsSettle {
		step.Checkpoint = r.needsCheckpoint(view)
	}
	return step
}

func (r *Rescale) needsCheckpoint(view *View) bool {
	if view.SlotsPresent && r.rescalesOnCheckpoint(view) {
		return r.askForCheckpoint(view, askAgainAfter)
	}
	return (!view.SlotsPresent || r.Route == ByReplicas) && r.askForCheckpoint(view, keepFreshEvery)
}

// checkpointFailed spots a planned rescale that Flink 2.x would now force from an old checkpoint.
// The restart itself aborts checkpoints and shows a few seconds late, hence the wait.
func (r *Rescale) checkpointFailed(view *View) bool {
	checkpoints := &view.Job.Checkpoints.Value
	return r.Haste == Planned && r.rescalesOnCheckpoint(view) && r.AskedAt.After(r.PhaseBegan) &&
		checkpoints.Failing && checkpoints.Requested == metrics.RequestFailed && view.Now.Sub(r.AskedAt) >= askAgainAfter
}

func (r *Rescale) reached(view *View, restarted bool) bool {
	if r.Route == ByReplicas && restarted && len(view.Cluster.TaskManagers) == r.To.TaskManagers && allInUse(view.Cluster) {
		// Flink shares the slots among slot sharing groups in its own way.
		return true
	}
	return RunsAt(view.Job, r.To)
}

// RunsAt reports whether every vertex has the size's parallelism.
func RunsAt(job *metrics.Job, size decision.Size) bool {
	return matches(job, size, func(vertex *metrics.Vertex) int { return vertex.Parallelism })
}

// boundsDue reports whether the bounds are to be written, or written again. A job that is down does not show them.
func (r *Rescale) boundsDue(view *View) bool {
	since := view.Now.Sub(r.WrittenAt).Abs()
	if len(view.Job.Vertices) == 0 {
		return since >= writeBlindAfter
	}
	return since >= writeAgainAfter && !matches(view.Job, r.To, func(vertex *metrics.Vertex) int { return vertex.UpperBound.Value })
}

func matches(job *metrics.Job, size decision.Size, value func(*metrics.Vertex) int) bool {
	if len(job.Vertices) != len(size.Vertices) {
		return false
	}
	for i := range job.Vertices {
		if job.Vertices[i].ID != size.Vertices[i].ID || value(&job.Vertices[i]) != size.Vertices[i].Parallelism {
			return false
		}
	}
	return true
}

// giveUp sets the bounds to what runs, so that slots that come later cause no restart at a time of Flink's choosing.
func (r *Rescale) giveUp(view *View) Step {
	step := abandon("Flink did not rescale it within " + r.waited(view))
	if !RunsAt(view.Job, r.From) {
		step.Reason, step.Message = decision.RescaledPartly, fmt.Sprintf("the job restarted, but had not reached %d slots after %s", r.To.Slots, r.waited(view))
	}
	step.SlotsLacking = !view.SlotsPresent
	if r.Route != ByReplicas {
		for i := range view.Job.Vertices {
			vertex := &view.Job.Vertices[i]
			step.Bounds = append(step.Bounds, decision.VertexSize{ID: vertex.ID, Name: vertex.Name, Parallelism: vertex.Parallelism})
		}
	}
	return step
}

// allInUse does not go by free slots alone: during its cooldown a reactive job holds new slots without running on them.
func allInUse(cluster *metrics.Cluster) bool {
	return !slices.ContainsFunc(cluster.TaskManagers, func(tm metrics.TaskManager) bool { return tm.FreeSlots > 0 || !tm.RunsTasks.Or(false) })
}
