package flink

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/flinkscaler/flinkscaler/flinkrest"
	"github.com/flinkscaler/flinkscaler/metrics"
)

type settings = flinkrest.Settings

func TestKindOfCluster(t *testing.T) {
	for name, c := range map[string]struct {
		settings         settings
		elastic, session bool
	}{
		"standalone with Kubernetes HA": {settings{"kubernetes.cluster-id": "a", "high-availability.type": "kubernetes"}, false, true},
		"standalone application":        {settings{"execution.target": "embedded"}, false, false},
		"native session":                {settings{nativeEntrypointKey: "org.apache.flink.kubernetes.entrypoint.KubernetesSessionClusterEntrypoint"}, true, true},
		"native application":            {settings{nativeEntrypointKey: "org.apache.flink.kubernetes.entrypoint.KubernetesApplicationClusterEntrypoint"}, true, false},
		"YARN application":              {settings{"execution.target": "embedded", "high-availability.cluster-id": "application_1700000000000_0001"}, true, false},
		"YARN session":                  {settings{"execution.target": "yarn-session"}, true, true},
	} {
		cluster := (&clusterFacts{settings: c.settings}).describe(nil)
		equal(t, name, []bool{cluster.Elastic, cluster.Session}, []bool{c.elastic, c.session})
	}
}

func TestSizesWithoutATaskManager(t *testing.T) {
	cluster := (&clusterFacts{settings: settings{
		"taskmanager.numberOfTaskSlots": "4", "kubernetes.taskmanager.cpu.amount": "1.5", "taskmanager.memory.process.size": "4 gb",
		"jobmanager.memory.process.size": "1600m",
	}}).describe(nil)
	equal(t, "slots", cluster.SlotsPerTaskManager, 4)
	equal(t, "TaskManager", cluster.TaskManagerSize, metrics.Resources{Cores: metrics.Some(1.5), MemoryBytes: metrics.Some[int64](4 << 30)})
	equal(t, "JobManager", cluster.JobManagerSize, metrics.Resources{MemoryBytes: metrics.Some[int64](1600 << 20)})
}

func TestJobManagerCores(t *testing.T) {
	for name, c := range map[string]struct {
		settings settings
		want     metrics.Maybe[float64]
	}{
		"native default":  {settings{nativeEntrypointKey: "Entrypoint"}, metrics.Some(1.0)},
		"native, set":     {settings{nativeEntrypointKey: "Entrypoint", "kubernetes.jobmanager.cpu.amount": "0.5"}, metrics.Some(0.5)},
		"native, old key": {settings{nativeEntrypointKey: "Entrypoint", "kubernetes.jobmanager.cpu": "2"}, metrics.Some(2.0)},
		"YARN default":    {settings{"execution.target": "yarn-session"}, metrics.Some(1.0)},
		"standalone":      {settings{"kubernetes.cluster-id": "a"}, metrics.Maybe[float64]{}},
	} {
		equal(t, name, (&clusterFacts{settings: c.settings}).describe(nil).JobManagerSize.Cores, c.want)
	}
}

func TestRestartStrategy(t *testing.T) {
	const deferred = "Cluster level default restart strategy"
	for _, c := range []struct {
		description string
		settings    settings
		want        metrics.RestartStrategy
	}{
		{"", nil, metrics.RestartUnknown},
		{"Restart with fixed delay (PT1S). #3 restart attempts.", nil, metrics.RestartLimited},
		{"Restart with fixed delay (PT1S). #0 restart attempts.", nil, metrics.RestartNever},
		{"Restart with fixed delay (1000 ms). #2147483647 restart attempts.", settings{"restart-strategy": "none"}, metrics.RestartUnlimited},
		{"Failure rate restart with maximum of 3 failures within interval PT5M and fixed delay PT1S.", nil, metrics.RestartLimited},
		{"Restart with exponential delay: starting at PT1S", nil, metrics.RestartUnlimited},
		{deferred, settings{"restart-strategy.type": "disable"}, metrics.RestartNever},
		{deferred, settings{"restart-strategy": "fixed-delay"}, metrics.RestartLimited},
		{deferred, settings{"restart-strategy.type": "exponential-delay", "restart-strategy.exponential-delay.attempts-before-reset-backoff": "10"}, metrics.RestartLimited},
		{deferred, settings{"restart-strategy.type": "a.Custom"}, metrics.RestartUnknown},
	} {
		equal(t, c.description, (&clusterFacts{settings: c.settings}).restartStrategy(c.description, true), c.want)
	}
}

func TestCooldownUsesTheKeysOfItsVersion(t *testing.T) {
	both := settings{
		"jobmanager.adaptive-scheduler.executing.cooldown-after-rescaling": "PT5S",
		"jobmanager.adaptive-scheduler.scaling-interval.min":               "2min",
	}
	for version, want := range map[string]time.Duration{"1.18.1": 0, "1.19.3": 2 * time.Minute, "2.0.0": 5 * time.Second, "<unknown>": 5 * time.Second} {
		equal(t, version, (&clusterFacts{version: parseVersion(version), settings: both}).cooldown(), want)
	}
}

func TestApacheAutoscalerCountsOnlyWhenItMayAct(t *testing.T) {
	equal(t, "on", (&clusterFacts{settings: settings{"kubernetes.operator.job.autoscaler.enabled": "TRUE"}}).apacheAutoscaler(), true)
	equal(t, "advising", (&clusterFacts{settings: settings{"job.autoscaler.enabled": "true", "job.autoscaler.scaling.enabled": "false"}}).apacheAutoscaler(), false)
}

func TestCheckpointSummary(t *testing.T) {
	at := func(ms int64) time.Time { return time.UnixMilli(ms) }
	for reply, want := range map[string]metrics.Checkpoints{
		`{"latest":{"completed":{"id":7,"trigger_timestamp":70,"end_to_end_duration":2,"state_size":9}},"history":[
			{"id":10,"status":"IN_PROGRESS","trigger_timestamp":100},{"id":9,"status":"IN_PROGRESS","is_savepoint":true,"trigger_timestamp":90},
			{"id":8,"status":"FAILED","is_savepoint":true},{"id":7,"status":"COMPLETED"},{"id":6,"status":"FAILED"}]}`: {
			Latest:           metrics.Some(metrics.Checkpoint{ID: 7, TriggeredAt: at(70), Duration: 2 * time.Millisecond, StateBytes: 9}),
			OldestInProgress: at(90), SavepointInProgress: true,
		},
		`{"latest":{"completed":null,"restored":{"id":3,"restore_timestamp":30}},"history":[{"id":4,"status":"FAILED"}]}`: {
			Latest: metrics.Some(metrics.Checkpoint{ID: 3, TriggeredAt: at(30)}), Failing: true,
		},
	} {
		var statistics flinkrest.Checkpoints
		if err := json.Unmarshal([]byte(reply), &statistics); err != nil {
			t.Fatal(err)
		}
		equal(t, reply, summarize(statistics), want)
	}
}

func TestCoresSetForFlinkOutrankTheDeployers(t *testing.T) {
	for _, deployers := range []string{"4", "-1.0"} {
		facts := clusterFacts{settings: settings{"kubernetes.taskmanager.cpu.amount": deployers, "taskmanager.cpu.cores": "2"}}
		equal(t, deployers, facts.describe(nil).TaskManagerSize.Cores, metrics.Some(2.0))
	}
}
