package footprint

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/policies"
	"github.com/flinkscaler/flinkscaler/scaler/core"
	"github.com/flinkscaler/flinkscaler/scaler/forecast"
	"github.com/flinkscaler/flinkscaler/sim"
	"github.com/flinkscaler/flinkscaler/sim/jobmodel"
	"github.com/flinkscaler/flinkscaler/sim/sidecar"
	"github.com/flinkscaler/flinkscaler/sim/trace"
)

const (
	day = 24 * time.Hour
	// history is as much as the forecast keeps.
	history  = 22 * day
	capacity = 1000
	// kinds of job take turns. So many take more than the 32 KiB that gzip looks back, so that repeats do not flatter the state's size.
	kinds      = 4
	policyText = "apiVersion: flinkscaler/v1\ndefaults: {parallelism: {max: 2000}}\n"
)

// shape is a cluster of like jobs, each a chain of vertices that need about parallelism subtasks at the daily peak.
type shape struct {
	Jobs, Vertices, Parallelism int
	// Lived is the end of the history that the core goes through tick by tick. It is given the rates of the rest.
	Lived time.Duration
	// Peak is a time at which the load is highest. The history ends there.
	Peak time.Time
}

var shapes = []shape{
	{Jobs: 1, Vertices: 10, Parallelism: 24, Lived: history},
	{Jobs: 200, Vertices: 20, Parallelism: 24, Lived: history},
	{Jobs: 1, Vertices: 200, Parallelism: 1000, Lived: 3 * day},
}

func (s shape) String() string { return fmt.Sprintf("%dx%d-p%d", s.Jobs, s.Vertices, s.Parallelism) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func jobName(index int) string { return fmt.Sprintf("job-%03d", index) }

// caseOf is one of the jobs, for a length of time from start on.
func (s shape) caseOf(index int, start time.Time, length time.Duration) *sim.Case {
	job := &jobmodel.Job{
		Name: jobName(index), Flink: metrics.Version{Major: 2, Minor: 2}, Deployment: jobmodel.Native, RestartTime: 20 * time.Second, Noise: 0.03,
		TaskManager: jobmodel.TaskManager{Slots: 4, CPU: 4, MemoryBytes: 8 << 30, StartTime: time.Minute},
		Checkpoint:  jobmodel.Checkpoint{Interval: time.Minute, Duration: 5 * time.Second},
	}
	for i := range s.Vertices {
		v := jobmodel.Vertex{
			Name: fmt.Sprintf("Calc[%d] -> GroupAggregate[%d]", 2*i, 2*i+1+index%kinds), Capacity: capacity + float64(i), Selectivity: 1, Scaling: 1,
			MaxParallelism: 30 * s.Parallelism, CPU: 0.5 / float64(s.Vertices), SlotGroup: "default", Parallelism: s.Parallelism,
		}
		if i == 0 {
			v.Partitions, v.Share = s.Parallelism, 1
		} else {
			v.Inputs = []jobmodel.Input{{From: i - 1, Ship: jobmodel.Hash, Share: 1}}
		}
		job.Vertices = append(job.Vertices, v)
	}
	load := trace.FromFunc(start, length, forecast.Step, func(at time.Duration) float64 { return s.rate(index, start.Add(at)) })
	return &sim.Case{Job: job, Trace: load, Policy: must(policies.Parse("policy.yaml", []byte(policyText))), Seed: uint64(index)}
}

// rate is a daily wave from a fifth of the peak, with 3% of noise.
func (s shape) rate(index int, at time.Time) float64 {
	wave := 0.6 + 0.4*math.Cos(2*math.Pi*float64(at.Sub(s.Peak))/float64(day))
	noise := 1 + 0.03*rand.New(rand.NewPCG(uint64(index%kinds), uint64(at.Sub(s.Peak)))).NormFloat64()
	return 0.7 * capacity * float64(s.Parallelism) * wave * noise
}

// memory is the core's after the whole history. One job of each kind is simulated, and the others are copies.
func (s shape) memory(ctx context.Context) core.Memory {
	memory := core.Memory{Jobs: map[string]*core.JobMemory{}}
	for i := range s.Jobs {
		if i < kinds {
			memory.Jobs[jobName(i)] = s.live(ctx, i)
		} else {
			memory.Jobs[jobName(i)] = memory.Jobs[jobName(i%kinds)]
		}
	}
	return memory
}

func (s shape) live(ctx context.Context, index int) *core.JobMemory {
	lived := s.caseOf(index, s.Peak.Add(-s.Lived), s.Lived)
	controller := sidecar.New(lived.Policy)
	rates := make([]float64, (history-s.Lived)/forecast.Step)
	for i := range rates {
		rates[i] = s.rate(index, s.Peak.Add(time.Duration(i)*forecast.Step-history))
	}
	controller.Core().Warm(jobName(index), s.Peak.Add(-history), forecast.Step, rates)
	must(sim.Run(ctx, lived, controller, nil))
	memory := controller.Core().Memory().Jobs[jobName(index)]
	// Over HTTP the topic has another name, and a job whose topics change starts its history afresh.
	memory.Topics = nil
	return memory
}
