package flink

import (
	"context"
	"slices"
)

// withoutSlow leaves out the jobs whose last reading ran out of time, so that the others need not wait for them again.
// Those are tried in the background, and are back in the tick after one such try has ended in time.
func (c *Collector) withoutSlow(ctx context.Context, readers []*jobReader) []*jobReader {
	if !slices.ContainsFunc(c.jobs, func(r *jobReader) bool { return !r.slow }) {
		return readers // Nobody is kept waiting.
	}
	return slices.DeleteFunc(slices.Clone(readers), func(r *jobReader) bool {
		select {
		case inTime := <-r.probe:
			r.slow, r.probe = !inTime, nil
		default:
		}
		r.job.SlotsHeld = r.summary.Tasks.Total
		if r.slow && r.probe == nil {
			r.probe = c.probe(ctx, r)
		}
		return r.slow
	})
}

// probe reads the job with a reader of its own, which shares nothing with the ticks that go on meanwhile.
func (c *Collector) probe(ctx context.Context, r *jobReader) <-chan bool {
	scratch, facts, timeout := c.newReader(), c.facts, c.options.JobTimeout
	scratch.summary, scratch.slotsOnly = r.summary, r.slotsOnly
	inTime := make(chan bool, 1)
	go func() {
		scratch.read(ctx, &facts, false, timeout)
		inTime <- !scratch.slow
	}()
	return inTime
}
