package rescale

import (
	"fmt"
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/scaler/words"
)

// Obstacle is why something cannot be done. The zero value is no obstacle.
type Obstacle struct {
	Reason  decision.Reason
	Message string
}

// Stands reports whether there is an obstacle.
func (o Obstacle) Stands() bool { return o.Reason != "" }

// Unscalable says what in a job's set-up rules out any rescale, and names the cure.
func Unscalable(cluster *metrics.Cluster, job *metrics.Job) Obstacle {
	setup := &job.Setup
	reactive := setup.Scheduler == metrics.SchedulerReactive
	switch {
	case setup.Batch:
		return Obstacle{decision.BatchJob, "a batch job is sized by Flink's adaptive batch scheduler; only streaming jobs are scaled"}
	case !reactive && cluster.Version.Before(1, 18):
		return Obstacle{decision.FlinkTooOld, "Flink before 1.18 cannot rescale in place; upgrade, or set scheduler-mode: reactive"}
	case setup.Scheduler == metrics.SchedulerDefault:
		return Obstacle{decision.DefaultScheduler, "the default scheduler cannot rescale a running job; set jobmanager.scheduler: adaptive"}
	case setup.CheckpointInterval.Known && setup.CheckpointInterval.Value == 0:
		return Obstacle{decision.NoCheckpoints, "checkpoints are off, so a rescale would lose the job's state; set execution.checkpointing.interval"}
	case setup.ApacheAutoscaler:
		return Obstacle{decision.OtherAutoscaler, "the Apache autoscaler is enabled for this job; set job.autoscaler.enabled: false"}
	case cluster.Rival != "":
		return Obstacle{decision.OtherAutoscaler, cluster.Rival + " also scales the TaskManagers; remove it"}
	case reactive && !cluster.Target.Configured:
		return Obstacle{decision.NoTarget, "a job in reactive mode follows its TaskManagers; set FLINKSCALER_TASKMANAGERS or FLINKSCALER_SCALE_COMMAND"}
	}
	return Obstacle{}
}

// Unsafe says why a job must not be restarted at this moment.
func Unsafe(job *metrics.Job, haste Haste, maxReplay time.Duration) Obstacle {
	checkpoints, known := job.Checkpoints.Get()
	switch {
	case !known || !job.Setup.CheckpointInterval.Known || job.Setup.Scheduler == metrics.SchedulerUnknown:
		return Obstacle{decision.MetricsUnknown, "the job's checkpoints or scheduler could not be read"}
	case checkpoints.SavepointInProgress:
		return Obstacle{decision.Savepoint, "a savepoint is being taken"}
	case !checkpointsTroubled(job):
		return Obstacle{}
	case haste == Planned:
		return Obstacle{decision.CheckpointStale, "checkpoints are failing or slow"}
	case !mayReplay(job, maxReplay):
		return Obstacle{decision.CheckpointStale, fmt.Sprintf("checkpoints are failing or slow, and none is younger than maxReplay (%s)", words.Duration(replayLimit(job, maxReplay)))}
	}
	return Obstacle{}
}

// CannotLoseTaskManager says why no TaskManager that runs the job may be removed: to Flink that is a failure.
func CannotLoseTaskManager(job *metrics.Job) Obstacle {
	if job.Setup.Restart == metrics.RestartUnlimited {
		return Obstacle{}
	}
	return Obstacle{decision.CannotRestart, "removing a TaskManager fails the job, and its restart strategy is off or could run out; set restart-strategy.type: exponential-delay"}
}

func checkpointsTroubled(job *metrics.Job) bool {
	checkpoints := &job.Checkpoints.Value
	slowAfter := max(job.Setup.CheckpointInterval.Value, time.Minute)
	return checkpoints.Failing || !checkpoints.OldestInProgress.IsZero() && job.Now.Sub(checkpoints.OldestInProgress) > slowAfter
}

func replayLimit(job *metrics.Job, maxReplay time.Duration) time.Duration {
	return max(maxReplay, 3*job.Setup.CheckpointInterval.Value)
}

// mayReplay reports whether the last good checkpoint is young enough to restart from.
func mayReplay(job *metrics.Job, maxReplay time.Duration) bool {
	latest, ok := job.Checkpoints.Value.Latest.Get()
	return ok && job.Now.Sub(latest.TriggeredAt) <= replayLimit(job, maxReplay)
}

// AllRunning reports whether the job is up: it says RUNNING already while its tasks deploy and restore.
func AllRunning(job *metrics.Job) bool {
	for i := range job.Vertices {
		if job.Vertices[i].State == metrics.VertexStarting {
			return false
		}
	}
	return job.State == metrics.JobRunning && len(job.Vertices) > 0
}
