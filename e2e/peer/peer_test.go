//go:build e2e && peer

// Package peer checks the simulator's apache controller against the real Apache autoscaler. See docs/rivals.md.
package peer

import (
	"cmp"
	"flag"
	"path/filepath"
	"testing"
	"time"

	"github.com/flinkscaler/flinkscaler/e2e/stack"
	"github.com/flinkscaler/flinkscaler/policies"
	"github.com/flinkscaler/flinkscaler/sim"
	"github.com/flinkscaler/flinkscaler/sim/apache"
	"github.com/flinkscaler/flinkscaler/sim/cluster"
	"github.com/flinkscaler/flinkscaler/sim/jobmodel"
	"github.com/flinkscaler/flinkscaler/sim/trace"
)

var (
	traces = flag.String("traces", "", "the folder of the benchmark's traces")
	length = flag.Duration("length", 24*time.Hour, "how much of each trace the real autoscaler runs on")
)

const benchmark = "../../sim/bench"

func loadCase(t testing.TB, jobFile, traceFile string) *sim.Case {
	if *traces == "" {
		t.Fatal("name the folder of the benchmark's traces: make peer TRACES=DIR")
	}
	job, err := jobmodel.Load(jobFile)
	if err != nil {
		t.Fatal(err)
	}
	load, err := trace.Load(traceFile, trace.Options{})
	if err != nil {
		t.Fatal(err)
	}
	policy, err := policies.Load(filepath.Join(benchmark, "policy.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	return &sim.Case{Job: job, Trace: load, Policy: policy}
}

// asReleased makes our rules and those of the release the same: see docs/rivals.md.
func asReleased(s apache.Settings) apache.Settings {
	s.Alignment, s.CountersOnly, s.ScaleDownInterval, s.ObservedScalability = apache.LegacyEvenlySpread, true, 0, false
	return s
}

// startAligned rounds the starting size up to divisors, since the release would move any other at its first decision.
func startAligned(t *testing.T, c *sim.Case) {
	session, err := sim.NewSession(c, cluster.Start{})
	if err != nil {
		t.Fatal(err)
	}
	for i, parallelism := range session.Cluster.Parallelism() {
		v := &c.Job.Vertices[i]
		for cmp.Or(v.Partitions, v.MaxParallelism)%parallelism != 0 {
			parallelism++
		}
		v.Parallelism = parallelism
	}
}

func TestRealAutoscalerDecidesAlike(t *testing.T) {
	tracking := apache.DocumentationExample()
	tracking.TrackRestartTime = true
	classPath, err := stack.FetchApache(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for _, pair := range []struct {
		job, trace string
		settings   apache.Settings
	}{
		{"payment-filter", "ms-ingress-weekly", apache.Defaults()},
		{"order-join", "tweets-amzn-bursty", apache.Defaults()},
		{"click-enrich", "nyc-flights-night", apache.Defaults()},
		{"login-window", "ms-db-daily", tracking},
	} {
		t.Run(pair.job, func(t *testing.T) {
			t.Parallel()
			c := loadCase(t, filepath.Join(benchmark, "jobs", pair.job+".yaml"), filepath.Join(*traces, pair.trace+".csv"))
			c.Trace = c.Trace.Head(*length)
			startAligned(t, c)
			settings := asReleased(pair.settings)
			ours, err := sim.Run(t.Context(), c, apache.New(settings), nil)
			if err != nil {
				t.Fatal(err)
			}
			compare(t, ours, runReal(t, classPath, c, settings), 3*settings.Interval)
		})
	}
}

func compare(t *testing.T, ours, real sim.Result, slack time.Duration) {
	var worstTime time.Duration
	var worstSize int
	for i, want := range real.Changes[:min(len(real.Changes), len(ours.Changes))] {
		got := ours.Changes[i]
		worstTime = max(worstTime, got.At.Sub(want.At).Abs())
		for name, parallelism := range want.Parallelism {
			worstSize = max(worstSize, got.Parallelism[name]-parallelism, parallelism-got.Parallelism[name])
		}
		if worstTime > slack || worstSize > 1 {
			t.Fatalf("change %d:\nours %v %v\nreal %v %v", i, got.At, got.Parallelism, want.At, want.Parallelism)
		}
	}
	if ours.Rescales != real.Rescales || real.Rescales < 3 {
		t.Errorf("ours rescaled %d times and the real one %d; want the same, and enough to tell", ours.Rescales, real.Rescales)
	}
	t.Logf("%d rescales in %.0f hours, at most %v and %d subtasks apart; overhead %.3f, the real one's %.3f",
		real.Rescales, real.Minutes/60, worstTime, worstSize, ours.Overhead, real.Overhead)
}
