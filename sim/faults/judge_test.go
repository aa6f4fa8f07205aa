package faults

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/flinkscaler/flinkscaler/flinkrest"
	"github.com/flinkscaler/flinkscaler/policies"
	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/sim/jobmodel"
)

const (
	// quietFor is how long the right size must last.
	quietFor = 15 * time.Minute
	// mostRestarts is for the whole recovery: to grow, to drain a backlog, to shrink, and Flink's restarts in between.
	mostRestarts = 12
	// hearsay is how old the sidecar's view can be through no fault of its own: a stale reply, a tick and a slow write.
	hearsay = 90 * time.Second
)

// judge holds each write against the simulator's truth, which the sidecar never sees.
type judge struct {
	// told is the policy that the sidecar last read, at toldAt on its own clock.
	told   *policies.Policy
	toldAt time.Time
	// latest is the last decision, and intent the last one that began a rescale or packing.
	latest, intent decision.Decision
	// counted is set once the intent has led to a write, and written counts such intents.
	counted                   bool
	written, rescalesAtIntent int
	// undone is set once a size has been blamed for failures.
	undone bool

	deployedAt                     time.Duration
	earlierRescales, rescalesAtEnd int
	recovering                     bool
	rightSince                     time.Duration
	rescalesWhenRight              int
}

func (w *world) fail(format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	w.log.Info("VIOLATION: " + message)
	w.t.Errorf("seed %d at %s: %s", w.seed, w.now.Round(time.Second), message)
}

func (w *world) rescales() int {
	if w.cluster == nil {
		return 0
	}
	return w.earlierRescales + w.cluster.Totals().Rescales
}

func (w *world) Decided(_ context.Context, d decision.Decision) {
	if w.dead {
		return
	}
	if d.Reason == decision.RescaleAbandoned && w.counted && w.rescales() == w.rescalesAtIntent {
		w.written-- // It restarted nothing.
	}
	w.undone = w.undone || d.Reason == decision.UndoFailing || d.Reason == decision.FailedSize
	if w.latest = d; d.Kind == decision.Rescale || d.Reason == decision.Packing {
		w.intent, w.counted, w.rescalesAtIntent = d, false, w.rescales()
		w.ambush()
	}
	for _, vertex := range d.To.Vertices {
		if age := w.now - w.wire.news[vertex.ID].heardAt; d.Kind == decision.Rescale && d.Reason == decision.Underused && age > 2*hearsay {
			w.fail("shrink on unknown data: the counters of %q are %s old", vertex.Name, age.Round(time.Second))
		}
	}
}

func (w *world) judgeBounds(body []byte) {
	var asked map[string]flinkrest.Requirement
	graph, view := w.cluster.Graph(), w.cluster.Poll()
	if err := json.Unmarshal(body, &asked); err != nil || len(asked) != len(graph.Vertices) {
		w.fail("unsafe bounds: %s", body)
		return
	}
	var bounds, before []int
	for i, vertex := range graph.Vertices {
		bound := asked[vertex.ID].Parallelism
		if bound.Lower != 1 || bound.Upper < 1 || bound.Upper > vertex.MaxParallelism {
			w.fail("unsafe bounds: %s", body)
			return
		}
		bounds, before = append(bounds, bound.Upper), append(before, view.Vertices[i].UpperBound)
	}
	// A rescale that is given up sets the bounds to what runs. Just after a failover, a write may be meant for the JobManager before it.
	running := w.cluster.Parallelism()
	if slices.Equal(bounds, running) || slices.Equal(bounds, before) || w.justDeployed() {
		return
	}
	if count := graph.TaskManagersFor(bounds); count > max(w.told.TaskManagers.Max, graph.TaskManagersFor(before)) {
		w.fail("limit passed: bounds %v take %d TaskManagers", bounds, count)
	}
	if w.latest.Kind != decision.Done {
		w.judgeMove(running, before, bounds)
	}
}

func (w *world) justDeployed() bool { return w.deployedAt > 0 && w.now-w.deployedAt < 45*time.Second }

// judgeReplicas is called before the count is set, and what it returns after.
func (w *world) judgeReplicas(count int) func() {
	budget, before, graph := w.told.TaskManagers, w.cluster.TaskManagers(), w.cluster.Graph()
	if !w.justDeployed() && (count > max(budget.Max, before) || count < min(max(budget.Min, 1), before)) {
		w.fail("limit passed: %d TaskManagers after %d", count, before)
	}
	view, running := w.cluster.Poll(), w.cluster.Parallelism()
	wasUp, bounds := view.Running && !view.Restoring, []int(nil)
	for _, vertex := range view.Vertices {
		bounds = append(bounds, vertex.UpperBound)
	}
	runningSince := view.RunningSince
	return func() {
		restarted := !w.cluster.Poll().RunningSince.Equal(runningSince)
		switch {
		case count >= before || !wasUp || !restarted || w.justDeployed():
		case w.latest.Kind != decision.Rescale && w.latest.Kind != decision.Progress:
			w.fail("a TaskManager that runs tasks was removed, with no rescale under way")
		case w.intent.To.Vertices == nil:
			w.judgeReplay()
		default:
			size := graph.Fit(bounds, count*graph.TaskManager.Slots)
			if graph.Deployment != jobmodel.Reactive {
				size = w.intended(size)
			}
			w.judgeMove(running, running, size)
		}
	}
}

// intended is the size that the bounds are about to ask for, once TaskManagers have been removed for a shrink.
func (w *world) intended(otherwise []int) (size []int) {
	if len(w.intent.To.Vertices) != len(otherwise) {
		return otherwise
	}
	for _, vertex := range w.intent.To.Vertices {
		size = append(size, vertex.Parallelism)
	}
	return size
}

