//go:build e2e && soak

package soak

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/flinkscaler/flinkscaler/e2e/e2etest"
	"github.com/flinkscaler/flinkscaler/e2e/stack"
)

const (
	// Three TaskManagers of two slots carry the highest load only together, and any number of them has
	// a slot count that divides the partitions.
	taskManagers, slotsEach = 3, 2
	// downFor is how long a killed process stays dead, as under a supervisor.
	downFor  = 10 * time.Second
	patience = 6 * time.Minute
)

type victim string

const (
	taskManager victim = "TaskManager"
	jobManager  victim = "JobManager"
	sidecar     victim = "sidecar"
)

// member is a JobManager. Each has its own watch on the job, since each is dead at times.
type member struct {
	*stack.Flink
	process *stack.Process
	watch   *stack.Watch
}

// cluster has one sidecar, whose address is always that of the first JobManager, leader or not.
type cluster struct {
	t     *testing.T
	stack *stack.Stack
	kafka *stack.Kafka
	load  *stack.Load

	jobID, sourceID string

	members []*member
	leader  int
	workers map[string]*stack.Process
	started int // TaskManagers, ever
	sidecar *stack.Sidecar
	proxies []*stack.Proxy // of every sidecar so far

	killed, aimed map[victim]int
}

func startCluster(t *testing.T, release stack.Release) *cluster {
	ctx := t.Context()
	c := &cluster{t: t, workers: map[string]*stack.Process{}, killed: map[victim]int{}, aimed: map[victim]int{}}
	c.stack = e2etest.Must(stack.Open(ctx, "soak"))(t)
	t.Cleanup(c.stack.Close)
	t.Logf("Flink %s; logs are in %s", release.Version, c.stack.Dir)
	c.kafka = e2etest.Must(c.stack.StartKafka(ctx, stack.KafkaOptions{}))(t)
	for _, flink := range e2etest.Must(c.stack.NewHAFlink(ctx, stack.FlinkOptions{Release: release, Kafka: c.kafka, Slots: slotsEach}, 2))(t) {
		c.members = append(c.members, &member{Flink: flink, process: e2etest.Must(flink.StartMember())(t)})
		c.awaitAnswer(flink)
	}
	for range taskManagers {
		c.startTaskManager()
	}
	c.load = e2etest.Must(c.kafka.Feed(ctx, job, partitions, 0))(t)
	c.jobID = e2etest.Must(c.flink().Submit(ctx, job))(t)
	c.sourceID = e2etest.Must(c.flink().Job(ctx, c.jobID))(t).Vertices[0].ID
	for _, m := range c.members {
		m.watch = e2etest.Must(m.Watch(ctx, c.jobID))(t)
	}
	c.load.SetRate(lowRate)
	c.startSidecar()
	return c
}

func (c *cluster) flink() *stack.Flink { return c.members[c.leader].Flink }

func (c *cluster) logf(format string, args ...any) {
	c.t.Helper()
	c.t.Log(time.Now().Format(time.TimeOnly), fmt.Sprintf(format, args...))
}

func (c *cluster) await(condition func() error) {
	c.t.Helper()
	e2etest.Check(c.t, stack.Await(c.t.Context(), patience, condition))
}

func (c *cluster) awaitAnswer(flink *stack.Flink) {
	c.await(func() error {
		_, err := flink.TaskManagers(c.t.Context())
		return err
	})
}

// A TaskManager gets a new id at each start, as it does by default.
func (c *cluster) startTaskManager() {
	c.started++
	id := fmt.Sprint("tm-", c.started)
	c.workers[id] = e2etest.Must(c.flink().StartTaskManager(c.t.Context(), id))(c.t)
}

func (c *cluster) startSidecar() {
	c.sidecar = e2etest.Must(c.stack.StartSidecar(c.t.Context(), stack.SidecarOptions{FlinkURL: c.members[0].URL, Policy: policy}))(c.t)
	c.proxies = append(c.proxies, c.sidecar.Proxy)
}

