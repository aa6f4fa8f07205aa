// Package scaler is the live loop: it observes a cluster, asks the core what to do, does it, and tells why.
package scaler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/policies"
	"github.com/flinkscaler/flinkscaler/scaler/core"
	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/scaler/state"
)

const (
	// DefaultInterval is a little over the 10 s for which Flink serves the same metrics.
	DefaultInterval = 10500 * time.Millisecond
	hurriedInterval = time.Second
	// shortestPause is for a rescale that waits on its checkpoint: a sink writes twice whatever passes between the two.
	shortestPause     = 250 * time.Millisecond
	reconnectInterval = 3 * time.Second
	// dependencyTimeout limits each read of a target, a store or an enricher.
	dependencyTimeout = 5 * time.Second
)

// Config is what a Loop is made of. Only Source and Flink are required.
type Config struct {
	Source Source
	Flink  Flink
	// Policy is nil when there is no policy file.
	Policy PolicySource
	DryRun bool

	Target     Target
	Leadership Leadership
	Store      Store
	Listeners  []Listener
	Enrichers  []Enricher
	History    History
	// StateLimit is the most bytes that Store takes; zero is no limit.
	StateLimit int

	Clock Clock
	Log   *zap.Logger
	// Interval is the time from one full tick to the next.
	Interval time.Duration
}

// controller is the core as the loop uses it.
type controller interface {
	Tick(*policies.Policy, *metrics.Snapshot, core.Restraint) decision.Outcome
	Memory() core.Memory
	Status() []decision.JobStatus
	Warm(job string, start time.Time, step time.Duration, rates []float64)
}

// Loop runs the core against a live cluster.
type Loop struct {
	config        Config
	defaultPolicy *policies.Policy
	newCore       func(core.Memory) controller

	faults   faults
	narrator narrator
	warmer   warmer
	storage  storage
	fitter   state.Fitter
	// target is the last reading of the target, which hurried ticks repeat; nil when it must be read again.
	target *metrics.Target
	// elected is the election's restraint as of this tick.
	elected core.Restraint
	panics  []time.Time
	// draft becomes the view at the end of each tick.
	draft View

	// mutex guards what View shares with the loop. It is never held across I/O.
	mutex       sync.Mutex
	core        controller
	view        *View
	viewHasJobs bool
}

// New returns a loop that has not ticked yet.
func New(config Config) *Loop {
	if config.Clock == nil {
		config.Clock = WallClock{}
	}
	config.Log = cmp.Or(config.Log, zap.NewNop())
	config.Interval = cmp.Or(config.Interval, DefaultInterval)
	return &Loop{
		config:        config,
		defaultPolicy: policies.Default(),
		newCore:       func(memory core.Memory) controller { return core.New(memory) },
		faults:        faults{log: config.Log, clock: config.Clock, open: map[Part]*openFault{}},
		narrator:      narrator{log: config.Log, listeners: config.Listeners},
		warmer:        warmer{history: config.History, log: config.Log},
		fitter:        state.Fitter{Limit: config.StateLimit},
		draft:         View{Writes: map[Write]int{}},
		view:          &View{},
		viewHasJobs:   true,
	}
}

// Run ticks until the context ends or the clock says to stop, and then stores the memory. No fault ends it.
func (l *Loop) Run(ctx context.Context) {
	clock := l.config.Clock
	l.replaceCore(core.Memory{})
	var lastFull time.Time
	for hurry := false; ; {
		if !hurry {
			lastFull = clock.Now()
		}
		pause := l.guardedTick(ctx, hurry)
		// A tick that overran is followed by a pause too, to spare a JobManager that is struggling.
		untilFull := min(l.config.Interval-clock.Now().Sub(lastFull), l.config.Interval)
		early := pause > 0 && pause < untilFull
		if !early {
			pause = max(untilFull, shortestPause)
		}
		// A hurried tick loads no state and repeats old readings, so it must not be the first after an outage.
		hurry = early && l.faults.open[PartFlink] == nil
		if ctx.Err() != nil || l.sleep(ctx, pause) != nil {
			break
		}
	}
	l.save(context.WithoutCancel(ctx))
}

// sleep ends early for a standby that wins the election.
func (l *Loop) sleep(ctx context.Context, pause time.Duration) error {
	for ; !l.leading() && pause > hurriedInterval; pause -= hurriedInterval {
		if err := l.config.Clock.Sleep(ctx, hurriedInterval); err != nil || l.election() == (core.Restraint{}) {
			return err
		}
	}
	return l.config.Clock.Sleep(ctx, pause)
}

// guardedTick returns how soon the next tick should follow, or zero for the usual time.
func (l *Loop) guardedTick(ctx context.Context, hurry bool) (pause time.Duration) {
	started := l.config.Clock.Now()
	defer func() {
		if cause := recover(); cause != nil {
			l.survive(ctx, fmt.Errorf("internal error: %v", cause))
		}
		l.publish(started)
	}()
	return l.tick(ctx, hurry)
}

