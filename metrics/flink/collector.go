// Package flink fills snapshots from a JobManager's REST API, and carries out the two writes to it.
package flink

import (
	"cmp"
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/flinkscaler/flinkscaler/flinkrest"
	"github.com/flinkscaler/flinkscaler/metrics"
)

const (
	// DefaultSettle is enough for a JobManager to fetch the metrics of its TaskManagers.
	DefaultSettle     = 500 * time.Millisecond
	defaultJobTimeout = 6 * time.Second

	concurrentJobs           = 8
	concurrentRequestsPerJob = 4
)

// Options tune a Collector. The zero value reads at once, on the wall clock.
type Options struct {
	Now func() time.Time
	// Settle is the pause between making Flink fetch metrics and reading them. Without it they are a tick old.
	Settle time.Duration
	// JobTimeout limits the requests for one job; zero is 6 s.
	JobTimeout time.Duration
	// SkipCounters leaves each vertex's Counters and Source to another source, such as Prometheus.
	SkipCounters bool
}

// Collector reads one cluster, and remembers what cannot have changed. It is not safe for concurrent use.
type Collector struct {
	client  *flinkrest.Client
	options Options

	facts   clusterFacts
	cluster metrics.Cluster
	// jobs is in the order of the last snapshot. It is nil after a tick that failed.
	jobs []*jobReader
	byID map[string]*jobReader
}

// New returns a collector that has not contacted the JobManager yet.
func New(client *flinkrest.Client, options Options) *Collector {
	if options.Now == nil {
		options.Now = time.Now
	}
	options.JobTimeout = cmp.Or(options.JobTimeout, defaultJobTimeout)
	return &Collector{client: client, options: options}
}

// Collect returns a snapshot that shares nothing writable with the collector.
// It fails only when the cluster cannot be read; a job that cannot be is marked Unreadable.
func (c *Collector) Collect(ctx context.Context, request metrics.Request) (*metrics.Snapshot, error) {
	if request.Hurry && c.jobs != nil {
		c.readHurried(ctx)
	} else if err := c.readAll(ctx, request); err != nil {
		// The JobManager may come back as another release, or with other settings.
		c.facts.readAt, c.jobs = time.Time{}, nil
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}

	snapshot := &metrics.Snapshot{At: c.options.Now(), Cluster: c.cluster}
	snapshot.Cluster.TaskManagers = slices.Clone(c.cluster.TaskManagers)
	for _, reader := range c.jobs {
		if !reader.ended {
			snapshot.Jobs = append(snapshot.Jobs, reader.report(snapshot.At))
		}
	}
	return snapshot, nil
}

func (c *Collector) readAll(ctx context.Context, request metrics.Request) error {
	// This request makes Flink fetch every metric, so it goes first: its rhythm is then that of the ticks.
	load := readLoad(ctx, c.client, c.facts.version)
	settled := time.After(c.options.Settle)

	summaries, err := c.client.Jobs(ctx)
	if err != nil {
		return err
	}
	now := c.options.Now()
	if anyNew := c.track(summaries); anyNew || elapsed(c.facts.readAt, now, metrics.RefreshEvery) {
		if c.facts, err = readClusterFacts(ctx, c.client, now); err != nil {
			return err
		}
	}
	select {
	case <-settled:
	case <-ctx.Done():
		return ctx.Err()
	}
	taskManagers, err := c.client.TaskManagers(ctx)
	if err != nil {
		return err
	}
	c.cluster = c.facts.describe(taskManagers)
	c.cluster.Load = load

	for _, reader := range c.jobs {
		reader.slotsOnly = request.SlotsOnly != nil && request.SlotsOnly(reader.summary.Name)
	}
	c.readJobs(ctx, c.jobs, false)
	if request.Placement {
		c.readPlacement(ctx)
	}
	return nil
}

// track keeps a reader for each job that has not ended, and reports whether one is new.
func (c *Collector) track(summaries []flinkrest.JobSummary) (anyNew bool) {
	byID := make(map[string]*jobReader, len(c.byID))
	c.jobs = make([]*jobReader, 0, len(c.byID))
	for _, summary := range summaries {
		if summary.State.Ended() || summary.ID == "" || byID[summary.ID] != nil {
			continue
		}
		reader := c.byID[summary.ID]
		// With high availability a job keeps its id across redeploys, but not its start time.
		if reader == nil || reader.summary.StartTime != summary.StartTime {
			reader, anyNew = c.newReader(), true
		}
		reader.summary = summary
		byID[summary.ID] = reader
		c.jobs = append(c.jobs, reader)
	}
	c.byID = byID
	slices.SortFunc(c.jobs, func(a, b *jobReader) int {
		return cmp.Or(cmp.Compare(a.summary.Name, b.summary.Name), cmp.Compare(a.summary.ID, b.summary.ID))
	})
	return anyNew
}

func (c *Collector) newReader() *jobReader {
	return &jobReader{client: c.client, now: c.options.Now, skipCounters: c.options.SkipCounters}
}

// readHurried looks again at the jobs that a rescale may be waiting on.
func (c *Collector) readHurried(ctx context.Context) {
	now := c.options.Now()
	watched := slices.DeleteFunc(slices.Clone(c.jobs), func(r *jobReader) bool {
		return r.requested != metrics.RequestPending && elapsed(r.writtenAt, now, metrics.RefreshEvery)
	})
	if len(watched) == 0 {
		watched = c.jobs
	}
	c.readJobs(ctx, watched, true)
	if slices.ContainsFunc(watched, func(r *jobReader) bool { return r.moved }) {
		for i := range c.cluster.TaskManagers {
			c.cluster.TaskManagers[i].RunsTasks = metrics.Maybe[bool]{}
		}
	}
}

// readJobs takes the jobs that were unreadable last, so that they cannot use up the time of the healthy ones.
func (c *Collector) readJobs(ctx context.Context, readers []*jobReader, hurry bool) {
	readers = c.withoutSlow(ctx, readers)
	ctx, cancel := context.WithTimeout(ctx, c.options.JobTimeout*3/2)
	defer cancel()
	var healthy, troubled []*jobReader
	for _, reader := range readers {
		if reader.job.Unreadable == "" {
			healthy = append(healthy, reader)
		} else {
			troubled = append(troubled, reader)
		}
	}
	var group errgroup.Group
	group.SetLimit(concurrentJobs)
	for _, reader := range append(healthy, troubled...) {
		group.Go(func() error {
			reader.read(ctx, &c.facts, hurry, c.options.JobTimeout)
			return nil
		})
	}
	_ = group.Wait() // A job's fault is kept in its reader.
}

// elapsed also holds for a time that was never set, and after the clock has been put back.
func elapsed(since, now time.Time, period time.Duration) bool {
	return since.IsZero() || now.Before(since) || now.Sub(since) >= period
}

func maybe(number flinkrest.Number) metrics.Maybe[float64] {
	return metrics.Maybe[float64]{Value: number.Value, Known: number.Known}
}
