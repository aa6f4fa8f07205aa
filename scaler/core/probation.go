package core

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/scaler/model"
	"github.com/flinkscaler/flinkscaler/scaler/rescale"
	"github.com/flinkscaler/flinkscaler/scaler/words"
)

const (
	probationLasts = 15 * time.Minute
	// oneIncident groups restarts: the loss of a single TaskManager causes several within half a minute.
	oneIncident = 45 * time.Second
	// countSettles covers the age of Flink's restart count.
	countSettles = 25 * time.Second
	// gainShowsAfter is the seconds of running, a full minute after the worst of the warm-up, that a gain is judged by.
	gainShowsAfter = 85.0
	// A size that failed is avoided for a term that doubles with each repeat, since the cause may have been a passing one.
	// For the first hour, so is every step towards it.
	firstFailedTerm, longestFailedTerm, failedSizeShock = 2 * time.Hour, 24 * time.Hour, time.Hour
)

// Probation watches the outcome of a rescale.
type Probation struct {
	From decision.Size `json:"from"`
	To   decision.Size `json:"to"`
	// Restarts is the count up to which the job's restarts are accounted for; negative until it is known.
	Restarts int `json:"restarts"`
	// Reached is the most slots that the job has run on while on its way to To.
	Reached int `json:"reached,omitempty"`
	// Settled is set once the job has run at its new size, and FailedAt when it has then failed.
	Settled  bool      `json:"settled,omitempty"`
	FailedAt time.Time `json:"failedAt,omitzero"`
	Losses   Losses    `json:"losses,omitzero"`
	roster   roster
	// Probe is set when the rescale is to speed up a vertex that could not keep up.
	Probe *Probe `json:"probe,omitempty"`
}

// Probe is a vertex's rate before it got more subtasks, and the factor by which that should rise.
type Probe struct {
	Vertex int     `json:"vertex"`
	Rate   float64 `json:"rate"`
	Gain   float64 `json:"gain"`
}

// FailedSize is a rescale that was undone because the job kept failing.
type FailedSize struct {
	From decision.Size `json:"from"`
	To   decision.Size `json:"to"`
	At   time.Time     `json:"at"`
	Term time.Duration `json:"term"`
}

func (m *JobMemory) noteFailure(now time.Time, probation *Probation) {
	term := firstFailedTerm
	if earlier := m.Failed; earlier != nil && within(now, earlier.At, 2*longestFailedTerm) {
		// An undo that is held back comes here on every tick.
		if term = earlier.Term; !within(now, earlier.At, probationLasts) || !sameSize(earlier.To, probation.To) {
			term *= 2
		}
	}
	m.Failed = &FailedSize{From: probation.From, To: probation.To, At: now, Term: min(max(term, firstFailedTerm), longestFailedTerm)}
}

// limits keeps a vertex on the good side of the failure.
func (f *FailedSize) limits(now time.Time, id string) (least, most int) {
	least, most = 1, math.MaxInt
	if f == nil || !within(now, f.At, f.Term) {
		return least, most
	}
	i := slices.IndexFunc(f.From.Vertices, func(v decision.VertexSize) bool { return v.ID == id })
	if i < 0 || i >= len(f.To.Vertices) {
		return least, most
	}
	good, bad := f.From.Vertices[i].Parallelism, f.To.Vertices[i].Parallelism
	limit := good
	if !within(now, f.At, failedSizeShock) {
		limit += (bad - good) / 2
	}
	switch grew := f.To.Slots >= f.From.Slots; {
	case grew && bad > good:
		most = limit
	case !grew && bad < good:
		least = limit
	}
	return least, most
}

func (j *job) beginProbation(to decision.Size) *Probation {
	probation := &Probation{From: j.memory.Size, To: to, Restarts: -1}
	probation.inheritLosses(j.memory.Probation)
	i, stuck := j.stuckVertex()
	if !stuck || j.curves[i].Speed == 0 {
		return probation
	}
	curve := &j.curves[i]
	if gain := curve.OwnCapacity(to.Vertices[i].Parallelism) / curve.OwnCapacity(j.live.Vertices[i].Parallelism); gain >= leastGain {
		probation.Probe = &Probe{Vertex: i, Rate: j.meter.Vertices[i].Recent.Rate(), Gain: gain}
	}
	return probation
}

// stuckVertex finds the vertex that the job is waiting for.
func (j *job) stuckVertex() (int, bool) {
	if reading := j.reading(); reading.Saturated() {
		return reading.Busiest, true
	}
	return j.bottleneck, j.stuckUnseen(j.bottleneck)
}

// stuckUnseen reports whether the job cannot keep up although no vertex is fully busy.
func (j *job) stuckUnseen(vertex int) bool {
	return j.flatOut() && !j.reading().Saturated() || j.nodes[vertex].Source && model.Unhindered(&j.meter, vertex)
}

