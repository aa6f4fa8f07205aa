package doctor

import (
	"fmt"
	"slices"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/policies"
	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/scaler/rescale"
	"github.com/flinkscaler/flinkscaler/scaler/words"
)

func (p *patient) checks() []Check {
	switch {
	case p.off():
		return []Check{note("policy", "the policy says mode: off, so the job is not examined", "")}
	case p.Unreadable != "":
		return []Check{fail("state", "the job could not be read: "+p.Unreadable, "")}
	case p.Setup.Batch:
		return []Check{p.checkScheduler()}
	case !rescale.AllRunning(&p.Job.Job):
		return slices.Concat([]Check{p.checkScheduler(), fail("state", "the job's tasks are not all running", "see the job's exceptions in Flink")}, p.checkMemory())
	}
	return slices.Concat(
		[]Check{p.checkScheduler(), p.checkCheckpoints(), p.checkRestarts(), p.checkRivals()}, p.checkName(), p.checkDuplicates(),
		p.checkLag(), p.checkPartitions(), p.checkKeyGroups(), p.checkSkew(), p.checkMemory(), p.checkRules(), []Check{p.checkSize()})
}

// obstacle asks the core about one part of the set-up alone, since it names only the first thing in the way.
func obstacle(cluster metrics.Cluster, setup metrics.Setup) rescale.Obstacle {
	return rescale.Unscalable(&cluster, &metrics.Job{Setup: setup})
}

func (p *patient) checkScheduler() Check {
	cluster, fine := metrics.Cluster{Version: p.cluster.Cluster.Version, Target: p.cluster.Cluster.Target}, "adaptive"
	if p.Setup.Scheduler == metrics.SchedulerReactive {
		fine = "reactive mode"
	}
	return judge("scheduler", obstacle(cluster, metrics.Setup{Scheduler: p.Setup.Scheduler, Batch: p.Setup.Batch}), Fail, fine)
}

func (p *patient) checkRivals() Check {
	rival := obstacle(metrics.Cluster{Rival: p.cluster.Cluster.Rival}, metrics.Setup{ApacheAutoscaler: p.Setup.ApacheAutoscaler})
	return judge("other autoscaler", rival, Fail, "none is seen")
}

func (p *patient) checkName() []Check {
	if p.Namesakes == 0 {
		return nil
	}
	return []Check{fail("name", "another running job has the same name", "give each its own pipeline.name")}
}

func (p *patient) checkCheckpoints() Check {
	const name = "checkpoints"
	if off := obstacle(metrics.Cluster{}, metrics.Setup{CheckpointInterval: p.Setup.CheckpointInterval}); off.Stands() {
		return judge(name, off, Fail, "")
	}
	cure := "see the job's checkpoint history in Flink"
	if !p.checkpoint.Unaligned {
		cure = "if backpressure is the cause, set execution.checkpointing.unaligned.enabled: true"
	}
	every := "every " + p.Setup.CheckpointInterval.Value.String()
	latest, taken := p.Checkpoints.Value.Latest.Get()
	switch unsafe := rescale.Unsafe(&p.Job.Job, rescale.Planned, p.rules.MaxReplay); {
	case unsafe.Reason == decision.Savepoint:
		return note(name, unsafe.Message+", and rescales wait for it", "")
	case unsafe.Stands():
		return fail(name, unsafe.Message+", so the job would not shrink, and would grow only on a recent one", cure)
	case !taken:
		return note(name, every+"; none has completed yet", "")
	case latest.Duration > p.rules.MaxLag/2:
		return warn(name, fmt.Sprintf("the last took %s, and a rescale waits for one while maxLag is %s", words.Duration(latest.Duration), words.Duration(p.rules.MaxLag)), cure)
	}
	return pass(name, fmt.Sprintf("%s; the last took %s", every, latest.Duration))
}

func (p *patient) checkRestarts() Check {
	const name = "restart strategy"
	limited := rescale.CannotLoseTaskManager(&p.Job.Job)
	check := judge(name, limited, Warn, "the job restarts as often as it needs to")
	switch {
	case !limited.Stands():
	case p.Setup.Scheduler == metrics.SchedulerReactive:
		check.Level = Fail
	case !p.cluster.Cluster.Target.Configured:
		check.Finding = "it is off or could run out, so a size at which the job fails could end it before that size is undone"
	}
	return check
}

func (p *patient) checkDuplicates() []Check {
	const name = "duplicates"
	interval := p.Setup.CheckpointInterval.Value
	if interval == 0 {
		return nil
	}
	if p.checkpoint.Mode == "at_least_once" {
		return []Check{warn(name, "checkpoints are at least once, so after a rescale some records count twice in the job's state too",
			"set execution.checkpointing.mode: EXACTLY_ONCE")}
	}
	finding := "each rescale replays a few seconds; one that cannot wait for its checkpoint replays about " + interval.String()
	if p.Measured() {
		finding += fmt.Sprintf(" (%s records)", words.Amount(*p.Status.ArrivalRate*interval.Seconds()))
	}
	return []Check{note(name, finding, "check that each sink is idempotent or transactional (Kafka: sink.delivery-guarantee: exactly-once)")}
}

func (p *patient) checkRules() []Check {
	names := make([]string, len(p.Vertices))
	for i := range p.Vertices {
		names[i] = p.Vertices[i].Name
	}
	var found []Check
	for _, pattern := range p.rules.UnmatchedVertexRules(names) {
		found = append(found, fail("policy", fmt.Sprintf("the vertex pattern %q matches no vertex, so its limits do not hold", pattern),
			fmt.Sprintf("a pattern must match a whole name, with * for any text; the names begin %.80q", names[:min(len(names), 10)])))
	}
	if p.rules.Mode == policies.ModeAdvise {
		found = append(found, note("policy", "the policy says mode: advise", "set mode: active to let the sidecar act"))
	}
	if p.rules.Match == "" {
		return orPass(found, "policy", "the defaults apply")
	}
	return orPass(found, "policy", fmt.Sprintf("the rule %q applies", p.rules.Match))
}

func (p *patient) checkSize() Check {
	const name = "size"
	status := &p.Status
	if !p.Measured() || status.Needed.Slots == 0 {
		return note(name, "the job has "+words.Plural(status.Size.Slots, "slot")+"; its load was not measured", "give it longer with --watch")
	}
	needs := "needs "
	// Buffers hide a part of what a saturated job leaves unread, unless its arrivals are counted outside Flink.
	held := slices.ContainsFunc(status.Vertices, func(v decision.VertexStatus) bool { return over(v.Busiest, 0.95) || over(v.Backpressured, 0.5) }) &&
		slices.ContainsFunc(p.Vertices, func(v metrics.Vertex) bool { return len(v.Inputs) == 0 && !v.Source.Arrived.Known })
	if held {
		needs = "needs at least "
	}
	finding := fmt.Sprintf("%s records/s %s%s (%s); the job has %d (%d)", words.Amount(*status.ArrivalRate), needs,
		words.Plural(status.Needed.Slots, "slot"), words.Plural(status.Needed.TaskManagers, "TaskManager"), status.Size.Slots, status.Size.TaskManagers)
	if status.LagSeconds != nil {
		finding += fmt.Sprintf(", and lags by %.0f s", *status.LagSeconds)
	}
	if held || status.Needed.Slots > status.Size.Slots {
		return warn(name, finding, "")
	}
	return pass(name, finding)
}

func over(value *float64, limit float64) bool { return value != nil && *value > limit }
