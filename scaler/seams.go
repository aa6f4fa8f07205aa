package scaler

import (
	"context"
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/policies"
	"github.com/flinkscaler/flinkscaler/scaler/core"
	"github.com/flinkscaler/flinkscaler/scaler/decision"
)

// Source fetches snapshots. The loop and its enrichers may change the snapshot that it returns.
type Source interface {
	Collect(ctx context.Context, request metrics.Request) (*metrics.Snapshot, error)
}

// Flink carries out the two writes to the JobManager.
type Flink interface {
	TriggerCheckpoint(ctx context.Context, jobID string) error
	// SetBounds takes the upper bound of every vertex, by vertex id.
	SetBounds(ctx context.Context, jobID string, upper map[string]int) error
}

// Target is whatever runs the TaskManagers of a standalone cluster.
type Target interface {
	// Observe fills cluster.Target. After an error the loop takes the replica count for unknown.
	// A target that can never work clears Configured.
	Observe(ctx context.Context, cluster *metrics.Cluster) error
	// Scale asks for count TaskManagers; remove holds the ids of those that should go.
	Scale(ctx context.Context, count int, remove []string) error
}

// Leadership elects one actor among several sidecars.
type Leadership interface {
	// Restraint is zero while this process may act. It is asked before each tick and each write, and must not block.
	Restraint() core.Restraint
}

// Store keeps the encoded memory of the core.
type Store interface {
	// Load returns nil, and no error, when nothing has been stored.
	Load(ctx context.Context) ([]byte, error)
	Save(ctx context.Context, data []byte) error
	// SetAside keeps data, which could not be decoded, where no later Save overwrites it, and says where.
	SetAside(ctx context.Context, data []byte) (where string, err error)
}

// Listener is told of each decision that differs from the job's previous one in kind, reason or advised size. It must not block.
type Listener interface {
	Decided(ctx context.Context, d decision.Decision)
}

// Enricher adds readings from outside Flink to a snapshot. An error is logged, and the tick goes on without them.
type Enricher interface {
	// Enrich is called on hurried ticks too, when it should repeat its last readings.
	Enrich(ctx context.Context, snapshot *metrics.Snapshot, policy *policies.Policy, request metrics.Request) error
}

// History gives past arrival rates. It is asked in the background, when a job is first seen or turned on, to warm the forecast.
type History interface {
	Arrivals(ctx context.Context, job metrics.Job) (Arrivals, error)
}

// Arrivals holds a rate for each step from Start on. NaN is a gap.
type Arrivals struct {
	Start time.Time
	Step  time.Duration
	Rates []float64
}

// PolicySource returns the policy in force, and the fault of the file if it has one now.
// The policy is nil until the file has been valid once.
type PolicySource func() (*policies.Policy, error)

// Clock lets the loop run in virtual time.
type Clock interface {
	Now() time.Time
	// Sleep returns an error when the loop is to end.
	Sleep(ctx context.Context, d time.Duration) error
}

// WallClock is real time.
type WallClock struct{}

func (WallClock) Now() time.Time { return time.Now() }

func (WallClock) Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
