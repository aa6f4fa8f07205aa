package fidelity

import (
	"testing"
	"time"

	"github.com/flinkscaler/flinkscaler/e2e/e2etest"
	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/policies"
	"github.com/flinkscaler/flinkscaler/sim"
	"github.com/flinkscaler/flinkscaler/sim/cluster"
	"github.com/flinkscaler/flinkscaler/sim/jobmodel"
	"github.com/flinkscaler/flinkscaler/sim/trace"
)

const policyPath = "testdata/policy.yaml"

func duration(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }

func traceOf(start time.Time, load []point) *trace.Trace {
	var points []trace.Point
	for _, p := range load {
		points = append(points, trace.Point{At: duration(p.At), Rate: p.Rate})
	}
	return trace.FromPoints(start, points...)
}

// modelOf is the real job under a recorded load, for the simulator.
func modelOf(t *testing.T, r *record) *sim.Case {
	job, err := jobmodel.Load("testdata/job.yaml")
	e2etest.Check(t, err)
	policy, err := policies.Load(policyPath)
	e2etest.Check(t, err)
	// The harness scales buffers and fetches down with the rates: twenty buffers of eight records, and 32 records a partition.
	options := cluster.Options{NetworkBuffer: metrics.Some(160.0), Prefetched: metrics.Some(600.0)}
	return &sim.Case{Job: job, Trace: traceOf(r.Start, r.Load), Policy: policy, Options: options}
}
