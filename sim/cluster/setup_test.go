package cluster_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/sim/cluster"
	"github.com/flinkscaler/flinkscaler/sim/jobmodel"
	"github.com/flinkscaler/flinkscaler/sim/trace"
)

const (
	source = iota
	work
)

// pipeline is a source of 12 partitions and a keyed vertex that does 1,000 records/s a subtask.
func pipeline(flink metrics.Version, deployment jobmodel.Deployment) *jobmodel.Job {
	return &jobmodel.Job{
		Name: "orders", Flink: flink, Deployment: deployment, RestartTime: 20 * time.Second,
		TaskManager: jobmodel.TaskManager{Slots: 2, CPU: 8, MemoryBytes: 4 << 30, StartTime: 45 * time.Second},
		Checkpoint:  jobmodel.Checkpoint{Interval: time.Minute, Duration: 5 * time.Second},
		Vertices: []jobmodel.Vertex{
			{Name: "source", Partitions: 12, Share: 1, Capacity: 10000, Selectivity: 1, Scaling: 1, MaxParallelism: 120, CPU: 1},
			{
				Name: "work", Inputs: []jobmodel.Input{{From: source, Ship: jobmodel.Hash, Share: 1}},
				Capacity: 1000, Selectivity: 1, Scaling: 1, MaxParallelism: 120, CPU: 1,
			},
		},
	}
}

var flink118, flink120, flink22 = metrics.Version{Major: 1, Minor: 18}, metrics.Version{Major: 1, Minor: 20}, metrics.Version{Major: 2, Minor: 2}

func configOf(t testing.TB, job *jobmodel.Job, load *trace.Trace, parallelism ...int) cluster.Config {
	t.Helper()
	arrivals, err := job.Arrivals(load)
	must(t, err)
	return cluster.Config{Job: job, Arrivals: arrivals, Epoch: load.Start, MaxLag: 2 * time.Minute, Start: cluster.Start{Parallelism: parallelism}}
}

func build(t testing.TB, config cluster.Config) *cluster.Cluster {
	t.Helper()
	c, err := cluster.New(config)
	must(t, err)
	return c
}

func start(t testing.TB, job *jobmodel.Job, rate float64, parallelism ...int) *cluster.Cluster {
	t.Helper()
	return build(t, configOf(t, job, trace.Constant(rate, 24*time.Hour), parallelism...))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func until(c *cluster.Cluster, second float64) {
	c.Advance(time.Duration(second*float64(time.Second)) - c.Elapsed())
}

// fresh fetches the metrics now, and reads them a moment later.
func fresh(c *cluster.Cluster) *cluster.View {
	c.Poll()
	c.Advance(time.Second / 2)
	return c.Poll()
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %v, want %v ± %v", what, got, want, tolerance)
	}
}

// restart is a change of the keyed vertex's parallelism.
type restart struct{ second, parallelism int }

func wantRestarts(t *testing.T, c *cluster.Cluster, want ...restart) {
	t.Helper()
	var got []restart
	for _, change := range c.Changes()[1:] {
		got = append(got, restart{int(change.At / time.Second), change.Parallelism[work]})
	}
	if !slices.Equal(got, want) || c.Totals().Rescales != len(want) {
		t.Errorf("%d rescales {second parallelism}: %v, want %v", c.Totals().Rescales, got, want)
	}
}
