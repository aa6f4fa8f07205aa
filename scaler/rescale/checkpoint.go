package rescale

import (
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/scaler/words"
)

const (
	// askAgainAfter spaces out checkpoint requests.
	askAgainAfter = 5 * time.Second
	// hurryFor bounds the quick ticks spent on one wait.
	hurryFor = 2 * time.Minute
	// justCompleted covers one tick, and the 3 s for which Flink caches its statistics.
	justCompleted = 15 * time.Second
)

// rescalesOnCheckpoint reports whether Flink itself holds new bounds back until a checkpoint completes, as 2.x does.
// There the checkpoint comes after the bounds. On 1.x the bounds would abort it, so it comes first.
func (r *Rescale) rescalesOnCheckpoint(view *View) bool {
	return r.Route == ByBounds && view.Cluster.Version.AtLeast(2, 0)
}

// awaitCheckpoint holds the rescale back until the job can be restarted with little to replay.
func (r *Rescale) awaitCheckpoint(view *View) (Step, bool) {
	if r.Haste == Immediate {
		return Step{}, false
	}
	job := view.Job
	waiting := Step{Reason: decision.AwaitingCheckpoint, Message: "waiting for a checkpoint to restart from"}
	if r.overdue(view) {
		return abandon("no checkpoint completed within " + words.Duration(view.Patience)), true
	}
	if !AllRunning(job) || job.Checkpoints.Value.SavepointInProgress || !job.Checkpoints.Known {
		return waiting, true
	}
	if obstacle := Unsafe(job, r.Haste, view.MaxReplay); obstacle.Stands() {
		return abandon(obstacle.Message), true
	}
	if r.Route == ByBounds && job.Now.Sub(job.RunningSince) < job.Setup.Cooldown {
		waiting.Message = "waiting for Flink's cooldown to end"
		return waiting, true
	}
	if r.mayGoWithoutCheckpoint(view) || r.checkpointTaken(view) {
		return Step{}, false
	}
	waiting.Checkpoint = r.askForCheckpoint(view, askAgainAfter)
	waiting.Hurry = view.Now.Sub(r.PhaseBegan) < hurryFor
	return waiting, true
}

func (r *Rescale) mayGoWithoutCheckpoint(view *View) bool {
	job := view.Job
	if !mayReplay(job, view.MaxReplay) {
		return false
	}
	restartsLater := r.Deferred || r.Route == ByReplicas && r.To.Slots > r.From.Slots
	if restartsLater || r.rescalesOnCheckpoint(view) {
		return true
	}
	// Under overload a checkpoint queues behind the backlog. Waiting for it pays only while that is quicker than replaying.
	latest := job.Checkpoints.Value.Latest.Value
	// The last one may be from before the overload, so a long replay buys a wait whatever that took.
	replay := job.Now.Sub(latest.TriggeredAt)
	worthWaiting := min(replay/2, max(10*time.Second, latest.Duration*3/2, replay/6))
	return r.Haste == Urgent && !r.AskedAt.IsZero() && view.Now.Sub(r.PhaseBegan) >= worthWaiting
}

// checkpointTaken reports whether the checkpoint that was asked for has just completed.
// Where the request is refused, as YARN's proxy does any POST, a periodic one stands in for it.
func (r *Rescale) checkpointTaken(view *View) bool {
	checkpoints := &view.Job.Checkpoints.Value
	latest := &checkpoints.Latest.Value
	switch {
	case r.AskedAt.IsZero():
		return false
	case checkpoints.Requested == metrics.RequestFailed:
		ended := latest.TriggeredAt.Add(latest.Duration)
		return latest.TriggeredAt.After(view.Job.RunningSince) && view.Job.Now.Sub(ended).Abs() < justCompleted
	}
	return checkpoints.Requested == metrics.RequestCompleted && view.Now.Sub(r.AskedAt) < hurryFor+latest.Duration
}

func (r *Rescale) askForCheckpoint(view *View, gap time.Duration) bool {
	checkpoints, known := view.Job.Checkpoints.Get()
	if !known || checkpoints.Requested == metrics.RequestPending || checkpoints.SavepointInProgress || view.Now.Sub(r.AskedAt).Abs() < gap {
		return false
	}
	r.AskedAt = view.Now
	return true
}
