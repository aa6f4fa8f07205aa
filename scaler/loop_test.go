package scaler

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/policies"
	"github.com/flinkscaler/flinkscaler/scaler/decision"
)

func TestSavesThenActsInOrder(t *testing.T) {
	w := newWorld(t)
	w.always(decision.Outcome{Actions: allWrites, Save: true})
	w.run(t, time.Second)
	equal(t, "effects", w.effects, []string{"save", "bounds map[v:3]", "checkpoint", "replicas 2 [tm]", "save"})
	equal(t, "bounds written", w.loop.View().Writes[Write{Kind: decision.SetBounds}], 1)
	equal(t, "jobs", w.loop.View().Jobs[0].Name, "orders")
}

func TestFailedWriteWithholdsTheRestOfItsJob(t *testing.T) {
	w := newWorld(t)
	w.config.Store, w.writeErr = nil, errBroken
	w.always(decision.Outcome{Actions: allWrites})
	w.run(t, time.Second)
	equal(t, "effects", w.effects, []string{"bounds map[v:3]", "replicas 2 [tm]"})
	equal(t, "failures", w.loop.View().Writes[Write{Kind: decision.SetBounds, Failed: true}], 1)
}

func TestNothingIsWrittenUnderARestraintEvenIfTheCoreAsks(t *testing.T) {
	for reason, c := range map[decision.Reason]struct {
		restrain func(*world)
		saves    bool
	}{
		decision.NoPolicy:      {func(w *world) { w.config.Policy = nil }, false},
		decision.DryRun:        {func(w *world) { w.config.DryRun = true }, false},
		decision.Standby:       {func(w *world) { w.election = standby }, false},
		decision.InvalidPolicy: {func(w *world) { w.config.Policy = func() (*policies.Policy, error) { return nil, errBroken } }, true},
		decision.NoBudget:      {func(w *world) { w.config.Policy = func() (*policies.Policy, error) { return policies.Default(), nil } }, true},
	} {
		w := newWorld(t)
		c.restrain(w)
		w.always(decision.Outcome{Actions: allWrites, Save: true})
		w.run(t, 20*time.Second)
		equal(t, "told the core", w.restraints, []decision.Reason{reason, reason})
		equal(t, "log lines", w.logged("Advising only"), 1)
		if slices.ContainsFunc(w.effects, func(effect string) bool { return effect != "save" || !c.saves }) {
			t.Errorf("%s: did %q", reason, w.effects)
		}
	}
}

func TestBadEditKeepsTheLastPolicy(t *testing.T) {
	w := newWorld(t)
	good, _ := w.config.Policy()
	w.config.Policy = func() (*policies.Policy, error) { return good, fmt.Errorf("edit %d", w.elapsed/time.Minute) }
	w.run(t, 2*time.Minute)
	equal(t, "restraints", slices.Compact(w.restraints), []decision.Reason{""})
	equal(t, "complaints, one for each edit", w.logged("not in use"), 2)
}

func TestVertexRuleThatMatchesNothingIsNamedOnce(t *testing.T) {
	policy, err := policies.Parse("policy.yaml", []byte(`{apiVersion: flinkscaler/v1, jobs: [{match: orders, vertices: [{match: Snik, parallelism: {max: 2}}]}]}`))
	if err != nil {
		t.Fatal(err)
	}
	w := newWorld(t)
	w.config.Policy = func() (*policies.Policy, error) { return policy, nil }
	w.run(t, time.Minute)
	equal(t, "warnings", w.logged("matches no vertex"), 1)
}

func TestLeaseLostInMidTickStopsTheWrites(t *testing.T) {
	w := newWorld(t)
	w.script = func(*metrics.Snapshot) decision.Outcome {
		w.election = standby
		return decision.Outcome{Actions: allWrites, Save: true}
	}
	w.run(t, time.Second)
	equal(t, "effects", w.effects, nil)
}

func TestWaitsForTheJobManager(t *testing.T) {
	w := newWorld(t)
	w.flinkErr = errBroken
	w.during = func() {
		if w.elapsed == 3*time.Second {
			equal(t, "faults", w.loop.View().Faults, []Fault{{Part: PartFlink, Since: epoch, Message: "broken"}})
		}
		if w.elapsed > time.Minute {
			w.flinkErr = nil
		}
	}
	w.run(t, 2*time.Minute)
	equal(t, "said so", []int{w.logged("waiting for it"), w.logged("answers again")}, []int{1, 1})
	if len(w.restraints) < 5 || len(w.loop.View().Faults) > 0 {
		t.Errorf("%d ticks, faults %v", len(w.restraints), w.loop.View().Faults)
	}
}

