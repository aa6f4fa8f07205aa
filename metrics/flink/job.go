package flink

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/flinkscaler/flinkscaler/flinkrest"
	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/metrics/fanout"
)

// jobReader reads one deployment of one job.
type jobReader struct {
	client       *flinkrest.Client
	now          func() time.Time
	skipCounters bool
	summary      flinkrest.JobSummary
	// slotsOnly is as the last full tick asked.
	slotsOnly bool

	// job is the last reading, taken at readAt.
	job    metrics.Job
	readAt time.Time
	ended  bool
	// moved is set when the last reading does not show the same run as the one before it.
	moved bool
	// slow is set when the last reading used up its time. probe then tells whether a try in the background did not.
	slow  bool
	probe <-chan bool

	// What a deployment cannot change is read once, while the job runs: before that Flink shows placeholders.
	batch              bool
	scheduler          metrics.Scheduler
	checkpointInterval metrics.Maybe[time.Duration]
	restartStrategy    string
	// shape is the vertices as last seen running, against which bounds are checked.
	shape   []flinkrest.Vertex
	sources map[string]*sourceReader

	restarts       metrics.Maybe[int]
	restartsReadAt time.Time
	restartsRun    time.Time

	requestID string
	requested metrics.RequestState
	writtenAt time.Time
}

func (r *jobReader) read(ctx context.Context, facts *clusterFacts, hurry bool, timeout time.Duration) {
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var job metrics.Job
	err := fanout.Caught(func() (err error) {
		job, err = r.fetch(limited, facts, hurry)
		return err
	})
	r.slow, r.probe = errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil, nil
	if err != nil {
		job = metrics.Job{ID: r.summary.ID, Name: r.summary.Name, SlotsHeld: r.summary.Tasks.Total, Unreadable: err.Error()}
	}
	r.moved = job.State != metrics.JobRunning || !job.RunningSince.Equal(r.job.RunningSince)
	r.job = job
}

// report returns a copy of the last reading, with the JobManager's clock carried forward to now.
func (r *jobReader) report(now time.Time) metrics.Job {
	job := r.job
	job.Vertices = slices.Clone(job.Vertices)
	if !job.Now.IsZero() {
		job.Now = job.Now.Add(now.Sub(r.readAt))
	}
	return job
}

func (r *jobReader) fetch(ctx context.Context, facts *clusterFacts, hurry bool) (metrics.Job, error) {
	details, err := r.client.Job(ctx, r.summary.ID)
	if err != nil {
		return metrics.Job{}, err
	}
	r.readAt, r.ended = r.now(), details.State.Ended()
	job := metrics.Job{
		ID: details.ID, Name: cmp.Or(details.Name, r.summary.Name), State: jobState(details), SlotsHeld: r.summary.Tasks.Total,
		Now: details.Now.Time(), StartedAt: details.StartTime.Time(), RunningSince: details.Timestamps.Running.Time(),
	}
	r.batch = r.batch || cmp.Or(details.Type, details.Plan.Type) == "BATCH"
	running := job.State == metrics.JobRunning
	if running {
		if job.Vertices, err = graph(details, r.batch); err != nil {
			return metrics.Job{}, err
		}
		r.shape = details.Vertices
	}

	// Each of these writes its own fields of the job and of the reader.
	var group fanout.Group
	group.SetLimit(concurrentRequestsPerJob)
	if !r.slotsOnly {
		group.Go(func() error { return r.readCheckpoints(ctx, &job) })
	}
	if !hurry {
		group.Go(func() error { return r.readRestarts(ctx, &job) })
	}
	if running {
		group.Go(func() error { return r.readBounds(ctx, facts, job.Vertices) })
		group.Go(func() error { return r.readDeployment(ctx) })
	}
	if hurry {
		r.repeatCounters(&job)
	} else if !r.batch && !r.skipCounters && !r.slotsOnly {
		r.readVertices(ctx, &group, &job)
	}
	// Flink refuses some requests about a job that is not running, whose state is news enough.
	if err := group.Wait(); err != nil && running {
		return metrics.Job{}, err
	}

	job.Restarts = r.restarts
	job.Setup = metrics.Setup{
		Scheduler: cmp.Or(r.scheduler, facts.scheduler()), Batch: r.batch, CheckpointInterval: r.checkpointInterval,
		Restart:  facts.restartStrategy(r.restartStrategy, r.checkpointInterval.Value > 0),
		Cooldown: facts.cooldown(), ApacheAutoscaler: facts.apacheAutoscaler(),
	}
	return job, nil
}

func jobState(details flinkrest.Job) metrics.JobState {
	switch {
	case details.State == "RUNNING" && details.Timestamps.Running > 0:
		return metrics.JobRunning
	case details.State == "FAILING", details.State == "CANCELLING", details.State == "SUSPENDED", details.State.Ended():
		return metrics.JobStopping
	default:
		return metrics.JobStarting
	}
}

func (r *jobReader) readDeployment(ctx context.Context) error {
	if r.restartStrategy != "" {
		return nil
	}
	interval, err := r.client.CheckpointInterval(ctx, r.summary.ID)
	if err != nil {
		return err
	}
	if r.restartStrategy, err = r.client.RestartStrategy(ctx, r.summary.ID); err != nil {
		return err
	}
	r.checkpointInterval = metrics.Some(interval)
	return nil
}

func (r *jobReader) readBounds(ctx context.Context, facts *clusterFacts, vertices []metrics.Vertex) error {
	if r.scheduler == metrics.SchedulerDefault || facts.version.Before(1, 18) {
		return nil
	}
	requirements, err := r.client.Requirements(ctx, r.summary.ID)
	switch {
	case errors.Is(err, flinkrest.ErrNotAdaptive):
		r.scheduler = metrics.SchedulerDefault
		return nil
	case err != nil:
		return err
	case !facts.reactive():
		r.scheduler = metrics.SchedulerAdaptive
	}
	for i := range vertices {
		vertex := &vertices[i]
		switch upper := requirements[vertex.ID].Parallelism.Upper; {
		case upper > 0:
			vertex.UpperBound = metrics.Some(upper)
		case upper == -1:
			vertex.UpperBound = metrics.Some(vertex.MaxParallelism)
		}
	}
	return nil
}

// readRestarts spares its request while one run goes on, since the count cannot change.
func (r *jobReader) readRestarts(ctx context.Context, job *metrics.Job) error {
	period := metrics.RefreshEvery
	if !r.restarts.Known {
		period = metrics.RetryEvery
	}
	sameRun := job.State == metrics.JobRunning && job.RunningSince.Equal(r.restartsRun)
	if sameRun && !job.Young() && !elapsed(r.restartsReadAt, r.readAt, period) {
		return nil
	}
	const name = "numRestarts"
	values, err := r.client.JobMetrics(ctx, r.summary.ID, []string{name})
	if err != nil {
		return err
	}
	count := values[name].Value
	r.restarts = metrics.Maybe[int]{Value: int(count.Value), Known: count.Known}
	r.restartsReadAt, r.restartsRun = r.readAt, job.RunningSince
	return nil
}
