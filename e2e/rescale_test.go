//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/flinkscaler/flinkscaler/e2e/e2etest"
	"github.com/flinkscaler/flinkscaler/e2e/stack"
)

// A subtask of this job's source takes 62 records a second. At 60 it needs two of them. At 240 five
// would do, but five does not divide the partitions.
func testStep(t *testing.T, c *cluster) {
	const low, high = 60, 240
	job := c.launch(t, stack.Job{
		Name: "step", Parallelism: 2, SourceCost: 16 * time.Millisecond, WorkCost: 8 * time.Millisecond,
		CheckpointEvery: time.Minute, // long enough that a rescale not timed to a checkpoint would show
		EagerSink:       true,
	}, low)
	sidecar := c.sidecar(t, stack.SidecarOptions{Name: "step", Policy: policyFor("step")})

	time.Sleep(45 * time.Second)
	if writes := sidecar.Proxy.Writes(); len(writes) > 0 {
		t.Fatalf("the job has the right size, yet the sidecar wrote %v", writes)
	}

	job.setRate(high)
	steppedAt := time.Now()
	job.awaitGrowth(t)
	reaction := sidecar.Proxy.Rescales(job.id)[0].At.Sub(steppedAt)
	if reaction > time.Minute {
		t.Errorf("the new bounds came %s after the step, want within 1m", reaction)
	}
	job.awaitDrained(t)
	growths := len(job.Runs()) - 1
	t.Logf("after the step: bounds in %.0f s, backlog drained in %.0f s, %d rescale(s)", reaction.Seconds(), time.Since(steppedAt).Seconds(), growths)
	if growths > 2 {
		t.Errorf("it took %d rescales to drain the backlog, want two at most", growths)
	}

	peak := job.Current().Slots()
	job.setRate(low)
	fellAt := time.Now()
	job.awaitSlots(t, "shrink", func(slots int) bool { return slots < peak })
	t.Logf("after the fall: shrunk in %.0f s", job.Current().Since.Sub(fellAt).Seconds())
	job.awaitDrained(t)
	time.Sleep(5 * time.Second) // some records must pass through the restored state

	output := job.finish(t)
	job.expectSourceAtDivisors(t)
	runs := job.Runs()
	for i, duplicates := range duplicatesByRun(runs, output)[1:] {
		from, to := runs[i], runs[i+1]
		t.Logf("rescale %v to %v: %d duplicates", from.Parallelism, to.Parallelism, duplicates)
		if to.Slots() < from.Slots() && duplicates > 15*low {
			t.Errorf("a shrink wrote %d records twice, over 15 s of input: it was not timed to a checkpoint", duplicates)
		}
	}
}

// duplicatesByRun lays each duplicate to the run that wrote it, and so to the restart that began that run.
func duplicatesByRun(runs []stack.Run, output stack.Output) []int {
	counts := make([]int, len(runs))
	for _, at := range output.Duplicates {
		i := len(runs) - 1
		for i > 0 && at.Before(runs[i].Since) {
			i--
		}
		counts[i]++
	}
	return counts
}

// At 110 records a second the job needs three slots. The sidecar may correct its first size once,
// since that is chosen on a rate that has only just appeared, and with a backlog to drain.
func testSteady(t *testing.T, c *cluster) {
	const needed = 3
	const calm = 90 * time.Second // three times the policy's wait before a shrink
	job := c.launch(t, overloaded("steady"), 110)
	sidecar := c.sidecar(t, stack.SidecarOptions{Name: "steady", Policy: policyFor("steady")})
	job.awaitGrowth(t)
	job.awaitDrained(t)
	time.Sleep(calm)
	time.Sleep(calm - time.Since(job.Current().Since))

	runs := job.Runs()
	sized := slices.IndexFunc(runs, func(run stack.Run) bool { return run.Slots() == needed })
	if sized >= 0 && sized < len(runs)-1 {
		t.Errorf("the job had the right size and was restarted again: %v", runs)
	}
	if rescales := sidecar.Proxy.Rescales(job.id); len(rescales) > 2 || len(runs) > 3 {
		t.Errorf("the job does not come to rest: it ran at %v after the writes %v", runs, rescales)
	}
	job.finish(t)
}

// With Kafka's default fetch sizes a slow job holds minutes of records in the client, and
// pendingRecords stays near zero while the job falls behind.
func testHiddenLag(t *testing.T, c *cluster) {
	spec := overloaded("hidden-lag")
	spec.StockFetch = true
	job := c.launch(t, spec, overloadRate)
	c.sidecar(t, stack.SidecarOptions{Name: "hidden-lag", Policy: policyFor("hidden-lag")})
	job.awaitSlots(t, "grow to the three slots that keep up", func(slots int) bool { return slots >= 3 })
	job.finish(t)
}

// The job's sidecar has seen its JobManager die. It must size the job on the new one, and again
// when a redeploy resets the bounds.
func testRedeploys(t *testing.T, job *fedJob) {
	job.submit(t)
	job.awaitGrowth(t)
	e2etest.Check(t, job.cluster.flink.Cancel(t.Context(), job.id))
	job.submit(t)
	job.awaitGrowth(t)
}

// One sidecar scales both jobs, which it finds by their pipeline.name.
func testSQL(t *testing.T, c *cluster) {
	c.sidecar(t, stack.SidecarOptions{Name: "sql", Policy: policyFor("sql-*")})
	jobs := []*fedJob{
		c.launch(t, stack.Job{Kind: stack.SQLFilter, Name: "sql-filter", SourceCost: 20 * time.Millisecond}, overloadRate),
		c.launch(t, stack.Job{Kind: stack.SQLWindow, Name: "sql-window", SourceCost: 20 * time.Millisecond}, overloadRate),
	}
	for _, job := range jobs {
		needed := int(job.rate*job.SourceCost.Seconds()) + 1
		job.awaitSlots(t, fmt.Sprint("grow to ", needed, " or more"), func(slots int) bool { return slots >= needed })
		job.awaitWriting(t)
		job.expectSourceAtDivisors(t)
	}
}

func testCrashLoop(t *testing.T, c *cluster) {
	spec := overloaded("fragile")
	spec.CrashAbove = 1
	job := c.launch(t, spec, overloadRate)
	sidecar := c.sidecar(t, stack.SidecarOptions{Name: "fragile", Policy: policyFor("fragile")})

	await(t, func() error {
		_, err := sidecar.Logged(job.Name, "UndoFailing")
		return err
	})
	job.awaitSlots(t, "go back to one slot", func(slots int) bool { return slots == 1 })
	job.awaitWriting(t)

	time.Sleep(time.Minute) // still overloaded, so only its memory keeps the sidecar from trying again
	if rescales := sidecar.Proxy.Rescales(job.id); len(rescales) != 2 {
		t.Errorf("want the bounds changed twice, to grow and to undo, got %v", rescales)
	}
	job.awaitWriting(t)
}
