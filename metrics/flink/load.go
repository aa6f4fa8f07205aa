package flink

import (
	"context"

	"github.com/flinkscaler/flinkscaler/flinkrest"
	"github.com/flinkscaler/flinkscaler/metrics"
)

const (
	cpuLoad  = "Status.JVM.CPU.Load"
	heapUsed = "Status.JVM.Memory.Heap.Used"
	heapMax  = "Status.JVM.Memory.Heap.Max"
	gcTime   = "Status.JVM.GarbageCollector.All.TimeMsPerSecond"
)

// readLoad leaves unknown what it cannot read: load only ever restrains a decision.
func readLoad(ctx context.Context, client *flinkrest.Client, version metrics.Version) metrics.TaskManagerLoad {
	names := []string{cpuLoad, heapUsed, heapMax}
	if version.AtLeast(1, 19) {
		names = append(names, gcTime)
	}
	values, err := client.TaskManagerMetrics(ctx, names)
	if err != nil {
		return metrics.TaskManagerLoad{}
	}
	return metrics.TaskManagerLoad{
		CPU:  share(values[cpuLoad].Max, 1),
		Heap: share(values[heapUsed].Max, values[heapMax].Max.Value),
		GC:   share(values[gcTime].Max, msPerSecond),
	}
}

const msPerSecond = 1000

func share(part flinkrest.Number, whole float64) metrics.Maybe[float64] {
	return metrics.Share(maybe(part), whole)
}
