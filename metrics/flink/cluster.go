package flink

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/flinkscaler/flinkscaler/flinkrest"
	"github.com/flinkscaler/flinkscaler/metrics"
)

// nativeEntrypointKey is set by Flink's own Kubernetes deployer and by nothing else.
// kubernetes.cluster-id would not do: a standalone cluster sets it for high availability.
const nativeEntrypointKey = "kubernetes.internal.jobmanager.entrypoint.class"

// clusterFacts change only when the JobManager restarts.
type clusterFacts struct {
	readAt   time.Time
	version  metrics.Version
	settings flinkrest.Settings
}

func readClusterFacts(ctx context.Context, client *flinkrest.Client, now time.Time) (clusterFacts, error) {
	overview, err := client.Overview(ctx)
	if err != nil {
		return clusterFacts{}, err
	}
	settings, err := client.JobManagerConfig(ctx)
	if err != nil {
		return clusterFacts{}, err
	}
	return clusterFacts{readAt: now, version: parseVersion(overview.Version), settings: settings}, nil
}

func parseVersion(text string) metrics.Version {
	var version metrics.Version
	if _, err := fmt.Sscanf(text, "%d.%d", &version.Major, &version.Minor); err != nil {
		return metrics.Version{}
	}
	return version
}

func (f *clusterFacts) reactive() bool {
	return strings.EqualFold(f.settings.Get("scheduler-mode"), "reactive")
}

func (f *clusterFacts) elastic() bool {
	// YARN's deployer names the cluster after its application.
	onYARN := strings.HasPrefix(f.settings.Get("execution.target"), "yarn-") ||
		strings.HasPrefix(f.settings.Get("high-availability.cluster-id"), "application_") ||
		f.settings.Get("$internal.yarn.log-config-file") != ""
	return onYARN || f.settings.Get(nativeEntrypointKey) != ""
}

func (f *clusterFacts) session() bool {
	// Every application entry point sets the target to "embedded" before it starts the cluster.
	target := f.settings.Get("execution.target")
	application := target == "embedded" || target == "yarn-per-job" || strings.HasSuffix(target, "-application") ||
		strings.Contains(f.settings.Get(nativeEntrypointKey), "Application")
	return !application && !f.reactive()
}

func (f *clusterFacts) describe(registered []flinkrest.TaskManager) metrics.Cluster {
	cluster := metrics.Cluster{
		Version: f.version, Elastic: f.elastic(), Session: f.session(),
		TaskManagerSize: f.size("taskmanager.memory.process.size",
			"taskmanager.cpu.cores", "kubernetes.taskmanager.cpu.amount", "kubernetes.taskmanager.cpu", "yarn.containers.vcores"),
		JobManagerSize: f.size("jobmanager.memory.process.size",
			"kubernetes.jobmanager.cpu.amount", "kubernetes.jobmanager.cpu", "yarn.appmaster.vcores"),
	}
	// Flink lists only the settings that were set. Its Kubernetes and YARN deployers both default to one core for the JobManager.
	if cluster.Elastic && !cluster.JobManagerSize.Cores.Known {
		cluster.JobManagerSize.Cores = metrics.Some(1.0)
	}
	if slots, ok := f.settings.Number("taskmanager.numberOfTaskSlots"); ok && slots >= 1 {
		cluster.SlotsPerTaskManager = int(slots)
	}
	if len(registered) == 0 {
		return cluster
	}

	// A standalone TaskManager has its own configuration file, so what it reports outranks the JobManager's.
	slices.SortFunc(registered, func(a, b flinkrest.TaskManager) int { return cmp.Compare(a.ID, b.ID) })
	smallest := slices.MinFunc(registered, func(a, b flinkrest.TaskManager) int { return cmp.Compare(a.Slots, b.Slots) })
	if smallest.Slots > 0 {
		cluster.SlotsPerTaskManager = smallest.Slots
	}
	if bytes := smallest.Memory.ProcessBytes.Value; bytes > 0 {
		cluster.TaskManagerSize.MemoryBytes = metrics.Some(int64(bytes))
	}
	// Unless it is configured, a standalone TaskManager claims one core for each slot, whatever it has.
	if cores := smallest.Resources.Cores.Value; cores > 0 && cluster.Elastic && !cluster.TaskManagerSize.Cores.Known {
		cluster.TaskManagerSize.Cores = metrics.Some(cores)
	}
	for _, tm := range registered {
		described := metrics.TaskManager{ID: tm.ID, Slots: tm.Slots, FreeSlots: tm.FreeSlots}
		if endpoint, err := url.Parse(tm.Path); err == nil {
			described.Address = endpoint.Hostname()
		}
		cluster.TaskManagers = append(cluster.TaskManagers, described)
	}
	return cluster
}

// size takes the keys for cores in Flink's order of rank.
func (f *clusterFacts) size(memoryKey string, coreKeys ...string) metrics.Resources {
	var size metrics.Resources
	if cores, _ := f.settings.Number(coreKeys...); cores > 0 {
		size.Cores = metrics.Some(cores)
	}
	if bytes, _ := f.settings.Bytes(memoryKey); bytes > 0 {
		size.MemoryBytes = metrics.Some(bytes)
	}
	return size
}
