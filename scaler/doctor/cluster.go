package doctor

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/scaler"
	"github.com/flinkscaler/flinkscaler/scaler/words"
)

const adaptive = "jobmanager.adaptive-scheduler."

func (e *examination) checks(hasPolicy bool) []Check {
	checks := slices.Concat(
		orPass(slices.Concat(e.swallowers(), e.delays(), e.blinds()), "settings", "nothing delays or swallows a rescale more than Flink's defaults do"),
		e.checkTaskManagers(), []Check{e.checkBudget()}, e.checkFaults(), e.checkPolicy(hasPolicy))
	if len(e.Jobs) == 0 {
		checks = append(checks, warn("jobs", "no job is running", ""))
	}
	return checks
}

func (e *examination) reactive() bool {
	return slices.ContainsFunc(e.Jobs, func(job Job) bool { return job.Setup.Scheduler == metrics.SchedulerReactive })
}

// swallowers are settings under which Flink accepts new bounds and does nothing.
func (e *examination) swallowers() []Check {
	const key, forceKey = adaptive + "min-parallelism-increase", adaptive + "scaling-interval.max"
	least, _ := e.settings.Number(key)
	if least <= 1 || !e.Cluster.Version.Before(2, 0) {
		return nil
	}
	finding := fmt.Sprintf("%s is %.0f, so Flink ignores a growth by fewer subtasks", key, least)
	if forced, set := e.settings.Duration(forceKey); set && !e.Cluster.Version.Before(1, 19) {
		return []Check{warn("settings", fmt.Sprintf("%s until %s (%s) has passed", finding, forceKey, forced), "set "+key+": 1")}
	}
	return []Check{fail("settings", finding, "set "+key+": 1")}
}

// blinds are settings under which Flink does not tell what makes a rescale unsafe.
func (e *examination) blinds() []Check {
	const key = "web.checkpoints.history"
	if kept, set := e.settings.Number(key, "jobmanager."+key); set && kept < 2 {
		return []Check{warn("settings", fmt.Sprintf("%s is %.0f, so a savepoint under way or a failed checkpoint can go unseen", key, kept), "set "+key+": 10")}
	}
	return nil
}

// delay is a setting that holds up scaling when it is above Flink's default.
type delay struct {
	// keys holds the present name, and then older ones.
	keys    []string
	applies bool
	// usual is Flink's default, and tolerable the most that passes without a word.
	usual, tolerable time.Duration
	effect           string
}

func (e *examination) delays() []Check {
	const second = time.Second
	flink2, removes := !e.Cluster.Version.Before(2, 0), e.Cluster.Elastic || e.Cluster.Target.Configured || e.reactive()
	const cooldown, downtime = "Flink holds back a rescale for that long after each restart", "a job that is short of slots stays down for that long"
	var found []Check
	for _, d := range []delay{
		{[]string{adaptive + "executing.cooldown-after-rescaling", adaptive + "scaling-interval.min"}, flink2, 30 * second, 60 * second, cooldown},
		{[]string{adaptive + "scaling-interval.min"}, !flink2 && !e.Cluster.Version.Before(1, 19), 30 * second, 60 * second, cooldown},
		{[]string{adaptive + "executing.resource-stabilization-timeout"}, flink2, 60 * second, 180 * second, "a growth that gets only some of its slots waits that long"},
		{[]string{adaptive + "submission.resource-stabilization-timeout", adaptive + "resource-stabilization-timeout"}, flink2, 10 * second, 90 * second, downtime},
		{[]string{adaptive + "resource-stabilization-timeout"}, !flink2, 10 * second, 90 * second, downtime},
		{[]string{"heartbeat.timeout"}, removes, 50 * second, 50 * second, "a job can stall for that long when a TaskManager goes without a word"},
		{[]string{"slot.idle.timeout"}, true, 50 * second, 120 * second, "a job keeps the slots that a shrink has freed for up to twice that"},
		{[]string{"resourcemanager.taskmanager-timeout", "slotmanager.taskmanager-timeout"}, e.Cluster.Elastic, 30 * second, 300 * second, "an empty TaskManager is paid for that long"},
		{[]string{"metrics.fetcher.update-interval"}, true, 10 * second, 30 * second, "the REST API serves metrics of that age"},
		{[]string{"web.refresh-interval", "jobmanager.web.refresh-interval"}, true, 3 * second, 10 * second, "a finished checkpoint or rescale is seen that much later"},
		{[]string{"rest.cache.checkpoint-statistics.timeout"}, true, 3 * second, 10 * second, "a savepoint or a failed checkpoint is seen that much later"},
	} {
		key := d.keys[max(slices.IndexFunc(d.keys, func(key string) bool { return e.settings.Get(key) != "" }), 0)]
		if value, set := e.settings.Duration(key); d.applies && set && value > d.tolerable {
			found = append(found, warn("settings", fmt.Sprintf("%s is %s: %s", key, value, d.effect), fmt.Sprintf("set %s: %.0f s", key, d.usual.Seconds())))
		}
	}
	return found
}

