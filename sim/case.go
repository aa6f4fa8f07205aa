// Package sim runs a controller against a simulated Flink cluster, and scores it.
package sim

import (
	"math"
	"time"

	"github.com/flinkscaler/flinkscaler/policies"
	"github.com/flinkscaler/flinkscaler/sim/cluster"
	"github.com/flinkscaler/flinkscaler/sim/jobmodel"
	"github.com/flinkscaler/flinkscaler/sim/trace"
)

// Case is a job on a trace. Runs change nothing in it, so they may share it.
type Case struct {
	Job *jobmodel.Job
	// Trace is as it was read: the job's peakRate is applied here.
	Trace *trace.Trace
	// Policy gives every controller its lag goal and its TaskManager limit. Nil is the default policy.
	Policy  *policies.Policy
	Seed    uint64
	Options cluster.Options
	Events  []Event
}

// Event changes the world at a time since the start, before the controller's tick of that moment.
type Event struct {
	At time.Duration
	Do func(*cluster.Cluster)
}

// PolicyOrDefault is never nil.
func (c *Case) PolicyOrDefault() *policies.Policy {
	if c.Policy == nil {
		return policies.Default()
	}
	return c.Policy
}

// Config is the cluster that every controller meets.
func (c *Case) Config() (cluster.Config, error) {
	arrivals, err := c.Job.Arrivals(c.Trace)
	if err != nil {
		return cluster.Config{}, err
	}
	policy := c.PolicyOrDefault()
	return cluster.Config{
		Job: c.Job, Arrivals: arrivals, Epoch: c.Trace.Start, MaxLag: policy.Job(c.Job.Name).MaxLag,
		MaxTaskManagers: mostTaskManagers(policy.TaskManagers, c.Job.TaskManager), Seed: c.Seed, Options: c.Options,
	}, nil
}

// mostTaskManagers is the tightest of a budget's limits; 0 if it has none. The simulated JobManager costs nothing.
func mostTaskManagers(budget policies.Budget, each jobmodel.TaskManager) int {
	most := budget.Max
	for _, fit := range []float64{
		budget.MaxCores / each.CPU, float64(budget.MaxMemoryBytes) / float64(each.MemoryBytes), budget.MaxComputeUnits / each.ComputeUnits(),
	} {
		if count := max(int(min(fit+1e-9, math.MaxInt32)), 1); fit > 0 && (most == 0 || count < most) {
			most = count
		}
	}
	return most
}
