package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/policies"
	"github.com/flinkscaler/flinkscaler/scaler"
	"github.com/flinkscaler/flinkscaler/scaler/decision"
)

const (
	// DefaultWatch spans four of Flink's metric fetches.
	DefaultWatch = 30 * time.Second
	// patience is how much longer a job that has not been measured yet is waited for.
	patience = time.Minute
)

// Watch says what to look at, and for how long.
type Watch struct {
	Source    scaler.Source
	Enrichers []scaler.Enricher
	// Target is only observed. It may be nil.
	Target scaler.Target
	// Policy is nil when there is none.
	Policy *policies.Policy
	// Job is the name or id of the one job to look at; empty for all.
	Job string
	// For is the least time to measure. Zero takes one look, which shows settings but no rates.
	For time.Duration
	// Sized goes on until the core has also worked out the size that each job needs.
	Sized bool
	// Clock is nil for the wall clock.
	Clock scaler.Clock
	// Waiting is called once, if the cluster has answered and there is something to measure.
	Waiting func()
}

// Survey is what a short dry run of the sidecar has seen.
type Survey struct {
	Cluster metrics.Cluster
	// Jobs holds those that were asked for, and Running counts all.
	Jobs    []Job
	Running int
	Faults  []scaler.Fault
	Watched time.Duration
}

// Job is one job as Flink shows it, and as the core understands it.
type Job struct {
	metrics.Job
	Status decision.JobStatus
	// Namesakes counts the other running jobs of this name.
	Namesakes int
}

// Measured reports whether the job's rates are known.
func (j *Job) Measured() bool {
	return j.Status.ArrivalRate != nil && len(j.Vertices) > 0 && len(j.Status.Vertices) == len(j.Vertices)
}

// Run is a dry run of the sidecar's own loop. It is given no means of writing to Flink.
func (w Watch) Run(ctx context.Context) (*Survey, error) {
	if w.Clock == nil {
		w.Clock = scaler.WallClock{}
	}
	s := &surveyor{Watch: w, alive: map[string]bool{}}
	config := scaler.Config{Source: w.Source, Target: w.Target, Enrichers: []scaler.Enricher{s}, DryRun: true, Clock: s}
	if w.Policy != nil {
		config.Policy = func() (*policies.Policy, error) { return w.Policy, nil }
	}
	s.loop, s.started = scaler.New(config), s.Now()
	s.loop.Run(ctx)
	if err := errors.Join(ctx.Err(), s.err); err != nil {
		return nil, err
	}
	return s.survey, nil
}

// surveyor is the loop's enricher, so that it sees each whole snapshot, and its clock, so that it can end it.
type surveyor struct {
	Watch
	loop     *scaler.Loop
	started  time.Time
	snapshot *metrics.Snapshot
	// heap is the lowest reading, which holds the least garbage.
	heap metrics.Maybe[float64]
	// alive holds the ids of the jobs that have shown counters, or have only just started, at some look.
	alive map[string]bool

	survey *Survey
	err    error
}

// Enrich asks only about the chosen job, so that another's fault is not laid at its door.
func (s *surveyor) Enrich(ctx context.Context, snapshot *metrics.Snapshot, policy *policies.Policy, request metrics.Request) error {
	chosen := *snapshot
	if i := slices.IndexFunc(snapshot.Jobs, s.chooses); i >= 0 && !slices.ContainsFunc(snapshot.Jobs[i+1:], s.chooses) {
		chosen.Jobs = snapshot.Jobs[i : i+1]
	}
	var errs []error
	for _, enricher := range s.Enrichers {
		errs = append(errs, enricher.Enrich(ctx, &chosen, policy, request))
	}
	snapshot.Cluster, s.snapshot = chosen.Cluster, snapshot
	if heap := snapshot.Cluster.Load.Heap; heap.Known && heap.Value <= s.heap.Or(1) {
		s.heap = heap
	}
	return errors.Join(errs...)
}

func (w Watch) chooses(job metrics.Job) bool {
	return w.Job == "" || w.Job == job.Name || w.Job == job.ID
}

func (s *surveyor) Now() time.Time { return s.Clock.Now() }

var errEnough = errors.New("the survey is complete")

func (s *surveyor) Sleep(ctx context.Context, d time.Duration) error {
	first := s.survey == nil
	if s.err = s.takeStock(); s.err != nil || s.enough() {
		return errEnough
	}
	if first && s.Waiting != nil {
		s.Waiting()
	}
	return s.Clock.Sleep(ctx, d)
}

func (s *surveyor) takeStock() error {
	view := s.loop.View()
	for _, fault := range view.Faults {
		switch fault.Part {
		case scaler.PartFlink:
			return fmt.Errorf("cannot read the JobManager (is --flink-url right?): %s", fault.Message)
		case scaler.PartCore:
			return errors.New(fault.Message)
		}
	}
	s.survey = &Survey{Cluster: view.Cluster, Faults: view.Faults, Running: len(s.snapshot.Jobs), Watched: s.Now().Sub(s.started)}
	s.survey.Cluster.Load.Heap = s.heap
	var names []string
	count := map[string]int{}
	for _, job := range s.snapshot.Jobs {
		names = append(names, job.Name)
		count[job.Name]++
		s.alive[job.ID] = s.alive[job.ID] || showsLife(&job)
	}
	for i, job := range s.snapshot.Jobs {
		if s.chooses(job) {
			s.survey.Jobs = append(s.survey.Jobs, Job{Job: job, Status: view.Jobs[i], Namesakes: count[job.Name] - 1})
		}
	}
	if s.Job != "" && len(s.survey.Jobs) == 0 {
		return fmt.Errorf("no running job has the name or id %q; the running jobs are %q", s.Job, names)
	}
	return nil
}

func showsLife(job *metrics.Job) bool {
	counted := slices.ContainsFunc(job.Vertices, func(v metrics.Vertex) bool { return v.Counters.Known })
	return counted || job.Unreadable == "" && min(job.Now.Sub(job.StartedAt), job.Now.Sub(job.RunningSince)) < patience
}

// enough does not wait on for a job that has shown no life throughout.
func (s *surveyor) enough() bool {
	watched, waiting := s.survey.Watched, false
	for _, job := range s.survey.Jobs {
		if !job.Setup.Batch && job.Status.Latest.Reason != decision.ModeOff {
			lacking := !job.Measured() || s.Sized && job.Status.Needed.Slots == 0
			waiting = waiting || watched < s.For || lacking && (s.alive[job.ID] || watched < DefaultWatch)
		}
	}
	return s.For == 0 || !waiting || watched >= s.For+patience
}
