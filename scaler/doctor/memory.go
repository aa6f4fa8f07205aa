package doctor

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/flinkscaler/flinkscaler/flinkrest"
	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/scaler/words"
)

const (
	fullHeap, busyCollector, fullNetwork = 0.85, 0.1, 0.8
	// recentFailure is how long a failure is taken to describe the job as it is.
	recentFailure = 7 * 24 * time.Hour

	networkCure = "raise taskmanager.memory.network.fraction, and taskmanager.memory.network.max if it is set"
)

// checkMemory blames the job for the fullest TaskManager, since Flink measures memory only by process.
func (p *patient) checkMemory() []Check {
	const name = "memory"
	heapCure := "raise taskmanager.memory.process.size"
	if strings.Contains(p.checkpoint.StateBackend, "HashMap") {
		heapCure += "; the state is on the heap, so lower taskmanager.memory.managed.fraction too, or set state.backend.type: rocksdb"
	}
	var found []Check
	for _, cause := range []struct{ text, lacks, cure string }{
		{"Insufficient number of network buffers", "network buffers", networkCure},
		{"Java heap space", "heap", heapCure},
		{"GC overhead limit exceeded", "heap", heapCure},
		{"direct buffer memory", "direct memory", "raise taskmanager.memory.task.off-heap.size"},
		{"OutOfMemoryError: Metaspace", "metaspace, which each restart can leak", "raise taskmanager.memory.jvm-metaspace.size"},
	} {
		i := slices.IndexFunc(p.failures, func(failure flinkrest.Failure) bool {
			// Java 11 and 17 differ in their capitals.
			return strings.Contains(strings.ToLower(failure.StackTrace), strings.ToLower(cause.text)) && p.Now.Sub(failure.At.Time()) < recentFailure
		})
		if i >= 0 {
			found = append(found, warn(name, fmt.Sprintf("the job failed at %s for lack of %s", p.failures[i].At.Time().Format(time.RFC3339), cause.lacks), cause.cure))
		}
	}

	load, where := p.cluster.Cluster.Load, "a TaskManager"
	if p.cluster.Cluster.Session && p.cluster.Running > 1 {
		where = "a TaskManager of this shared cluster"
	}
	var readings []string
	for _, gauge := range []struct {
		label         string
		share         metrics.Maybe[float64]
		limit         float64
		finding, cure string
	}{
		{"heap", load.Heap, fullHeap, "the heap of %s was never under %s full, which leaves no room to shrink", heapCure},
		{"GC", load.GC, busyCollector, "%s spends %s of its time collecting garbage, which passes for load", heapCure},
		{"network buffers", p.cluster.network, fullNetwork, "%s uses %s of its network buffers, and a wider job needs more", networkCure},
	} {
		if !gauge.share.Known {
			readings = append(readings, gauge.label+" unknown")
			continue
		}
		readings = append(readings, fmt.Sprintf("%s %s", gauge.label, words.Percent(gauge.share.Value)))
		if gauge.share.Value > gauge.limit {
			found = append(found, warn(name, fmt.Sprintf(gauge.finding, where, words.Percent(gauge.share.Value)), gauge.cure))
		}
	}
	if len(found) == 0 && !load.Heap.Known {
		return []Check{note(name, strings.Join(readings, ", "), "")}
	}
	return orPass(found, name, strings.Join(readings, ", "))
}