func (l *Loop) tick(ctx context.Context, hurry bool) time.Duration {
	if l.followElection() {
		// The last leader may have left a rescale half done, which only its memory tells.
		l.storage.loaded, hurry = false, false
	}
	policy, _ := l.rules()
	request := metrics.Request{Hurry: hurry, Placement: l.config.Target != nil, SlotsOnly: turnedOff(policy)}
	snapshot, err := l.config.Source.Collect(ctx, request)
	if ctx.Err() != nil {
		return 0
	}
	if l.faults.report(PartFlink, err); err != nil {
		return reconnectInterval
	}
	l.observeTarget(ctx, &snapshot.Cluster, hurry)
	l.enrich(ctx, snapshot, policy, request)
	if l.draft.ObservedAt.IsZero() {
		l.narrator.introduce(snapshot)
	}
	l.draft.ObservedAt, l.draft.Cluster = l.config.Clock.Now(), snapshot.Cluster
	l.draft.Cluster.TaskManagers = slices.Clone(snapshot.Cluster.TaskManagers)

	if !hurry {
		l.load(ctx)
	}
	if ctx.Err() != nil {
		return 0 // Readings that the exit cut short must not begin a rescale, which the next start would resume.
	}
	policy, restraint := l.rules()
	l.narrator.checkRules(policy, snapshot.Jobs)
	outcome := l.decide(ctx, policy, snapshot, restraint)
	l.narrator.tell(ctx, snapshot.At, outcome.Decisions)
	if outcome.Save {
		l.save(ctx)
	}
	l.act(ctx, snapshot, outcome.Actions, restraint)
	if !outcome.Hurry {
		l.saveIfDue(ctx)
		return 0
	}
	if awaitsCheckpoint(snapshot, outcome.Actions) {
		return shortestPause
	}
	return hurriedInterval
}

func (l *Loop) decide(ctx context.Context, policy *policies.Policy, snapshot *metrics.Snapshot, restraint core.Restraint) decision.Outcome {
	warmth, warm := l.warmer.poll(ctx, snapshot.Jobs, turnedOff(policy))
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if warm {
		l.core.Warm(warmth.job, warmth.Start, warmth.Step, warmth.Rates)
	}
	return l.core.Tick(policy, snapshot, restraint)
}

// turnedOff picks the jobs that count only for the slots that they hold.
func turnedOff(policy *policies.Policy) func(job string) bool {
	return func(job string) bool { return policy.Job(job).Mode == policies.ModeOff }
}

func awaitsCheckpoint(snapshot *metrics.Snapshot, actions []decision.Action) bool {
	return slices.ContainsFunc(actions, func(a decision.Action) bool { return a.Kind == decision.TriggerCheckpoint }) ||
		slices.ContainsFunc(snapshot.Jobs, func(j metrics.Job) bool { return j.Checkpoints.Value.Requested == metrics.RequestPending })
}

func (l *Loop) observeTarget(ctx context.Context, cluster *metrics.Cluster, hurry bool) {
	if l.config.Target == nil {
		return
	}
	if hurry && l.target != nil {
		cluster.Target = *l.target
		return
	}
	ctx, cancel := context.WithTimeout(ctx, dependencyTimeout)
	defer cancel()
	cluster.Target.Configured = true
	err := l.config.Target.Observe(ctx, cluster)
	if l.faults.report(PartTarget, err); err != nil {
		cluster.Target.Replicas = metrics.Maybe[int]{}
	}
	l.target = new(cluster.Target)
}

func (l *Loop) enrich(ctx context.Context, snapshot *metrics.Snapshot, policy *policies.Policy, request metrics.Request) {
	var errs []error
	for _, enricher := range l.config.Enrichers {
		ctx, cancel := context.WithTimeout(ctx, dependencyTimeout)
		errs = append(errs, enricher.Enrich(ctx, snapshot, policy, request))
		cancel()
	}
	if !request.Hurry {
		l.faults.report(PartEnricher, errors.Join(errs...))
	}
}

func (l *Loop) publish(tickStarted time.Time) {
	now := l.config.Clock.Now()
	l.forgetPanics(now)
	view := l.draft
	view.TickedAt, view.TickDuration = now, now.Sub(tickStarted)
	view.Faults, view.Writes = l.faults.list(), maps.Clone(view.Writes)
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.view, l.viewHasJobs = &view, false
}

// View returns the state after the last tick. It may be called from any goroutine.
func (l *Loop) View() *View {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	// A job's status holds a day of history, so it is built only when someone looks.
	if !l.viewHasJobs {
		l.viewHasJobs = true
		view := *l.view
		view.Jobs = l.core.Status()
		l.view = &view
	}
	return l.view
}