func TestHurriedTicksComeBetweenFullOnes(t *testing.T) {
	w := newWorld(t)
	w.config.Interval = 3 * time.Second
	w.always(decision.Outcome{Hurry: true})
	w.during = func() {
		if w.elapsed >= 3*time.Second {
			w.requested = metrics.RequestPending
		}
	}
	w.run(t, 3600*time.Millisecond)
	equal(t, "reads", w.reads, []string{"0s", "1s hurried", "2s hurried", "3s", "3.25s hurried", "3.5s hurried"})
}

func TestUnreadableTargetHasUnknownReplicas(t *testing.T) {
	w := newWorld(t)
	w.targetErr = errBroken
	w.run(t, time.Second)
	equal(t, "target", w.loop.View().Cluster.Target, metrics.Target{Configured: true})
}

func TestRepeatedDecisionsAreToldOnce(t *testing.T) {
	w := newWorld(t)
	w.script = func(*metrics.Snapshot) decision.Outcome {
		d := decision.Decision{JobID: "j", Job: "orders", Kind: decision.Advice, Reason: decision.DryRun, Message: "advice: measuring\nforged"}
		if w.elapsed >= time.Minute {
			d.Message = fmt.Sprintf("advice: busy for %s", w.elapsed)
		}
		if w.elapsed >= 15*time.Minute {
			d.To = decision.Size{Slots: 6, Vertices: []decision.VertexSize{{Parallelism: 6}}}
			d.Trail = []decision.Step{{Reason: decision.PartitionLimit, From: 8, To: 6}}
		}
		return decision.Outcome{Decisions: []decision.Decision{d}}
	}
	w.run(t, 20*time.Minute)
	var messages []string
	lines := w.logs.FilterMessageSnippet("advice:").All()
	for _, line := range lines {
		messages = append(messages, line.Message)
	}
	equal(t, "log", messages, []string{`advice: measuring\nforged`, "advice: busy for 1m0s", "advice: busy for 11m0s", "advice: busy for 15m0s"})
	equal(t, "fields", fmt.Sprint(lines[len(lines)-1].ContextMap()),
		"map[from:[] fromSlots:0 job:orders jobId:j kind:advice reason:DryRun to:[6] toSlots:6 trail:[PartitionLimit 8->6]]")
	equal(t, "decisions for listeners", len(w.heard), 2)
}

type pastArrivals struct{}

func (pastArrivals) Arrivals(context.Context, metrics.Job) (Arrivals, error) {
	return Arrivals{Rates: []float64{1}}, nil
}

func TestEachJobIsWarmedOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		w.config.History, w.during = pastArrivals{}, synctest.Wait
		w.run(t, time.Minute)
		equal(t, "warmed", w.warmed, []string{"orders"})
	})
}

func TestJobIsNeitherMeasuredNorWarmedWhileItIsOff(t *testing.T) {
	off, err := policies.Parse("policy", []byte("apiVersion: flinkscaler/v1\njobs: [{match: orders, mode: off}]"))
	if err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		on := w.config.Policy
		w.config.History, w.during = pastArrivals{}, synctest.Wait
		w.config.Policy = func() (*policies.Policy, error) {
			if w.elapsed >= time.Minute {
				return on()
			}
			equal(t, "warmed while off", w.warmed, nil)
			return off, nil
		}
		w.run(t, 2*time.Minute)
		equal(t, "slots only", w.slotsOnly, append(slices.Repeat([]bool{true}, 6), make([]bool, 6)...))
		equal(t, "warmed", w.warmed, []string{"orders"})
	})
}

type brokenHistory struct{}

func (brokenHistory) Arrivals(context.Context, metrics.Job) (Arrivals, error) { panic("broken") }

func TestPanicInAHistoryEndsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t)
		w.config.History, w.during = brokenHistory{}, synctest.Wait
		w.run(t, time.Minute)
		equal(t, "said so", w.logged("Cannot read the job's history"), 1)
	})
}
