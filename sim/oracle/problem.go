// Package oracle holds the yardsticks that know the whole trace and the job's true capacity: static and hindsight.
package oracle

import (
	"slices"

	"github.com/flinkscaler/flinkscaler/sim"
	"github.com/flinkscaler/flinkscaler/sim/cluster"
	"github.com/flinkscaler/flinkscaler/sim/jobmodel"
)

const (
	// ampleCapacity, as a multiple of the peak rate, is where the sizes end if no limit ends them sooner.
	ampleCapacity = 4
	// fillTolerance is the capacity that is given up to leave Flink no slot to gain, which spares a growth its second restart.
	fillTolerance = 0.02
)

// problem is a case as an oracle sees it.
type problem struct {
	config  cluster.Config
	graph   *cluster.Graph
	seconds float64
	// mix is each vertex's mean input rate for one record/s over all sources.
	mix []float64
	// mixVaries is set when each source has a rate of its own.
	mixVaries bool
	// sizes has the best size for each TaskManager count that adds capacity, smallest first.
	sizes []size
}

type size struct {
	taskManagers int
	parallelism  []int
	capacity     cluster.Capacity
	// throughput is the records/s over all sources that the size sustains at the mean mix.
	throughput float64
}

func newProblem(c *sim.Case) (*problem, error) {
	// A case that cannot start has no sizes, and the cluster knows best why.
	if _, err := sim.NewSession(c, cluster.Start{}); err != nil {
		return nil, err
	}
	config, err := c.Config()
	if err != nil {
		return nil, err
	}
	p := &problem{config: config, graph: cluster.NewGraph(c.Job, "", config.MaxTaskManagers), seconds: c.Trace.Duration().Seconds()}
	demand := sim.NewDemand(&config)
	p.mix, p.mixVaries = make([]float64, len(c.Job.Vertices)), len(c.Trace.Columns) > 1
	rates, total := demand.Mean(0, p.seconds)
	for i := range p.mix {
		p.mix[i] = c.Job.Vertices[i].Share
		if total > 0 {
			p.mix[i] = rates[i] / total
		}
	}
	cluster.InputRates(c.Job, p.mix)
	var peak float64
	for row, from := range c.Trace.Seconds[:len(c.Trace.Seconds)-1] {
		_, rate := demand.Mean(from, c.Trace.Seconds[row+1])
		peak = max(peak, rate)
	}
	p.listSizes(peak * (ampleCapacity + config.Backlog.Minutes()))
	return p, nil
}

func (p *problem) sizeOf(taskManagers int, parallelism []int) size {
	capacity := cluster.CapacityOf(p.config.Job, p.graph, p.config.Options, parallelism)
	return size{taskManagers, parallelism, capacity, 1 / capacity.Load(p.mix)}
}

// listSizes adds TaskManagers one by one, and gives each new slot to the slot sharing group that is the slowest.
func (p *problem) listSizes(ample float64) {
	g := p.graph
	groups, most := make([]group, g.Groups), make([]int, len(g.Vertices))
	for i := range groups {
		groups[i] = newGroup(p, i)
	}
	for i := range most {
		most[i] = g.Vertices[i].MaxParallelism
	}
	slots, last := g.Groups, g.Allowed(g.TaskManagersFor(most))
	for count := (slots-1)/g.TaskManager.Slots + 1; count <= last; count++ {
		for ; slots < count*g.TaskManager.Slots; slots++ {
			slowest := 0
			for i := range groups {
				if groups[i].best < groups[slowest].best {
					slowest = i
				}
			}
			groups[slowest].widen()
		}
		parallelism := g.Fit(most, slots)
		if g.Deployment != jobmodel.Reactive {
			for i := range parallelism {
				parallelism[i] = groups[g.Vertices[i].Group].chosen[i]
			}
			parallelism = p.polish(parallelism, slots)
		}
		next := p.sizeOf(g.TaskManagersFor(parallelism), parallelism)
		if n := len(p.sizes); n == 0 || next.throughput > p.sizes[n-1].throughput*1.0001 && next.taskManagers > p.sizes[n-1].taskManagers {
			p.sizes = append(p.sizes, next)
		}
		if next.throughput >= ample && len(p.sizes) > 0 {
			return
		}
	}
}

// polish climbs from a size to better ones on the same slots. Groups are sized apart, which misses that they
// can share a TaskManager's cores or a forward edge. A step sets the widths of two groups, or one vertex's parallelism.
func (p *problem) polish(parallelism []int, slots int) []int {
	const reach = 4
	g, best := p.graph, p.sizeOf(0, parallelism)
	next, slowest := make([]int, len(parallelism)), p.slowestVertex(best)
	try := func(set func(i int, now int) int) {
		for i, now := range best.parallelism {
			next[i] = min(max(set(i, now), 1), g.Vertices[i].MaxParallelism)
		}
		// Most steps leave the slowest vertex as slow, which is quick to see.
		wanted, load := best.throughput*(1+fillTolerance), p.mix[slowest]/cluster.VertexCapacityOf(p.config.Job, p.config.Options, next, slowest)
		if 1/load <= wanted || g.SlotsFor(next) > slots {
			return
		}
		if s := p.sizeOf(0, slices.Clone(next)); s.throughput > wanted {
			best, slowest = s, p.slowestVertex(s)
		}
	}
	for before := 0.0; best.throughput > before; {
		before = best.throughput
		for by := -reach; by <= reach; by++ {
			for vertex := range parallelism {
				try(func(i, now int) int { return now + by*oneIf(i == vertex) })
			}
			for pair := range g.Groups * g.Groups {
				try(func(i, now int) int {
					return now + by*(oneIf(g.Vertices[i].Group == pair/g.Groups)-oneIf(g.Vertices[i].Group == pair%g.Groups))
				})
			}
		}
	}
	return best.parallelism
}

func (p *problem) slowestVertex(s size) (slowest int) {
	for i := range p.mix {
		if p.mix[i]/s.capacity.Vertex(i) > p.mix[slowest]/s.capacity.Vertex(slowest) {
			slowest = i
		}
	}
	return slowest
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