// judgeMove checks a write that takes the job from what runs, or what its bounds allow, to a size.
func (w *world) judgeMove(running, bounds, size []int) {
	rules, graph, reason := w.told.Job(w.job.Name), w.cluster.Graph(), w.intent.Reason
	for i, vertex := range graph.Vertices {
		limits := rules.Vertex(vertex.Name, w.toldAt).Parallelism
		if limits.MaxWritten && size[i] > max(limits.Max, running[i], bounds[i]) || limits.MinWritten && size[i] < min(limits.Min, running[i]) {
			w.fail("limit passed: %q goes from %d to %d", vertex.Name, running[i], size[i])
		}
	}
	if reason == decision.UndoFailing {
		return
	}
	w.judgeReplay()
	// A write that is repeated counts once.
	first := !w.counted
	if w.counted = true; first {
		w.written++
	}
	shrinks, freeze := graph.SlotsFor(size) < graph.SlotsFor(running), rules.Freeze(w.toldAt)
	if first && (shrinks && freeze.Down || freeze.Up && reason != decision.LagGuard) {
		w.fail("limit passed: %v to %v in a freeze", running, size)
	}
	remembers := !w.had(damagedState, olderState, nonsenseState, fullDisk, unreadableState, clockJump, policyEdit)
	if limit := rules.MaxRescalesPerDay; remembers && limit > 0 && w.written > limit {
		w.fail("limit passed: rescale %d of the day", w.written)
	}
	overBudget := graph.TaskManagersFor(running) > min(w.policies[0].TaskManagers.Max, w.told.TaskManagers.Max)
	forced := reason == decision.UndoNoGain || reason == decision.PolicyLimit || reason == decision.BudgetLimit && overBudget
	if !shrinks || forced || w.had(nonsenseState) {
		return
	}
	// Metrics are taken to describe the present for 90 s. A load that has lasted for longer cannot have been missed.
	rate := w.lowestRate(w.job, w.now-2*hearsay, w.now)
	if after := busy(w.job, size, rate); after > 1.25 && after > busy(w.job, running, rate) {
		w.fail("shrink on unknown data: %v to %v, which the load takes %.0f%% of", running, size, 100*after)
	}
}

func (w *world) judgeReplay() {
	view := w.cluster.Poll()
	latest, known := view.Checkpoints.Latest.Get()
	limit := max(w.told.Job(w.job.Name).MaxReplay, 3*w.job.Checkpoint.Interval) + hearsay
	// A job that has just restarted has nothing more to replay.
	fresh := w.intent.To.Vertices != nil && (!view.Running || view.Now.Sub(view.RunningSince) < w.job.RestartTime+hearsay)
	switch age := view.Now.Sub(latest.TriggeredAt); {
	case !known:
		w.fail("state lost: a rescale without a checkpoint")
	case age > limit && !fresh:
		w.fail("state lost: a rescale from a checkpoint that is %s old", age.Round(time.Second))
	}
}

// judgeRecovery reports whether the run is over.
func (w *world) judgeRecovery() bool {
	if w.now < faultsEnd {
		return false
	}
	if !w.recovering {
		w.recovering, w.rescalesAtEnd, w.rightSince = true, w.rescales(), w.now
	}
	wrong := w.whyWrong()
	if wrong != "" || w.rescales() != w.rescalesWhenRight {
		w.rightSince, w.rescalesWhenRight = w.now, w.rescales()
	}
	switch restarts := w.rescales() - w.rescalesAtEnd; {
	case restarts > mostRestarts:
		w.fail("endless restarts: %d since the faults ended", restarts)
	case w.now-w.rightSince >= quietFor:
	case wrong != "" && w.now > faultsEnd+recoveryTakes:
		w.fail("wrong size: %s; %s: %s", wrong, w.latest.Reason, w.latest.Message)
	default:
		return false
	}
	return true
}

func (w *world) whyWrong() string {
	if w.latest.Reason == decision.DailyCap || w.had(nonsenseState) {
		// The policy forbids a better size, or the sidecar has been made to believe in another job.
		return ""
	}
	size, paid, rules := w.cluster.Parallelism(), w.cluster.TaskManagers(), w.policy.Job(w.job.Name)
	if w.job.Deployment == jobmodel.Native {
		// There Flink places the tasks, and no write can keep it from spreading them after a loss.
		paid = w.cluster.Graph().TaskManagersFor(size)
	}
	for i, vertex := range w.job.Vertices {
		if limits := rules.Vertex(vertex.Name, w.Now()).Parallelism; limits.MaxWritten && size[i] > limits.Max || limits.MinWritten && size[i] < limits.Min {
			return fmt.Sprintf("%q runs at %d", vertex.Name, size[i])
		}
	}
	load := busy(w.job, size, w.rate(w.job, w.now))
	switch lag, enough := w.cluster.LagSeconds(), w.witnessTaskManagers(w.job); {
	case lag > rules.MaxLag.Seconds() && w.undone && load < 0.75:
		// A size that failed is avoided for hours, and that backlog takes as long to drain.
	case lag > rules.MaxLag.Seconds():
		return fmt.Sprintf("%v is %.0f s behind", size, lag)
	case paid > min(enough*3/2+1, w.policy.TaskManagers.Max):
		return fmt.Sprintf("%v is on %d TaskManagers, and %d would do", size, paid, enough)
	case load > 1:
		return fmt.Sprintf("%v does not carry the load", size)
	}
	return ""
}

func (w *world) judgeLog() {
	for _, entry := range w.logged.All() {
		for _, field := range entry.Context {
			if field.Key == "error" && (strings.HasPrefix(field.String, "internal error") || strings.HasPrefix(field.String, "encoding the state")) {
				w.fail("%s: %s", entry.Message, field.String)
				return
			}
		}
	}
}