func (e *examination) checkTaskManagers() []Check {
	const name = "taskmanagers"
	var checks []Check
	switch target := e.Cluster.Target; {
	case e.Cluster.Elastic:
		checks = append(checks, pass(name, "Flink starts and stops its own TaskManagers"))
	case target.Replicas.Known:
		checks = append(checks, pass(name, "the target has "+words.Plural(target.Replicas.Value, "replica")))
	case !target.Configured:
		return []Check{note(name, "there is no target, so jobs are sized within the slots that exist, and no TaskManager is freed",
			"set FLINKSCALER_TASKMANAGERS or FLINKSCALER_SCALE_COMMAND")}
	}
	const spread = "tasks are spread over all TaskManagers, so a shrink leaves none empty"
	if mode := strings.ToUpper(e.settings.Get("taskmanager.load-balance.mode")); mode == "SLOTS" || mode == "TASKS" {
		checks = append(checks, warn(name, spread, "set taskmanager.load-balance.mode: NONE"))
	} else if mode == "" && e.Cluster.Version.Before(2, 0) && e.settings.Bool(false, "cluster.evenly-spread-out-slots") {
		checks = append(checks, warn(name, spread, "set cluster.evenly-spread-out-slots: false"))
	}
	if key := adaptive + "prefer-minimal-taskmanagers"; !e.settings.Bool(true, key) {
		checks = append(checks, warn(name, "a shrink does not pack the tasks onto few TaskManagers", "set "+key+": true"))
	}
	return checks
}

func (e *examination) checkBudget() Check {
	const name, cure = "budget", "set taskManagers.max in the policy"
	switch budget := e.policy.TaskManagers; {
	case budget.Max > 0 && budget.Max < len(e.Cluster.TaskManagers):
		return warn(name, fmt.Sprintf("taskManagers.max is %d, and the cluster already has %d", budget.Max, len(e.Cluster.TaskManagers)), "raise it, unless the jobs are to shrink")
	case budget.Max > 0:
		return pass(name, "at most "+words.Plural(budget.Max, "TaskManager"))
	case e.Cluster.Target.Configured:
		return fail(name, "there is a TaskManager target but no limit, so the sidecar only advises", cure)
	case budget.MaxCores > 0 || budget.MaxMemoryBytes > 0 || budget.MaxComputeUnits > 0:
		return pass(name, "limited in cores, memory or compute units")
	case e.Cluster.Elastic:
		return warn(name, "only parallelism.max limits how many TaskManagers Flink is asked for", cure)
	}
	return pass(name, "the slots that exist are the limit")
}

func (e *examination) checkFaults() []Check {
	var checks []Check
	for _, fault := range e.Faults {
		if fault.Part == scaler.PartTarget {
			checks = append(checks, fail("target", fault.Message, ""))
		} else {
			checks = append(checks, fail("sources", fault.Message, ""))
		}
	}
	return checks
}

func (e *examination) checkPolicy(hasPolicy bool) []Check {
	if !hasPolicy {
		return []Check{note("policy", "there is none, so the defaults are assumed here, and the sidecar would only advise", "give --policy a file that holds at least \"apiVersion: flinkscaler/v1\"")}
	}
	var found []Check
	for _, warning := range e.policy.Warnings {
		found = append(found, warn("policy", fmt.Sprint(warning), ""))
	}
	return orPass(found, "policy", "the file is valid")
}