// undoIfFailing goes back to the size before a rescale once the job has failed twice after it, or keeps losing TaskManagers.
func (j *job) undoIfFailing(t *tick) (proposal, bool) {
	memory := j.memory
	probation, underWay := memory.Probation, memory.Rescale
	if probation == nil {
		return proposal{}, false
	}
	if underWay == nil && !within(t.now, memory.EndedAt, probationLasts) || !j.managed() {
		memory.Probation = nil
		return proposal{}, false
	}
	if slots := j.held(); underWay != nil && probation.Restarts >= 0 && slots > max(probation.From.Slots, probation.Reached) && slots < probation.To.Slots {
		// Flink restarts on TaskManagers as they arrive, so a size on the way means one restart more.
		probation.Restarts, probation.Reached = probation.Restarts+1, slots
	}
	restarts, known := j.live.Restarts.Get()
	recovering := j.followLosses(t, restarts)
	switch {
	case probation.lostTooMany():
		return j.undoAsFailing(t)
	case !known:
	case probation.Restarts < 0 || underWay != nil && underWay.Phase != rescale.Applying:
		probation.Restarts = restarts + j.restartsToExpect(t)
	case recovering:
		probation.Restarts = max(probation.Restarts, restarts)
	case !probation.Settled && underWay == nil && rescale.AllRunning(j.live) && j.live.Now.Sub(j.live.RunningSince) >= countSettles:
		probation.Settled, probation.Restarts = true, restarts
	case restarts > probation.Restarts && (probation.FailedAt.IsZero() || within(t.now, probation.FailedAt, oneIncident)):
		probation.Restarts, probation.FailedAt = restarts, sinceTrue(probation.FailedAt, t.now, true)
	case restarts > probation.Restarts:
		return j.undoAsFailing(t)
	}
	return proposal{}, false
}

func (j *job) undoAsFailing(t *tick) (proposal, bool) {
	j.memory.noteFailure(t.now, j.memory.Probation)
	haste := rescale.Immediate
	if rescale.AllRunning(j.live) && j.upFor(t) > warmUp {
		// It has run for long enough to have something to replay.
		haste = rescale.Urgent
	}
	return j.undo(t, decision.UndoFailing, haste, "the job keeps failing at its new size, which is avoided for "+words.Duration(j.memory.Failed.Term))
}

// restartsToExpect allows for Flink restarting on the slots at hand before its TaskManagers arrive.
func (j *job) restartsToExpect(t *tick) int {
	if t.cluster.Elastic || j.reactive() {
		return 2
	}
	return 1
}

// judgeGain checks that a vertex which got more subtasks has got faster. Until that is clear, the job does not grow again.
func (j *job) judgeGain(t *tick) (proposal, bool) {
	probation := j.memory.Probation
	if probation == nil || probation.Probe == nil {
		return proposal{}, false
	}
	probe := probation.Probe
	if probe.Vertex < 0 || probe.Vertex >= len(j.nodes) {
		probation.Probe = nil
		return proposal{}, false
	}
	meter, learned := &j.meter.Vertices[probe.Vertex], &j.memory.Model.Vertices[probe.Vertex]
	rate := meter.Minute.Rate()
	gained := rate >= probe.Rate*(1+min((probe.Gain-1)/4, 0.1))
	if !gained && (meter.Total().Seconds < gainShowsAfter || !meter.FullMinute()) {
		return hold(decision.Measuring, fmt.Sprintf("%s; checking that %q has got faster", j.loadInWords(), learned.Name)), true
	}
	stillStuck := meter.Minute.Saturated() || j.stuckUnseen(probe.Vertex)
	if gained || !stillStuck || j.gotNoCores(t, probation) {
		probation.Probe = nil
		return proposal{}, false
	}
	cause := "something outside Flink limits it"
	if learned.HasHotKey(j.nodes[probe.Vertex].Split) {
		cause = "a hot key or partition keeps one subtask fully busy"
	}
	if !learned.Ceiling.InForce(t.now) {
		learned.HitCeiling(max(rate, probe.Rate), j.nodes[probe.Vertex].Split, t.now)
	}
	return j.undo(t, decision.UndoNoGain, rescale.Urgent, fmt.Sprintf("%q did %s records/s before and does %s now, so %s; it is tried again in %s",
		learned.Name, words.Amount(probe.Rate), words.Amount(rate), cause, words.Duration(learned.Ceiling.Term)))
}

// undo goes back as far as the policy allows. Past a limit, the same rescale would be forced again, and undone again.
func (j *job) undo(t *tick, reason decision.Reason, haste rescale.Haste, why string) (proposal, bool) {
	from, before := j.memory.Probation.To, j.memory.Probation.From
	to := j.withinLimits(from, before)
	if to.TaskManagers = t.pool.taskManagersFor(to.Slots); j.reactive() {
		to.TaskManagers = max(to.TaskManagers, t.policy.TaskManagers.Min)
	}
	if sameSize(to, from) || to.Slots > max(from.Slots, t.pool.budgetSlots) || j.reactive() && !sameSize(to, before) {
		j.memory.Probation = nil
		return proposal{}, false
	}
	return proposal{
		reason: reason, to: to, haste: haste, message: changeInWords(from, to) + ": " + why,
		trail: []decision.Step{{Reason: reason, From: from.Slots, To: to.Slots}},
	}, true
}
