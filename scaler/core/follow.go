package core

import (
	"slices"
	"time"

	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/scaler/rescale"
)

const droppedByRestart = "the rescale is dropped: the job was redeployed, or its JobManager restarted"

// followDeployment drops what belonged to an earlier deployment, or to the JobManager before its restart.
func (j *job) followDeployment(t *tick) {
	live, memory := j.live, j.memory
	if live.StartedAt.IsZero() || memory.ID == live.ID && memory.StartedAt.Equal(live.StartedAt) {
		return
	}
	if memory.Rescale != nil {
		j.endRecord(decision.RescaleAbandoned, droppedByRestart)
		j.interrupted, memory.Rescale = memory.Rescale, nil
	}
	if memory.ID != live.ID {
		memory.Failed, memory.TooSmall = nil, TooSmall{}
		memory.Model.Doubt()
	}
	memory.ID, memory.StartedAt = live.ID, live.StartedAt
	memory.Bounds, memory.Probation, memory.OutsideAt, memory.Setbacks = nil, nil, time.Time{}, 0
	j.nodes, memory.Reversals, t.outcome.Save = nil, nil, true
}

// concludeInterrupted needs a running job: with high availability, bounds that were written outlast the JobManager.
func (j *job) concludeInterrupted() {
	switch {
	case j.interrupted == nil:
	case rescale.RunsAt(j.live, j.interrupted.To):
		j.cutShort(decision.Rescaled, "it came back at its new size after a redeploy, or a restart of its JobManager")
	default:
		j.cutShort(decision.RescaleAbandoned, droppedByRestart)
	}
	j.interrupted = nil
}

// cutShort ends the rescale under way, and leaves act to say so.
func (j *job) cutShort(result decision.Reason, message string) {
	j.endRecord(result, message)
	j.memory.Rescale, j.ending = nil, rescale.Step{Done: true, Reason: result, Message: message}
}

// followGraph keeps the layout and the size in step with the running job.
func (j *job) followGraph(t *tick) {
	j.concludeInterrupted()
	vertices, memory := j.live.Vertices, j.memory
	sameVertices := len(j.nodes) == len(vertices) && len(memory.Model.Vertices) == len(vertices)
	for i := 0; sameVertices && i < len(vertices); i++ {
		sameVertices = memory.Model.Vertices[i].ID == vertices[i].ID
	}
	if !sameVertices {
		memory.Model.Adopt(vertices)
		j.dropWhatDoesNotFit()
		j.ladder.Rungs = j.ladder.Rungs[:0]
		j.mix, j.inputs = make([]float64, len(vertices)), make([][]string, len(vertices))
		j.curves, j.plan, j.plannedAt = nil, nil, time.Time{}
		for i := range vertices {
			for _, input := range vertices[i].Inputs {
				j.inputs[i] = append(j.inputs[i], vertices[input.From].ID)
			}
		}
	}
	repartitioned := j.followPartitions(t)
	j.followRules(t, !sameVertices || repartitioned)
	if !sameVertices || !rescale.RunsAt(j.live, memory.Size) {
		memory.Size = j.sizeOf(t, func(i int) int { return vertices[i].Parallelism })
		j.planDue, j.hotSince, j.verdict = true, time.Time{}, proposal{}
		// The room that more TaskManagers had is gone.
		j.heapRoom.Clear()
		j.cpuRoom.Clear()
	}
}

func (j *job) dropWhatDoesNotFit() {
	vertices, memory := j.live.Vertices, j.memory
	if r := memory.Rescale; r != nil && (!fits(r.From, vertices) || !fits(r.To, vertices)) {
		j.cutShort(decision.RescaleAbandoned, "the rescale is dropped: its sizes do not fit the job")
	}
	if p := memory.Probation; p != nil && (!fits(p.From, vertices) || !fits(p.To, vertices)) {
		memory.Probation = nil
	}
}

// partitions is 0 for a vertex that has none, or does not tell.
func (j *job) partitions(i int) int {
	if written := j.rules.vertices[i].Partitions; written > 0 {
		return written
	}
	return j.memory.Model.Vertices[i].Partitions
}

// followPartitions remembers partition counts, which vanish from Flink's metrics for a while after each restart.
func (j *job) followPartitions(t *tick) (changed bool) {
	for i := range j.live.Vertices {
		source, learned := &j.live.Vertices[i].Source, &j.memory.Model.Vertices[i]
		count := source.Partitions.Value
		// Subtasks report their partitions one by one, so a lower count is believed only once the job has settled.
		if count > learned.Partitions || j.showsFewerPartitions(i) && j.upFor(t) > warmUp {
			learned.Partitions, changed = count, true
		}
	}
	if changed || j.forecaster == nil {
		j.followTopics(t)
	}
	return changed
}

func (j *job) showsFewerPartitions(i int) bool {
	count := j.live.Vertices[i].Source.Partitions.Value
	return count > 0 && count < j.memory.Model.Vertices[i].Partitions
}

// partitionsFalling reports whether a lower count waits to be believed.
func (j *job) partitionsFalling() bool {
	for i := range j.live.Vertices {
		if j.showsFewerPartitions(i) {
			return true
		}
	}
	return false
}

// followTopics keeps the arrival history with the topics: a job that is renamed or pointed elsewhere takes theirs.
func (j *job) followTopics(t *tick) {
	var topics []string
	for i := range j.live.Vertices {
		topics = append(topics, j.live.Vertices[i].Source.Topics...)
	}
	slices.Sort(topics)
	memory := j.memory
	if len(topics) == 0 || slices.Equal(topics, memory.Topics) {
		return
	}
	moved := len(memory.Topics) > 0 && !slices.ContainsFunc(topics, func(topic string) bool { return slices.Contains(memory.Topics, topic) })
	if theirs := t.memory.arrivalsOf(topics); moved || len(theirs.Levels) > len(memory.Arrivals.Levels) {
		memory.Arrivals, j.forecaster = theirs, nil
	}
	memory.Topics = topics
}

// followBounds notices bounds that someone else has changed.
func (j *job) followBounds(t *tick) {
	vertices, memory := j.live.Vertices, j.memory
	changed := len(memory.Bounds) != len(vertices)
	for i := range vertices {
		if !vertices[i].UpperBound.Known {
			return
		}
		changed = changed || memory.Bounds[i] != vertices[i].UpperBound.Value
	}
	if !changed {
		return
	}
	underWay := memory.Rescale != nil
	// A rescale that is given up puts the bounds back itself.
	givenUp := !underWay && memory.Setbacks > 0 && within(t.now, memory.EndedAt, 30*time.Second)
	if !givenUp {
		j.noteReversal(t)
	}
	if len(memory.Bounds) == len(vertices) && !underWay && !givenUp {
		memory.OutsideAt, memory.Probation, t.outcome.Save = t.now, nil, true
	}
	memory.Bounds = memory.Bounds[:0]
	for i := range vertices {
		memory.Bounds = append(memory.Bounds, vertices[i].UpperBound.Value)
	}
}
