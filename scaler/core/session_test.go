package core_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/policies"
	"github.com/flinkscaler/flinkscaler/scaler/core"
	"github.com/flinkscaler/flinkscaler/scaler/decision"
)

const (
	tick         = 10 * time.Second
	slotsPerTM   = 2
	subtaskSpeed = 100
)

// session is a standalone session cluster of one-vertex jobs, in which every write takes effect by the next tick.
// The simulator has only one job, so what jobs do to each other is tested here.
type session struct {
	t      *testing.T
	core   *core.Core
	policy *policies.Policy
	now    time.Time
	jobs   []*fakeJob
	// taskManagers follows replicas up to schedulable. Without a target it is fixed.
	target                              bool
	replicas, schedulable, taskManagers int
	// spread leaves a task on every TaskManager until one is taken away.
	spread bool
	log    []decision.Decision
}

type fakeJob struct {
	name, id             string
	rate, backlog        float64
	fetchSpeed           float64
	parallelism, bound   int
	restarts             int
	startedAt, restarted time.Time
	counters             metrics.Counters
	checkpointAt         time.Time
	requested            metrics.RequestState
	restart              metrics.RestartStrategy
	ignoresBounds        bool
}

func newSession(t *testing.T, taskManagers int, target bool, policy string) *session {
	t.Helper()
	parsed, err := policies.Parse("policy.yaml", []byte("apiVersion: flinkscaler/v1\n"+policy))
	if err != nil {
		t.Fatal(err)
	}
	s := &session{
		t: t, core: core.New(core.Memory{}), policy: parsed, now: time.Date(2025, time.June, 2, 0, 0, 0, 0, time.UTC),
		target: target, replicas: taskManagers, taskManagers: taskManagers, schedulable: 1000,
	}
	t.Cleanup(func() {
		for _, d := range s.log {
			if t.Failed() {
				t.Logf("%s %s %s %s: %s", d.At.Format(time.TimeOnly), d.Job, d.Kind, d.Reason, d.Message)
			}
		}
	})
	return s
}

func (s *session) submit(name string, parallelism int, rate float64) *fakeJob {
	job := &fakeJob{
		name: name, id: fmt.Sprint(name, s.now.Unix()), rate: rate, fetchSpeed: subtaskSpeed, parallelism: parallelism, bound: parallelism,
		startedAt: s.now, restarted: s.now, checkpointAt: s.now, restart: metrics.RestartUnlimited,
	}
	s.jobs = append(s.jobs, job)
	return job
}

func (s *session) used() (slots int) {
	for _, job := range s.jobs {
		slots += job.parallelism
	}
	return slots
}

func (s *session) run(length time.Duration) {
	s.t.Helper()
	for end := s.now.Add(length); s.now.Before(end); {
		s.now = s.now.Add(tick)
		s.taskManagers = min(s.replicas, s.schedulable)
		if lost := s.used() - s.taskManagers*slotsPerTM; lost > 0 && len(s.jobs) > 1 {
			s.t.Fatalf("%d slots are in use on %d TaskManagers", s.used(), s.taskManagers)
		} else if lost > 0 {
			s.jobs[0].restartAt(s.now, s.used()-lost)
		}
		for _, job := range s.jobs {
			job.work()
			if p := min(job.bound, job.parallelism+s.taskManagers*slotsPerTM-s.used()); p != job.parallelism && !job.ignoresBounds {
				job.restartAt(s.now, p)
			}
		}
		outcome := s.core.Tick(s.policy, s.snapshot(), core.Restraint{})
		for _, d := range outcome.Decisions {
			s.note(d)
		}
		for _, action := range outcome.Actions {
			s.carryOut(action)
		}
	}
}

func (j *fakeJob) work() {
	p, seconds := float64(j.parallelism), tick.Seconds()
	read := min(j.backlog+j.rate*seconds, p*j.fetchSpeed*seconds)
	j.backlog += j.rate*seconds - read
	j.counters.RecordsIn += read
	j.counters.BusyMs = metrics.Some(j.counters.BusyMs.Value + 1000*read/subtaskSpeed)
	j.counters.IdleMs += 1000 * (p*seconds - read/subtaskSpeed)
	j.counters.Subtasks = j.parallelism
}

