//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/flinkscaler/flinkscaler/e2e/e2etest"
	"github.com/flinkscaler/flinkscaler/e2e/stack"
)

// overloadRate is two and a half times what an overloaded job can take.
const overloadRate = 125

// overloaded is a job whose "work" vertex takes 50 records a second and needs three subtasks.
func overloaded(name string) stack.Job {
	return stack.Job{Name: name, WorkCost: 20 * time.Millisecond}
}

// fedJob is a job and the load on its topic.
type fedJob struct {
	stack.Job
	*stack.Watch // of the latest submission
	cluster      *cluster
	load         *stack.Load
	rate         float64
	id           string
}

// feed makes a job's topics and starts a load that ends with the test.
func (c *cluster) feed(t *testing.T, job stack.Job, rate float64) *fedJob {
	load := e2etest.Must(c.kafka.Feed(t.Context(), job, partitions, rate))(t)
	t.Cleanup(func() { load.SetRate(0) })
	return &fedJob{Job: job, cluster: c, load: load, rate: rate}
}

// launch submits a job and only then loads it, so that it starts with no backlog however long
// its submission has queued behind the others.
func (c *cluster) launch(t *testing.T, job stack.Job, rate float64) *fedJob {
	j := c.feed(t, job, 0)
	j.submit(t)
	j.setRate(rate)
	return j
}

// submit runs the job until the test ends.
func (j *fedJob) submit(t *testing.T) {
	flink := j.cluster.flink
	id := e2etest.Must(flink.Submit(t.Context(), j.Job))(t)
	watch := e2etest.Must(flink.Watch(t.Context(), id))(t)
	j.id, j.Watch = id, watch
	t.Cleanup(func() {
		t.Logf("%s ran at %v", j.Name, watch.Runs())
		_ = flink.Cancel(context.Background(), id) // it only frees CPU, and the job may be gone already
	})
}

func (j *fedJob) setRate(rate float64) {
	j.rate = rate
	j.load.SetRate(rate)
}

// awaitSlots waits until the job runs on a number of slots that pleases ok.
func (j *fedJob) awaitSlots(t *testing.T, wish string, ok func(slots int) bool) {
	t.Helper()
	await(t, func() error {
		if !ok(j.Current().Slots()) {
			return fmt.Errorf("%s should %s, and has run at %v", j.Name, wish, j.Runs())
		}
		return nil
	})
}

func (j *fedJob) awaitGrowth(t *testing.T) {
	t.Helper()
	first := j.Runs()[0].Slots()
	j.awaitSlots(t, "grow", func(slots int) bool { return slots > first })
}

// awaitDrained waits until a stateful job has written all but the last two seconds of its input.
func (j *fedJob) awaitDrained(t *testing.T) {
	t.Helper()
	await(t, func() error {
		written, err := j.cluster.kafka.Written(t.Context(), j.OutputTopic())
		if behind := j.load.Produced() - written; err == nil && float64(behind) > 2*j.rate {
			return fmt.Errorf("%s is %d records behind, and has run at %v", j.Name, behind, j.Runs())
		}
		return err
	})
}

// awaitWriting waits until the job has written more than it has now.
func (j *fedJob) awaitWriting(t *testing.T) {
	t.Helper()
	before := e2etest.Must(j.cluster.kafka.Written(t.Context(), j.OutputTopic()))(t)
	await(t, func() error {
		written, err := j.cluster.kafka.Written(t.Context(), j.OutputTopic())
		if err == nil && written == before {
			return fmt.Errorf("%s writes nothing, and has run at %v", j.Name, j.Runs())
		}
		return err
	})
}

// finish ends the load, and fails unless a stateful job's counts come to exactly what was produced.
func (j *fedJob) finish(t *testing.T) stack.Output {
	t.Helper()
	produced := e2etest.Must(j.load.Stop(t.Context()))(t)
	return e2etest.Must(j.cluster.kafka.AwaitOutput(t.Context(), j.Job, produced, patience))(t)
}

func (j *fedJob) expectSourceAtDivisors(t *testing.T) {
	t.Helper()
	for _, run := range j.Runs() {
		if partitions%run.Parallelism[0] != 0 {
			t.Errorf("the source of %s ran at %d, which does not divide its %d partitions", j.Name, run.Parallelism[0], partitions)
		}
	}
}
