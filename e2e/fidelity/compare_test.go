package fidelity

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/flinkscaler/flinkscaler/e2e/e2etest"
	"github.com/flinkscaler/flinkscaler/sim"
	"github.com/flinkscaler/flinkscaler/sim/cluster"
)

// agree runs a controller for as long as the record, and holds the result against it.
func agree(t *testing.T, r *record, c *sim.Case, controller sim.Controller) sim.Result {
	c.Trace = c.Trace.Head(duration(r.Seconds))
	result, err := sim.Run(t.Context(), c, controller, nil)
	e2etest.Check(t, err)
	want, got := r.figures(c.Job.TaskManager.Slots), figures{result.SlotHours, result.MaxLagSeconds, result.Rescales}
	t.Logf("Flink %s: %s\n%s", r.Flink, want, story(r.Runs, r.Lag))
	t.Logf("simulator: %s\n%s", got, story(runsOf(c, &result), lagOf(&result)))
	if math.Abs(got.slotHours/want.slotHours-1) > 0.1 {
		t.Error("slot-hours differ by more than 10%")
	}
	if math.Abs(got.peakLag/want.peakLag-1) > 0.25 {
		t.Error("peak lag differs by more than 25%")
	}
	if got.rescales > want.rescales+1 || got.rescales < want.rescales-1 {
		t.Error("rescales differ by more than one")
	}
	return result
}

func runsOf(c *sim.Case, result *sim.Result) (runs []run) {
	for _, change := range result.Changes {
		r := run{At: change.At.Sub(c.Trace.Start).Seconds()}
		for _, v := range c.Job.Vertices {
			r.Parallelism = append(r.Parallelism, change.Parallelism[v.Name])
		}
		runs = append(runs, r)
	}
	return runs
}

// lagOf gives each second the peak of the stretch that it lies in.
func lagOf(result *sim.Result) (lag []float64) {
	for _, p := range result.Series {
		lag = append(lag, slices.Repeat([]float64{p.LagSeconds}, int(cluster.Step/time.Second))...)
	}
	return lag
}
