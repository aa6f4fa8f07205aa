package capture

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/policies"
	"github.com/flinkscaler/flinkscaler/scaler/doctor"
	"github.com/flinkscaler/flinkscaler/scaler/model"
	"github.com/flinkscaler/flinkscaler/sim/jobmodel"
)

const (
	// leastBusy is the busy share below which Flink's counter is mostly noise.
	leastBusy = 0.02
	// hotSkew is how much more than its due a subtask must do before that is put down to a hot key.
	hotSkew = 1.25
	// idleCapacity is given to a vertex that has seen no record.
	idleCapacity = 100_000
	// fullCPU is the share of its cores that a TaskManager is taken to use when the job is saturated.
	fullCPU = 0.8

	taskManagerStart, leastRestart = time.Minute, 15 * time.Second
	// restoreSpeed is in bytes a second for each TaskManager.
	restoreSpeed = 100 << 20
)

func (c *Capture) assume(what string) { c.Assumed = append(c.Assumed, what) }

// model measures each vertex over the whole of its present run, which holds more kinds of load than the last minute.
func (c *Capture) model(cluster *metrics.Cluster, job *doctor.Job, policy *policies.Policy) {
	c.Job = &jobmodel.Job{Name: job.Name, Flink: cluster.Version}
	c.modelCluster(cluster, job)
	c.modelCheckpoints(job)
	rules := cmp.Or(policy, policies.Default()).Job(job.Name)
	nodes := model.Graph(job.Vertices, func(i int) int {
		return cmp.Or(rules.Vertex(job.Vertices[i].Name, job.Now).Partitions, job.Vertices[i].Source.Partitions.Value)
	})
	var read float64
	for i, node := range nodes {
		c.Job.Vertices = append(c.Job.Vertices, c.modelVertex(job, i, node))
		if node.Source {
			read += max(job.Vertices[i].Counters.Value.RecordsIn, 1)
		}
	}
	for i, node := range nodes {
		if node.Source {
			c.Job.Vertices[i].Share = round(max(job.Vertices[i].Counters.Value.RecordsIn, 1) / read)
		}
	}
	c.modelCPU(job.Vertices)
	c.assume("capacity grows in step with parallelism (scaling: 1), and no outside system limits it")
}

func (c *Capture) modelCluster(cluster *metrics.Cluster, job *doctor.Job) {
	if !cluster.Version.AtLeast(1, 18) {
		c.Job.Flink = metrics.Version{Major: 1, Minor: 20}
		c.assume("flink: 1.20, since the cluster's version is unknown or older than the simulator's")
	}
	switch {
	case job.Setup.Scheduler == metrics.SchedulerReactive:
		c.Job.Deployment = jobmodel.Reactive
	case cluster.Elastic:
		c.Job.Deployment = jobmodel.Native
	default:
		c.Job.Deployment = jobmodel.Standalone
	}
	if job.Setup.Scheduler == metrics.SchedulerDefault {
		c.assume("the job is moved to the adaptive scheduler")
	}
	size, slots := cluster.TaskManagerSize, max(cluster.SlotsPerTaskManager, 1)
	c.Job.TaskManager = jobmodel.TaskManager{
		Slots: slots, CPU: size.Cores.Or(float64(slots)), StartTime: taskManagerStart,
		MemoryBytes: size.MemoryBytes.Or(int64(slots)<<32) >> 20 << 20,
	}
	if !size.Cores.Known {
		c.assume("taskManager.cpu: one core for each slot")
	}
	if !size.MemoryBytes.Known {
		c.assume("taskManager.memory: 4 GiB for each slot")
	}
	c.assume(fmt.Sprintf("taskManager.startTime: %.0f s", taskManagerStart.Seconds()))
}

func (c *Capture) modelCheckpoints(job *doctor.Job) {
	latest, taken := job.Checkpoints.Value.Latest.Get()
	c.Job.Checkpoint = jobmodel.Checkpoint{Interval: max(job.Setup.CheckpointInterval.Value, time.Second), Duration: latest.Duration}
	if job.Setup.CheckpointInterval.Value == 0 {
		c.Job.Checkpoint.Interval = time.Minute
		c.assume("checkpoint.interval: 60 s; checkpoints are off now, and scaling needs them")
	}
	if !taken || latest.Duration <= 0 {
		c.Job.Checkpoint.Duration = 5 * time.Second
		c.assume("checkpoint.duration: 5 s, since none has completed")
	}
	c.Job.RestartTime = leastRestart + time.Duration(latest.StateBytes/restoreSpeed/int64(max(c.TaskManagers, 1)))*time.Second
	c.assume(fmt.Sprintf("restartTime: %.0f s, and 1 s for each 100 MiB of state on a TaskManager", leastRestart.Seconds()))
}

