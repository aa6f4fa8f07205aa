// Package simtest builds cases for tests: from a written job model, or made up for property tests.
package simtest

import (
	"fmt"
	"time"

	"pgregory.net/rapid"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/sim"
	"github.com/flinkscaler/flinkscaler/sim/jobmodel"
	"github.com/flinkscaler/flinkscaler/sim/trace"
)

// Case draws a job of up to five vertices, a trace of the given length that needs up to about 30 slots, and a limit.
func Case(t *rapid.T, length time.Duration) *sim.Case {
	policy := Limit(t, rapid.IntRange(6, 24).Draw(t, "limit"))
	points := make([]trace.Point, rapid.IntRange(2, 12).Draw(t, "rows"))
	for i := range points {
		points[i] = trace.Point{At: length * time.Duration(i) / time.Duration(len(points)-1), Rate: 3000 * float64(rapid.IntRange(0, 10).Draw(t, "rate"))}
	}
	points[len(points)/2].Rate += 3000
	return &sim.Case{Job: job(t), Trace: trace.FromPoints(trace.DefaultStart, points...), Policy: policy, Seed: rapid.Uint64().Draw(t, "seed")}
}

func oneOf[T any](t *rapid.T, label string, values ...T) T {
	return rapid.SampledFrom(values).Draw(t, label)
}

func job(t *rapid.T) *jobmodel.Job {
	j := &jobmodel.Job{
		Name:       "made-up",
		Flink:      oneOf(t, "flink", metrics.Version{Major: 2, Minor: 2}, metrics.Version{Major: 1, Minor: 20}, metrics.Version{Major: 1, Minor: 18}),
		Deployment: oneOf(t, "deployment", jobmodel.Native, jobmodel.Standalone, jobmodel.Reactive),
		TaskManager: jobmodel.TaskManager{
			Slots: oneOf(t, "slots", 1, 2, 4), CPU: oneOf(t, "cores", 8.0, 4, 2), MemoryBytes: 8 << 30,
			StartTime: time.Second * oneOf[time.Duration](t, "startTime", 60, 0, 30, 90),
		},
		Checkpoint: jobmodel.Checkpoint{
			Interval: time.Second * oneOf[time.Duration](t, "interval", 60, 20, 180), Duration: time.Second * oneOf[time.Duration](t, "duration", 5, 1, 15),
		},
		RestartTime: time.Second * oneOf[time.Duration](t, "restartTime", 30, 5, 90),
		Noise:       oneOf(t, "noise", 0, 0.05, 0.2),
	}
	sources := rapid.IntRange(1, 2).Draw(t, "sources")
	for i := range sources + rapid.IntRange(sources-1, 3).Draw(t, "others") {
		v := jobmodel.Vertex{
			Name: fmt.Sprint("vertex ", i), Capacity: oneOf(t, "capacity", 2000.0, 5000, 20000), Selectivity: oneOf(t, "selectivity", 1, 0.3, 1.5),
			Scaling: oneOf(t, "scaling", 1, 0.9), MaxParallelism: oneOf(t, "maxParallelism", 128, 120), CPU: oneOf(t, "cpu", 0.9, 0.3),
			SlotGroup: oneOf(t, "group", "default", "default", "other"),
		}
		if i < sources {
			v.Partitions, v.Share = oneOf(t, "partitions", 24, 7, 60), 1/float64(sources)
		} else {
			v.HotKeyShare, v.Limit = oneOf(t, "hotKeyShare", 0, 0, 0.05), oneOf(t, "limit", 0.0, 0, 25000)
			v.Inputs = []jobmodel.Input{{From: i - 1, Ship: oneOf(t, "ship", jobmodel.Hash, jobmodel.Rebalance, jobmodel.Forward), Share: 1}}
			if i >= 2 && (i == sources || rapid.Bool().Draw(t, "joins")) {
				v.Inputs = append(v.Inputs, jobmodel.Input{From: i - 2, Ship: jobmodel.Hash, Share: oneOf(t, "share", 1, 0.2)})
			}
		}
		j.Vertices = append(j.Vertices, v)
	}
	return j
}
