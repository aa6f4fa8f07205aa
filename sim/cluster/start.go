package cluster

import (
	"math"

	"github.com/flinkscaler/flinkscaler/sim/jobmodel"
)

const startingBusy = 0.7

// startingSize takes the job model's parallelisms, or else enough for the first row at 70% busy.
func startingSize(config *Config) []int {
	job := config.Job
	rates, size := make([]float64, len(job.Vertices)), make([]int, len(job.Vertices))
	for i, series := range config.Arrivals {
		if series != nil {
			cursor := series.Cursor()
			rates[i] = cursor.Rate(0)
		}
	}
	InputRates(job, rates)
	for i := range job.Vertices {
		size[i] = job.Vertices[i].Parallelism
		if size[i] == 0 {
			size[i] = enoughFor(&job.Vertices[i], rates[i]/startingBusy)
		}
	}
	// Both ends of a forward edge get the same parallelism, unless the model says otherwise.
	for range job.Vertices {
		for i := range job.Vertices {
			for _, input := range job.Vertices[i].Inputs {
				for _, end := range [...]int{i, input.From} {
					if v := &job.Vertices[end]; input.Ship == jobmodel.Forward && v.Parallelism == 0 {
						size[end] = min(max(size[i], size[input.From]), v.MaxParallelism)
					}
				}
			}
		}
	}
	return size
}

func enoughFor(v *jobmodel.Vertex, rate float64) int {
	units, most := v.Partitions, v.MaxParallelism
	if v.IsSource() {
		most = min(most, units)
	}
	for _, input := range v.Inputs {
		if input.Ship == jobmodel.Hash {
			units = v.MaxParallelism
		}
	}
	for p := 1; p < most; p++ {
		if v.Capacity*math.Pow(float64(p), v.Scaling-1)/splitUnits(max(units, p), p).share >= rate {
			return p
		}
	}
	return most
}
