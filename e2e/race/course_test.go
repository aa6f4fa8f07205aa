//go:build e2e && rivals

package race

import (
	"fmt"
	"time"

	"github.com/flinkscaler/flinkscaler/e2e/stack"
)

const (
	partitions     = 12
	maxParallelism = 24
	// lagGoal is flinkscaler's maxLag, the Apache autoscaler's backlog threshold, and the lag past which a job is late.
	lagGoal = time.Minute
)

type point struct{ minute, rate float64 }

// load is linear between its points: a level start, a ramp, a step, a plateau with a spike, and a fall.
var load = []point{
	{0, 100}, {4, 100}, {12, 240}, {17, 240}, {17, 440}, {25, 440}, {25, 660}, {26, 660}, {26, 440}, {30, 440}, {33, 120}, {45, 120},
}

func rateAt(minute float64) float64 {
	for i, to := range load[1:] {
		if from := load[i]; minute < to.minute {
			return from.rate + (to.rate-from.rate)*(minute-from.minute)/(to.minute-from.minute)
		}
	}
	return load[len(load)-1].rate
}

// workCost makes the widest vertex, and so a slot, carry 40 records a second.
const workCost = 25 * time.Millisecond

func jobNamed(name string) stack.Job {
	return stack.Job{
		Name: name, Parallelism: 4, CheckpointEvery: 10 * time.Second,
		SourceCost: 5 * time.Millisecond, WorkCost: workCost, CountCost: 2500 * time.Microsecond,
	}
}

// A contender is flinkscaler if it has a policy, and the Apache autoscaler if it has options.
type contender struct {
	name    string
	policy  string
	options []string
}

var contenders = []contender{
	{name: "flinkscaler", policy: "scaleDown: {delay: 3m}"},
	{name: "apache", options: []string{"stabilization.interval=1 min", "metrics.window=3 min", "scale-down.interval=3 min"}},
	{name: "flinkscaler-tuned", policy: "scaleDown: {delay: 1m}, preset: economy, rescaleCost: 7m"},
	{name: "apache-tuned", options: []string{
		"stabilization.interval=30 s", "metrics.window=1 min", "scale-down.interval=1 min",
		"target.utilization=0.8", "target.utilization.boundary=0.15", "scale-down.max-factor=1.0",
		"observed-true-processing-rate.min-observations=1000000",
	}},
}

// fullPolicy leaves the other lanes' jobs alone.
func (c contender) fullPolicy() string {
	return fmt.Sprintf(`apiVersion: flinkscaler/v1
defaults: {mode: off}
jobs:
  - {match: %q, mode: active, maxLag: %s, catchUp: 6m, parallelism: {max: %d}, %s}
`, c.name, lagGoal, maxParallelism, c.policy)
}

func (c contender) fullOptions() []string {
	return append([]string{
		"enabled=true", "catch-up.duration=6 min", "restart.time=15 s",
		fmt.Sprintf("backlog-processing.lag-threshold=%.0f s", lagGoal.Seconds()),
		fmt.Sprint("vertex.max-parallelism=", maxParallelism),
	}, c.options...)
}
