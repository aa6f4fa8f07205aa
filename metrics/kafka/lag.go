package kafka

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/flinkscaler/flinkscaler/flinkrest"
	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/metrics/fanout"
)

const concurrentSources = 8

// Lag fills in Kafka sources. It is not safe for concurrent use.
type Lag struct {
	flink   *flinkrest.Client
	brokers *Brokers
	sources metrics.PerSource[source]
	now     func() time.Time
}

// watched is a source in this tick's snapshot.
type watched struct {
	*source
	job    *metrics.Job
	vertex *metrics.Vertex
}

// NewLag reads the readers' positions from flink. Without brokers it has only the last resort, records-lag-max.
func NewLag(flink *flinkrest.Client, brokers *Brokers) *Lag {
	return &Lag{flink: flink, brokers: brokers, now: time.Now}
}

// Fill overrides the lag, the arrivals and the partition count of each source that it can measure.
func (l *Lag) Fill(ctx context.Context, _ *metrics.Cluster, jobs []*metrics.Job, hurry bool) (err error) {
	var all []watched
	for _, s := range l.sources.Track(jobs) {
		all = append(all, watched{s.Kept, s.Job, s.Vertex})
	}
	if !hurry {
		err = l.read(ctx, all)
	}
	for _, w := range all {
		found, source := w.found, &w.vertex.Source
		if found.Partitions.Known {
			source.Partitions, source.Arrived = found.Partitions, found.Arrived
		}
		if found.Pending.Known && w.reader.run.Equal(w.job.RunningSince) {
			source.Pending, source.PendingSubtasks = found.Pending, found.PendingSubtasks
		}
	}
	return err
}

func (l *Lag) read(ctx context.Context, all []watched) error {
	began := l.now()
	for _, w := range all {
		w.found, w.err = metrics.Source{}, nil
		if w.vertex.State != metrics.VertexRunning {
			w.reader.startingAt = w.job.Now
		}
	}
	all = slices.DeleteFunc(slices.Clone(all), func(w watched) bool { return w.vertex.State != metrics.VertexRunning })
	if l.brokers != nil {
		// Positions come first, so that none can lie past its partition's end.
		each(all, func(w watched) error {
			if err := w.reader.list(ctx, l.flink, w.job, w.vertex); err != nil {
				return err
			}
			return w.reader.readPositions(ctx, l.flink, w.job, w.vertex)
		})
		l.measure(ctx, all, began)
	}
	each(all, func(w watched) (err error) {
		if w.found.Pending.Known || w.vertex.Source.Pending.Known || w.reader.young(w.job) {
			return nil
		}
		if err = w.reader.list(ctx, l.flink, w.job, w.vertex); err == nil {
			w.found.Pending, err = w.reader.readWorstLag(ctx, l.flink, w.job, w.vertex)
		}
		return err
	})
	var errs []error
	for _, w := range all {
		if w.err != nil {
			errs = append(errs, fmt.Errorf("reading the Kafka lag of %q in job %q: %w", w.vertex.Name, w.job.Name, w.err))
		}
	}
	return metrics.FirstFault(errs)
}

// measure asks the brokers once for the topics of all sources.
func (l *Lag) measure(ctx context.Context, all []watched, began time.Time) {
	trueNames := map[string]string{}
	for _, w := range all {
		for _, spelt := range w.reader.topics() {
			if name, err := l.brokers.names.resolve(ctx, spelt, w.job.Now); err != nil {
				w.err = err
			} else {
				trueNames[spelt] = name
			}
		}
	}
	if len(trueNames) == 0 {
		return
	}
	ends := l.brokers.ends(ctx, slices.Sorted(maps.Values(trueNames)))
	ends.after = l.now().Sub(began)
	for _, w := range all {
		if w.err == nil {
			w.err = w.measure(w.job, w.vertex, ends, trueNames)
		}
	}
}

// each keeps the first fault of each source in it.
func each(all []watched, read func(watched) error) {
	for i, err := range fanout.Each(len(all), concurrentSources, func(i int) error { return read(all[i]) }) {
		all[i].err = cmp.Or(all[i].err, err)
	}
}
