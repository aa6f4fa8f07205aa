// Package metrics defines the Snapshot: the raw counters and state of a Flink cluster at one moment.
// Its sub-packages fetch snapshots. They only fetch: differencing and discarding stale samples is the core's work.
package metrics

import (
	"fmt"
	"time"
)

// Snapshot is everything that the core knows about the world in one tick.
// The core keeps no reference to it, so a source may reuse its slices.
type Snapshot struct {
	// At is the collector's clock. Every other time in a snapshot is on the JobManager's clock.
	At      time.Time
	Cluster Cluster
	// Jobs lists every job that has not ended, those that could not be read included.
	Jobs []Job
}

// Version is a Flink release. The zero value is an unreadable one, such as a custom build.
type Version struct{ Major, Minor int }

func (v Version) String() string { return fmt.Sprintf("%d.%d", v.Major, v.Minor) }

// AtLeast reports whether v is that release or a later one.
func (v Version) AtLeast(major, minor int) bool {
	return v.Major > major || v.Major == major && v.Minor >= minor
}

// Before is false for a version that could not be read, which is more likely a new build than an old one.
func (v Version) Before(major, minor int) bool { return v != Version{} && !v.AtLeast(major, minor) }

// Cluster is the state shared by all jobs.
type Cluster struct {
	Version Version
	// Elastic is set where Flink gets its own TaskManagers: native Kubernetes and YARN.
	Elastic bool
	// Session is set when jobs can be submitted to the cluster, and unset in application mode.
	Session bool
	// SlotsPerTaskManager is the configured size of a TaskManager; 0 when neither the configuration nor a TaskManager tells.
	SlotsPerTaskManager int
	// TaskManagerSize and JobManagerSize are what one such process is given, as far as Flink's configuration says.
	TaskManagerSize, JobManagerSize Resources
	TaskManagers                    []TaskManager
	// Load is that of the most loaded TaskManager.
	Load TaskManagerLoad
	// Target is the TaskManager count that the sidecar can set.
	Target Target
	// Rival names another autoscaler that acts on the whole cluster, such as an HPA on the target.
	Rival string
}

// Resources is the size of one process.
type Resources struct {
	Cores       Maybe[float64]
	MemoryBytes Maybe[int64]
}

// TaskManager is one registered TaskManager.
type TaskManager struct {
	ID string
	// Address is the host or IP of its RPC endpoint.
	Address          string
	Slots, FreeSlots int
	// RunsTasks is filled only on a cluster with a target. A TaskManager can hold slots for a job, yet run nothing.
	RunsTasks Maybe[bool]
}

// TaskManagerLoad holds shares between 0 and 1.
type TaskManagerLoad struct {
	CPU Maybe[float64]
	// Heap is used over maximum at this moment, garbage included.
	Heap Maybe[float64]
	// GC is the share of time spent collecting garbage.
	GC Maybe[float64]
}

// Target is the state of whatever runs the TaskManagers of a standalone cluster.
type Target struct {
	Configured bool
	// Replicas is the count last asked for; unknown when the target cannot be read.
	Replicas Maybe[int]
	// Choosy is set when the target removes the TaskManagers that it is told to, which a StatefulSet does not.
	Choosy bool
	// NextToGo lists, for a target that is not choosy, TaskManager ids in the order in which they would be removed.
	NextToGo []string
}

// ComputeUnits is the larger of the cores and a quarter of the GiB.
func (r Resources) ComputeUnits() float64 {
	return max(r.Cores.Value, float64(r.MemoryBytes.Value)/(4<<30))
}
