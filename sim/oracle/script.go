package oracle

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/sim/cluster"
	"github.com/flinkscaler/flinkscaler/sim/jobmodel"
)

const (
	// barrierTime is allowed for a checkpoint's barriers to pass full buffers.
	barrierTime = 3 * time.Second
	// patience ends the wait for something that a fault keeps from happening.
	patience = 15 * time.Minute
)

// move is a restart into a size. A plan's first move is its starting size.
type move struct {
	at   time.Duration
	size int
}

// script is a controller that carries out a plan, through the same controls as any other.
type script struct {
	name  string
	start cluster.Start
	steps []step
	err   error
}

// step is done at its time, but not before the steps ahead of it, nor before ready holds.
type step struct {
	at    time.Duration
	ready func(*cluster.View) bool
	do    func(cluster.Controls) error
}

func (s *script) Name() string         { return s.name }
func (s *script) Start() cluster.Start { return s.start }
func (s *script) Err() error           { return s.err }

func (s *script) Tick(flink cluster.Controls) time.Duration {
	for ; len(s.steps) > 0 && s.err == nil; s.steps = s.steps[1:] {
		next, now := s.steps[0], flink.Elapsed()
		if now < next.at {
			return next.at - now
		}
		if next.ready != nil && now < next.at+patience && !next.ready(flink.Poll()) {
			return time.Second
		}
		s.err = next.do(flink)
	}
	return math.MaxInt64
}

// lead is how long before a growth's restart its TaskManagers are asked for.
func (p *problem) lead() time.Duration {
	switch g := p.graph; {
	case g.Deployment == jobmodel.Reactive && g.RescalesOnCheckpoint():
		return g.TaskManager.StartTime + cluster.WaitWhileRunning
	case g.RescalesOnCheckpoint():
		return g.TaskManager.StartTime + g.Checkpoint.Duration
	default:
		return g.TaskManager.StartTime
	}
}

func (p *problem) script(name string, plan []move) *script {
	s := &script{name: name, start: cluster.Start{Parallelism: p.sizes[plan[0].size].parallelism}}
	for i, m := range plan[1:] {
		s.steps = append(s.steps, p.steps(m.at, &p.sizes[plan[i].size], &p.sizes[m.size])...)
	}
	return s
}

// steps make the job restart once, at the given time, from a checkpoint taken just before.
func (p *problem) steps(at time.Duration, from, to *size) []step {
	g, grows := p.graph, to.taskManagers > from.taskManagers
	explain := func(flink cluster.Controls) {
		flink.Explain("Planned", fmt.Sprintf("With the whole trace known: from %d to %d TaskManagers.", from.taskManagers, to.taskManagers))
	}
	bounds := func(flink cluster.Controls) error { explain(flink); return flink.SetBounds(to.parallelism) }
	replicas := func(flink cluster.Controls) error { explain(flink); return flink.SetReplicas(to.taskManagers, nil) }
	checkpoint := func(flink cluster.Controls) error { flink.TriggerCheckpoint(); return nil }
	checkpointed := func(view *cluster.View) bool { return view.Checkpoints.Requested != metrics.RequestPending }
	arrived := func(view *cluster.View) bool { return len(view.TaskManagers) >= to.taskManagers }
	resized := func(view *cluster.View) bool {
		return view.Running && slices.EqualFunc(view.Vertices, to.parallelism, func(v cluster.VertexView, p int) bool { return v.Parallelism == p })
	}
	ask, begin := at-p.lead(), at-g.Checkpoint.Duration
	// Where TaskManagers' arrival sets off the restart, the checkpoint must be done by then.
	timed := func(do func(cluster.Controls) error) []step {
		steps := []step{{ask, nil, do}, {begin - barrierTime, nil, checkpoint}}
		if steps[1].at < ask {
			slices.Reverse(steps)
		}
		return steps
	}
	put := []step{{begin, nil, checkpoint}, {at, checkpointed, bounds}}
	if g.RescalesOnCheckpoint() {
		put = []step{{begin, arrived, bounds}, {begin, nil, checkpoint}}
	}
	switch {
	case g.Deployment == jobmodel.Reactive && grows:
		return timed(replicas)
	case g.Deployment == jobmodel.Reactive:
		return []step{{begin, nil, checkpoint}, {at, checkpointed, replicas}}
	case g.Deployment == jobmodel.Standalone && grows && ask > begin:
		return []step{put[0], {ask, nil, replicas}, put[1]}
	case g.Deployment == jobmodel.Standalone && grows:
		return append([]step{{ask, nil, replicas}}, put...)
	case g.Deployment == jobmodel.Standalone:
		return append(put, step{at, resized, replicas})
	case grows && g.RescalesOnCheckpoint():
		return []step{{ask, nil, bounds}, {begin, arrived, checkpoint}}
	case grows:
		return timed(bounds)
	default:
		return put
	}
}
