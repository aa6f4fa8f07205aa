package kube

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/scaler"
)

// lostAfter is longer than a slow reply or two, and about as long as a JobManager's failover.
const lostAfter = 20 * time.Second

// Contact is a source that notes whether the JobManager answers. A sidecar whose own JobManager
// is down must not keep the Lease from the one beside the JobManager that took over.
type Contact struct {
	scaler.Source
	failingSince atomic.Pointer[time.Time]
}

// Watch puts the contact around a source.
func (c *Contact) Watch(source scaler.Source) scaler.Source {
	c.Source = source
	return c
}

// Collect passes the request on.
func (c *Contact) Collect(ctx context.Context, request metrics.Request) (*metrics.Snapshot, error) {
	snapshot, err := c.Source.Collect(ctx, request)
	if err == nil {
		c.failingSince.Store(nil)
	} else {
		c.failingSince.CompareAndSwap(nil, new(time.Now()))
	}
	return snapshot, err
}

// Good is false once the JobManager has been out of reach for a while.
func (c *Contact) Good() bool {
	since := c.failingSince.Load()
	return since == nil || time.Since(*since) < lostAfter
}