// kill sends SIGKILL, starts the process again, and waits until the cluster has got over it.
func (c *cluster) kill(v victim) {
	c.killed[v]++
	killedAt := time.Now()
	switch v {
	case taskManager:
		c.killTaskManager()
	case jobManager:
		c.killLeader()
	case sidecar:
		c.killSidecar()
	}
	e2etest.Must(c.flink().AwaitRunning(c.t.Context(), c.jobID))(c.t)
	c.logf("recovered from the loss of a %s in %.0f s", v, time.Since(killedAt).Seconds())
}

// killTaskManager picks one that runs a subtask of the source.
func (c *cluster) killTaskManager() {
	var id string
	c.await(func() error {
		source, err := stack.Get[struct {
			Subtasks []struct {
				TaskManager string `json:"taskmanager-id"`
			}
		}](c.t.Context(), c.flink().REST, "/jobs/"+c.jobID+"/vertices/"+c.sourceID)
		if err != nil {
			return err
		}
		for _, subtask := range source.Subtasks {
			if id = subtask.TaskManager; c.workers[id] != nil {
				return nil
			}
		}
		return errors.New("the source runs on no live TaskManager")
	})
	c.logf("killing %s", id)
	c.workers[id].Kill()
	delete(c.workers, id)
	time.Sleep(downFor)
	c.startTaskManager()
	c.await(func() error {
		registered, err := c.flink().TaskManagers(c.t.Context())
		if slices.ContainsFunc(registered, func(tm stack.TaskManager) bool { return tm.ID == id }) {
			return fmt.Errorf("the loss of %s has not been noticed", id)
		}
		return err
	})
}

func (c *cluster) killLeader() {
	old := c.members[c.leader]
	c.leader = 1 - c.leader
	terms := e2etest.Must(c.flink().Terms())(c.t)
	c.logf("killing the leader, %s", old.process.Name)
	old.process.Kill()
	time.Sleep(downFor)
	old.process = e2etest.Must(old.StartMember())(c.t)
	c.await(func() error {
		if e2etest.Must(c.flink().Terms())(c.t) == terms {
			return errors.New("the standby has not taken the lead")
		}
		return nil
	})
	c.awaitAnswer(old.Flink)
}

// killSidecar fails the test unless the next sidecar remembers every rescale that this one had begun.
func (c *cluster) killSidecar() {
	select {
	case <-c.sidecar.Done():
		c.t.Fatal("the sidecar has exited by itself")
	default:
	}
	c.logf("killing the sidecar")
	c.sidecar.Kill()
	begun := c.logged("rescale")
	time.Sleep(downFor)
	c.startSidecar()
	type rescale struct{ Message string }
	type report struct{ Job struct{ Rescales []rescale } }
	var status report
	c.await(func() (err error) {
		status, err = stack.Get[report](c.t.Context(), stack.REST{URL: c.sidecar.URL}, "/api/v1/status?job="+job.Name)
		return err
	})
	const kept = 20
	for _, line := range begun[max(len(begun)-kept+1, 0):] {
		if !slices.Contains(status.Job.Rescales, rescale{line.Msg}) {
			c.t.Errorf("the sidecar has forgotten the rescale %q", line.Msg)
		}
	}
}

// logged returns the decisions of one kind from the log, which every sidecar of the run appends to.
func (c *cluster) logged(kind string) []stack.LogLine {
	return slices.DeleteFunc(e2etest.Must(c.sidecar.Log())(c.t), func(line stack.LogLine) bool { return line.Kind != kind })
}

// runs lists the job's runs as either JobManager has shown them.
func (c *cluster) runs() []stack.Run {
	runs := slices.Concat(c.members[0].watch.Runs(), c.members[1].watch.Runs())
	slices.SortFunc(runs, func(a, b stack.Run) int { return a.Since.Compare(b.Since) })
	return slices.CompactFunc(runs, func(a, b stack.Run) bool { return a.Since.Equal(b.Since) })
}
