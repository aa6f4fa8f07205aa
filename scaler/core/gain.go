package core

import (
	"fmt"

	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/scaler/model"
	"github.com/flinkscaler/flinkscaler/scaler/rescale"
	"github.com/flinkscaler/flinkscaler/scaler/words"
)

// gainShowsAfter is the seconds of running, a full minute after the worst of the warm-up, that a gain is judged by.
const gainShowsAfter = 85.0

// Probe is a vertex's rate before it got more subtasks, and the factor by which that should rise.
type Probe struct {
	Vertex int     `json:"vertex"`
	Rate   float64 `json:"rate"`
	Gain   float64 `json:"gain"`
}

// probeFor is nil unless the size should speed up a vertex that the job is waiting for.
func (j *job) probeFor(to decision.Size) *Probe {
	i, stuck := j.stuckVertex()
	if !stuck || j.curves[i].Speed == 0 {
		return nil
	}
	curve := &j.curves[i]
	if gain := curve.OwnCapacity(to.Vertices[i].Parallelism) / curve.OwnCapacity(j.live.Vertices[i].Parallelism); gain >= leastGain {
		return &Probe{Vertex: i, Rate: j.meter.Vertices[i].Recent.Rate(), Gain: gain}
	}
	return nil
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
