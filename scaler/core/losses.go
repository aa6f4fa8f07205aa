package core

import (
	"slices"
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/scaler/rescale"
)

const (
	// lossShowsWithin is the most time between a restart and Flink's dropping the TaskManager that caused it,
	// or between a replacement's arrival and the restart onto it.
	lossShowsWithin = 90 * time.Second
	// TaskManagers also go with their nodes. A shrink that leaves them short of memory is the likelier culprit and
	// is cheap to undo, while undoing a growth leaves the job unable to keep up.
	lossesAfterShrink, lossesAfterGrowth = 2, 4
)

// Losses counts the TaskManagers that a job on probation has lost. A single loss costs several restarts, minutes
// apart: for the loss itself, and again when the replacement arrives.
type Losses struct {
	Count int       `json:"count"`
	At    time.Time `json:"at"`
	// FeltAt is when the job last lacked what it had lost.
	FeltAt time.Time `json:"feltAt"`
}

// roster notices TaskManagers that have gone. It is not stored.
type roster struct {
	ids    []string
	goneAt time.Time
}

func (r *roster) follow(now time.Time, registered []metrics.TaskManager) {
	if slices.EqualFunc(r.ids, registered, func(id string, tm metrics.TaskManager) bool { return id == tm.ID }) {
		return
	}
	before := r.ids
	r.ids = make([]string, len(registered))
	for i := range registered {
		r.ids[i] = registered[i].ID
	}
	if slices.ContainsFunc(before, func(id string) bool { return !slices.Contains(r.ids, id) }) {
		r.goneAt = now
	}
}

// followLosses reports whether the job's restarts are at present explained by a lost TaskManager.
func (j *job) followLosses(t *tick, restarts int) bool {
	probation, losses := j.memory.Probation, &j.memory.Probation.Losses
	if j.memory.Rescale != nil && probation.shrinks() {
		// A shrink takes TaskManagers away itself.
		return false
	}
	probation.roster.follow(t.now, t.cluster.TaskManagers)
	failedJustNow := within(t.now, probation.FailedAt, lossShowsWithin)
	hurt := !j.awaitsSlots() && (restarts > probation.Restarts || failedJustNow || !rescale.AllRunning(j.live))
	if goneAt := probation.roster.goneAt; hurt && within(t.now, goneAt, countSettles) && !within(goneAt, losses.At, oneIncident) {
		*losses = Losses{Count: losses.Count + 1, At: goneAt, FeltAt: t.now}
		if failedJustNow {
			probation.FailedAt = time.Time{}
		}
	}
	if losses.Count > 0 && rescale.AllRunning(j.live) && !rescale.RunsAt(j.live, probation.To) {
		losses.FeltAt = t.now
	}
	return within(t.now, losses.FeltAt, lossShowsWithin)
}

// inheritLosses goes on counting from one growth to the next, since the lag from a loss often causes the next.
func (p *Probation) inheritLosses(earlier *Probation) {
	if earlier != nil && !earlier.shrinks() && !p.shrinks() {
		p.Losses, p.roster = earlier.Losses, earlier.roster
	}
}

func (p *Probation) shrinks() bool { return p.To.Slots < p.From.Slots }

func (p *Probation) lostTooMany() bool {
	if p.shrinks() {
		return p.Losses.Count >= lossesAfterShrink
	}
	return p.Losses.Count >= lossesAfterGrowth
}

// lacksSlots reports whether the job runs below its bounds, and so will take a lost TaskManager's replacement.
func (j *job) lacksSlots() bool {
	return !j.reactive() && slices.ContainsFunc(j.live.Vertices, func(v metrics.Vertex) bool { return v.Parallelism < v.UpperBound.Value })
}