func (c *Capture) modelVertex(job *doctor.Job, i int, node model.Node) jobmodel.Vertex {
	vertices, uptime := job.Vertices, job.Now.Sub(job.RunningSince)
	live := &vertices[i]
	counters := &live.Counters.Value
	v := jobmodel.Vertex{
		Name: c.uniqueName(live.Name), Capacity: idleCapacity, Selectivity: 1, Scaling: 1,
		MaxParallelism: live.MaxParallelism, SlotGroup: jobmodel.DefaultSlotGroup, Inputs: inputs(vertices, i),
	}
	if node.Group > 0 {
		v.SlotGroup = fmt.Sprint("group-", node.Group+1)
	}
	if node.Source {
		if v.Partitions = node.Split; v.Partitions == 0 {
			v.Partitions = live.MaxParallelism
			c.assume(fmt.Sprintf("%.80q has %d partitions; it reports none", v.Name, v.Partitions))
		}
	}
	if slices.ContainsFunc(live.Inputs, func(input metrics.Input) bool { return input.Ship == metrics.ShipBroadcast }) {
		c.assume(fmt.Sprintf("the broadcast into %.80q is light", v.Name))
	}
	if counters.RecordsIn <= 0 {
		c.assume(fmt.Sprintf("%.80q takes %d records/s for each subtask; it has seen none", v.Name, idleCapacity))
		return v
	}
	if !node.Sink {
		v.Selectivity = round(counters.RecordsOut / counters.RecordsIn)
	}
	// A source without busy time is taken to be as light as one that shows next to none.
	busy := max(counters.BusyMs.Value, leastBusy*float64(uptime.Milliseconds())*float64(live.Parallelism))
	v.Capacity = round(max(1000*counters.RecordsIn/max(busy, 1), 0.001))
	if busy != counters.BusyMs.Value {
		c.assume(fmt.Sprintf("the capacity of %.80q is a lower limit; its busy time is missing, or too small to measure", v.Name))
	} else if node.Keyed && live.Parallelism > 1 {
		due := float64(model.Fullest(live.MaxParallelism, live.Parallelism)) / float64(live.MaxParallelism)
		if busiest := counters.BusiestMs.Value / busy; busiest > hotSkew*due && due < 1 {
			v.HotKeyShare = round(min((busiest-due)/(1-due), 1))
		}
	}
	return v
}

// inputs gives the edges into a vertex the share of their senders' output that it has received. Flink counts no edge alone.
func inputs(vertices []metrics.Vertex, i int) []jobmodel.Input {
	var offered float64
	shared := false
	for _, input := range vertices[i].Inputs {
		offered += vertices[input.From].Counters.Value.RecordsOut
		for k := range vertices {
			shared = shared || k != i && slices.ContainsFunc(vertices[k].Inputs, func(other metrics.Input) bool { return other.From == input.From })
		}
	}
	share := 1.0
	if shared && offered > 0 {
		share = round(min(vertices[i].Counters.Value.RecordsIn/offered, 1))
	}
	var edges []jobmodel.Input
	for _, input := range vertices[i].Inputs {
		ship := jobmodel.Rebalance
		switch input.Ship {
		case metrics.ShipHash:
			ship = jobmodel.Hash
		case metrics.ShipForward:
			ship = jobmodel.Forward
		}
		edges = append(edges, jobmodel.Input{From: input.From, Ship: ship, Share: share})
	}
	return edges
}

// modelCPU shares a slot's cores among the vertices by their work, since Flink measures CPU only by process.
func (c *Capture) modelCPU(vertices []metrics.Vertex) {
	total, most := 1.0, 1.0
	for i := range vertices {
		work := max(vertices[i].Counters.Value.BusyMs.Value, 0)
		total, most = total+work, max(most, work)
	}
	tm := c.Job.TaskManager
	for i := range c.Job.Vertices {
		c.Job.Vertices[i].CPU = round(min(fullCPU*tm.CPU/float64(tm.Slots)*most/total, jobmodel.DefaultCPU))
	}
	c.assume(fmt.Sprintf("cpu: a saturated TaskManager uses at most %.0f%% of its cores, so subtasks do not compete for them", 100*fullCPU))
}

// uniqueName numbers namesakes, since a job model and a trace refer to a vertex by its name.
func (c *Capture) uniqueName(name string) string {
	name = cmp.Or(strings.Join(strings.Fields(name), " "), "vertex")
	unique := name
	for n := 2; slices.ContainsFunc(c.Job.Vertices, func(v jobmodel.Vertex) bool { return strings.EqualFold(v.Name, unique) }); n++ {
		unique = fmt.Sprintf("%s #%d", name, n)
	}
	return unique
}

// round keeps four significant digits, which is more than was measured.
func round(value float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(math.Abs(value), 'g', 4, 64), 64) // It parses what it has printed.
	return rounded
}