func (j *fakeJob) restartAt(now time.Time, parallelism int) {
	j.parallelism, j.restarted, j.counters, j.restarts = parallelism, now, metrics.Counters{}, j.restarts+1
}

func (s *session) snapshot() *metrics.Snapshot {
	snapshot := &metrics.Snapshot{At: s.now, Cluster: metrics.Cluster{Version: metrics.Version{Major: 1, Minor: 20}, Session: true}}
	if s.target {
		snapshot.Cluster.Target = metrics.Target{Configured: true, Replicas: metrics.Some(s.replicas), Choosy: true}
	}
	left := s.used()
	for i := range s.taskManagers {
		used := min(left, slotsPerTM)
		if s.spread {
			used = min(used, max(left-(s.taskManagers-i-1), 1))
		}
		left -= used
		snapshot.Cluster.TaskManagers = append(snapshot.Cluster.TaskManagers,
			metrics.TaskManager{ID: fmt.Sprint("tm-", i), Slots: slotsPerTM, FreeSlots: slotsPerTM - used, RunsTasks: metrics.Some(used > 0)})
	}
	for _, job := range s.jobs {
		if s.now.Sub(job.checkpointAt) >= time.Minute {
			job.checkpointAt = s.now
		}
		snapshot.Jobs = append(snapshot.Jobs, metrics.Job{
			ID: job.id, Name: job.name, State: metrics.JobRunning, Now: s.now, StartedAt: job.startedAt, RunningSince: job.restarted,
			Setup:       metrics.Setup{Scheduler: metrics.SchedulerAdaptive, CheckpointInterval: metrics.Some(time.Minute), Restart: job.restart},
			Checkpoints: metrics.Some(metrics.Checkpoints{Latest: metrics.Some(metrics.Checkpoint{TriggeredAt: job.checkpointAt}), Requested: job.requested}),
			Restarts:    metrics.Some(job.restarts),
			Vertices: []metrics.Vertex{{
				ID: "source", Name: "Source: " + job.name, State: metrics.VertexRunning, Parallelism: job.parallelism, MaxParallelism: 120,
				UpperBound: metrics.Some(job.bound), Counters: metrics.Some(job.counters),
				Source: metrics.Source{Pending: metrics.Some(job.backlog), PendingSubtasks: job.parallelism, Partitions: metrics.Some(120), Topics: []string{job.name}},
			}},
		})
	}
	return snapshot
}

func (s *session) carryOut(action decision.Action) {
	if action.Kind == decision.SetReplicas {
		if s.replicas = action.Replicas; s.spread && len(action.Remove) > 0 {
			s.spread = false
			for _, job := range s.jobs {
				job.restartAt(s.now, job.parallelism)
			}
		}
		return
	}
	job := s.jobs[slices.IndexFunc(s.jobs, func(job *fakeJob) bool { return job.id == action.JobID })]
	if action.Kind == decision.SetBounds {
		job.bound = action.Bounds[0].Parallelism
	} else {
		job.checkpointAt, job.requested = s.now, metrics.RequestCompleted
	}
}

func (s *session) note(d decision.Decision) {
	for _, earlier := range slices.Backward(s.log) {
		if earlier.JobID == d.JobID {
			if earlier.Reason == d.Reason {
				return
			}
			break
		}
	}
	s.log = append(s.log, d)
}

func (s *session) wantSizes(want ...int) {
	s.t.Helper()
	var got []int
	for _, job := range s.jobs {
		got = append(got, job.parallelism)
	}
	if !slices.Equal(got, want) {
		s.t.Errorf("parallelisms %v, want %v", got, want)
	}
}

func (s *session) wantTaskManagers(want int) {
	s.t.Helper()
	if s.replicas != want {
		s.t.Errorf("%d TaskManagers asked for, want %d", s.replicas, want)
	}
}

func (s *session) wantSaid(job string, reason decision.Reason, text string) {
	s.t.Helper()
	if !slices.ContainsFunc(s.log, func(d decision.Decision) bool {
		return d.Job == job && d.Reason == reason && strings.Contains(d.Message, text)
	}) {
		s.t.Errorf("no decision on %s said %s: %s", job, reason, text)
	}
}
