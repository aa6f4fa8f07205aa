package scaler

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"go.uber.org/zap/zaptest/observer"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/policies"
	"github.com/flinkscaler/flinkscaler/scaler/core"
	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/scaler/state"
)

var (
	epoch     = time.Unix(1_800_000_000, 0)
	errBroken = errors.New("broken")
	standby   = core.Restraint{Reason: decision.Standby, Message: "another process leads"}

	allWrites = []decision.Action{
		{Kind: decision.SetBounds, JobID: "j", Bounds: []decision.VertexSize{{ID: "v", Parallelism: 3}}},
		{Kind: decision.TriggerCheckpoint, JobID: "j"},
		{Kind: decision.SetReplicas, Replicas: 2, Remove: []string{"tm"}},
	}
)

// world is everything around the loop, in virtual time, with a core that follows a script.
type world struct {
	config Config
	loop   *Loop
	logs   *observer.ObservedLogs

	elapsed, end time.Duration
	// script is the core's Tick. during is called whenever time has passed.
	script func(*metrics.Snapshot) decision.Outcome
	during func()

	// What the test sets.
	flinkErr, writeErr, targetErr, loadErr, saveErr error
	election                                        core.Restraint
	requested                                       metrics.RequestState
	stored                                          []byte

	// What the loop did. effects holds the writes and the saves, in order.
	effects, reads []string
	restraints     []decision.Reason
	memories       []core.Memory
	aside          [][]byte
	heard          []decision.Decision
	warmed         []string
	slotsOnly      []bool
}

func newWorld(t *testing.T) *world {
	policy, err := policies.Default().WithBudget(policies.Budget{Max: 4})
	if err != nil {
		t.Fatal(err)
	}
	w := &world{during: func() {}, script: func(*metrics.Snapshot) decision.Outcome { return decision.Outcome{} }}
	var log zapcore.Core
	log, w.logs = observer.New(zap.InfoLevel)
	w.config = Config{
		Source: w, Flink: w, Target: w, Leadership: w, Store: w, Listeners: []Listener{w}, Clock: w, Log: zap.New(log),
		Policy: func() (*policies.Policy, error) { return policy, nil }, Interval: 10 * time.Second,
	}
	return w
}

func (w *world) always(outcome decision.Outcome) {
	w.script = func(*metrics.Snapshot) decision.Outcome { return outcome }
}

func (w *world) run(t *testing.T, span time.Duration) {
	w.end, w.loop = span, New(w.config)
	w.loop.newCore = func(memory core.Memory) controller {
		w.memories = append(w.memories, memory)
		return scripted{w, memory}
	}
	w.loop.Run(t.Context())
}

func (w *world) logged(snippet string) int { return w.logs.FilterMessageSnippet(snippet).Len() }

func (w *world) Now() time.Time { return epoch.Add(w.elapsed) }

func (w *world) Sleep(_ context.Context, d time.Duration) error {
	if w.elapsed += d; w.elapsed >= w.end {
		return context.Canceled
	}
	w.during()
	return nil
}

func (w *world) Collect(_ context.Context, request metrics.Request) (*metrics.Snapshot, error) {
	if request.Hurry {
		w.reads = append(w.reads, fmt.Sprint(w.elapsed, " hurried"))
	} else {
		w.reads = append(w.reads, w.elapsed.String())
	}
	w.slotsOnly = append(w.slotsOnly, request.SlotsOnly("orders"))
	if w.flinkErr != nil {
		return nil, w.flinkErr
	}
	job := metrics.Job{ID: "j", Name: "orders", State: metrics.JobRunning, Vertices: []metrics.Vertex{{State: metrics.VertexRunning}}}
	job.Checkpoints = metrics.Some(metrics.Checkpoints{Requested: w.requested})
	return &metrics.Snapshot{At: w.Now(), Jobs: []metrics.Job{job}}, nil
}

func (w *world) TriggerCheckpoint(context.Context, string) error {
	w.effects = append(w.effects, "checkpoint")
	return w.writeErr
}

func (w *world) SetBounds(_ context.Context, _ string, upper map[string]int) error {
	w.effects = append(w.effects, fmt.Sprint("bounds ", upper))
	return w.writeErr
}

func (w *world) Observe(_ context.Context, cluster *metrics.Cluster) error {
	cluster.Target.Replicas = metrics.Some(3)
	return w.targetErr
}

func (w *world) Scale(_ context.Context, count int, remove []string) error {
	w.effects = append(w.effects, fmt.Sprint("replicas ", count, remove))
	return nil
}

func (w *world) Restraint() core.Restraint { return w.election }

func (w *world) Load(context.Context) ([]byte, error) { return w.stored, w.loadErr }

func (w *world) Save(ctx context.Context, data []byte) error {
	if err := errors.Join(ctx.Err(), w.saveErr); err != nil {
		return err
	}
	w.effects, w.stored = append(w.effects, "save"), data
	return nil
}

func (w *world) SetAside(_ context.Context, data []byte) (string, error) {
	w.aside, w.stored = append(w.aside, data), nil
	return "aside", nil
}

func (w *world) Decided(_ context.Context, d decision.Decision) { w.heard = append(w.heard, d) }

type scripted struct {
	world  *world
	memory core.Memory
}

func (s scripted) Tick(_ *policies.Policy, snapshot *metrics.Snapshot, restraint core.Restraint) decision.Outcome {
	s.world.restraints = append(s.world.restraints, restraint.Reason)
	return s.world.script(snapshot)
}

func (s scripted) Memory() core.Memory          { return s.memory }
func (s scripted) Status() []decision.JobStatus { return []decision.JobStatus{{Name: "orders"}} }

func (s scripted) Warm(job string, _ time.Time, _ time.Duration, _ []float64) {
	s.world.warmed = append(s.world.warmed, job)
}

// memoryOf is stored state that knows one job.
func memoryOf(t *testing.T, job string) []byte {
	data, err := state.Encode(core.Memory{Jobs: map[string]*core.JobMemory{job: {}}})
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func (w *world) remembers(job string) bool { return w.memories[len(w.memories)-1].Jobs[job] != nil }

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := gocmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
