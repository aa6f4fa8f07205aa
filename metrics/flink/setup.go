package flink

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/flinkscaler/flinkscaler/flinkrest"
	"github.com/flinkscaler/flinkscaler/metrics"
)

const (
	defaultCooldown = 30 * time.Second
	// endlessAttempts is more restarts than a job will ever use. People write the largest int, or a row of nines.
	endlessAttempts = 99_999
)

// scheduler is what the configuration says. The job's own answer outranks it.
func (f *clusterFacts) scheduler() metrics.Scheduler {
	switch {
	case f.reactive():
		return metrics.SchedulerReactive
	case strings.EqualFold(f.settings.Get("jobmanager.scheduler"), "adaptive"):
		return metrics.SchedulerAdaptive
	default:
		return metrics.SchedulerDefault
	}
}

func (f *clusterFacts) cooldown() time.Duration {
	if f.version.Before(1, 19) {
		return 0
	}
	keys := []string{
		"jobmanager.adaptive-scheduler.executing.cooldown-after-rescaling",
		"jobmanager.adaptive-scheduler.scaling-interval.min",
	}
	if f.version.Before(2, 0) {
		keys = keys[1:]
	}
	if cooldown, ok := f.settings.Duration(keys...); ok {
		return cooldown
	}
	return defaultCooldown
}

// apacheAutoscaler cannot see settings that the Kubernetes operator keeps from the JobManager, as its later releases do.
func (f *clusterFacts) apacheAutoscaler() bool { return ApacheAutoscaler(f.settings, false) }

// ApacheAutoscaler reports whether the settings have that autoscaler scale a job, given whether it is enabled by default.
func ApacheAutoscaler(settings flinkrest.Settings, byDefault bool) bool {
	const older = "kubernetes.operator."
	return settings.Bool(byDefault, "job.autoscaler.enabled", older+"job.autoscaler.enabled") &&
		settings.Bool(true, "job.autoscaler.scaling.enabled", older+"job.autoscaler.scaling.enabled")
}

var describedAttempts = regexp.MustCompile(`#(\d+) restart attempts`)

// restartStrategy reads Flink's sentence about a job's strategy, which may defer to the cluster's.
func (f *clusterFacts) restartStrategy(description string, checkpointing bool) metrics.RestartStrategy {
	switch {
	case strings.HasPrefix(description, "Restart deactivated"):
		return metrics.RestartNever
	case strings.HasPrefix(description, "Failure rate"):
		return metrics.RestartLimited
	case strings.HasPrefix(description, "Restart with exponential delay"):
		return f.exponentialDelay()
	case strings.HasPrefix(description, "Cluster level default"):
		return f.clusterRestartStrategy(checkpointing)
	}
	if match := describedAttempts.FindStringSubmatch(description); match != nil {
		if attempts, err := strconv.ParseFloat(match[1], 64); err == nil {
			return byAttempts(attempts)
		}
	}
	return metrics.RestartUnknown
}

func (f *clusterFacts) clusterRestartStrategy(checkpointing bool) metrics.RestartStrategy {
	switch strings.ReplaceAll(strings.ToLower(f.settings.Get("restart-strategy.type", "restart-strategy")), "-", "") {
	case "":
		if checkpointing {
			return metrics.RestartUnlimited
		}
		return metrics.RestartNever
	case "none", "off", "disable", "false": // YAML 1.1 reads a bare off as false.
		return metrics.RestartNever
	case "fixeddelay":
		if attempts, ok := f.settings.Number("restart-strategy.fixed-delay.attempts"); ok {
			return byAttempts(attempts)
		}
		return metrics.RestartLimited
	case "failurerate":
		return metrics.RestartLimited
	case "exponentialdelay":
		return f.exponentialDelay()
	default:
		return metrics.RestartUnknown
	}
}

func (f *clusterFacts) exponentialDelay() metrics.RestartStrategy {
	if attempts, ok := f.settings.Number("restart-strategy.exponential-delay.attempts-before-reset-backoff"); ok {
		return byAttempts(attempts)
	}
	return metrics.RestartUnlimited
}

func byAttempts(attempts float64) metrics.RestartStrategy {
	switch {
	case attempts < 1:
		return metrics.RestartNever
	case attempts < endlessAttempts:
		return metrics.RestartLimited
	default:
		return metrics.RestartUnlimited
	}
}
