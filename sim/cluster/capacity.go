package cluster

import (
	"iter"
	"math"

	"github.com/flinkscaler/flinkscaler/sim/jobmodel"
)

const (
	// Flink's default buffers held 7,700 records of 16 bytes for one subtask; larger records come with more channels.
	defaultNetworkBuffer = 4000
	// Kafka's source holds about three polls of 500 records.
	defaultPrefetched = 1500
)

// split is how a vertex's input falls on its subtasks.
type split struct {
	// share is the part that each of the most loaded subtasks gets, and heavy is how many of them there are.
	share float64
	heavy int
}

// splitUnits deals partitions or key groups to p subtasks.
func splitUnits(units, p int) split {
	s := split{share: float64(ceilDiv(units, p)) / float64(units), heavy: units % p}
	if s.heavy == 0 {
		s.heavy = p
	}
	return s
}

// splitOf is the split of vertex i. Of several inputs, the least even one counts.
func splitOf(vertices []jobmodel.Vertex, i int, parallelism []int) split {
	v, p := &vertices[i], parallelism[i]
	s := splitUnits(p, p)
	if v.IsSource() {
		s = splitUnits(v.Partitions, p)
	}
	for _, input := range v.Inputs {
		edge := s
		switch from := parallelism[input.From]; {
		case input.Ship == jobmodel.Hash:
			edge = splitUnits(v.MaxParallelism, p)
		case input.Ship != jobmodel.Forward:
		case from == p:
			edge = splitOf(vertices, input.From, parallelism)
		case from > p:
			edge = splitUnits(from, p)
		default:
			edge = split{share: 1 / float64(from*(p/from)), heavy: from}
		}
		if edge.share > s.share {
			s = edge
		}
	}
	if v.HotKeyShare > 0 {
		s = split{share: v.HotKeyShare + (1-v.HotKeyShare)*s.share, heavy: 1}
	}
	return s
}

// sizing is what a vertex can do at one parallelism. Rates are input records/s.
type sizing struct {
	subtasks float64
	// nominal keeps the most loaded subtasks fully busy; even would keep all of them so.
	nominal, even float64
	// buffer is the records that can queue in front of the vertex.
	buffer float64
	// meanNoise and heavyNoise are the relative standard deviations of the two rates.
	meanNoise, heavyNoise float64
	// slowest is how far the slowest of the most loaded subtasks falls short in a step, and drag the part of that
	// which buffers cannot absorb.
	slowest extreme
	drag    float64
	// host is the kind of TaskManager that runs the vertex, and hostCores what the vertex uses there when fully busy.
	host      int
	hostCores float64
}

// sizingOf leaves the host to sizings.
func sizingOf(job *jobmodel.Job, i int, parallelism []int, networkBuffer float64) sizing {
	v, p, s := &job.Vertices[i], float64(parallelism[i]), splitOf(job.Vertices, i, parallelism)
	each := v.Capacity * math.Pow(p, v.Scaling-1)
	z := sizing{
		subtasks: p, nominal: each / s.share, even: each * p,
		meanNoise: job.Noise / math.Sqrt(p), heavyNoise: job.Noise / math.Sqrt(float64(s.heavy)),
		slowest: extremeOf(s.heavy, job.Noise),
	}
	// A source's subtasks do not wait for one another, so it has no drag.
	if !v.IsSource() {
		z.buffer = networkBuffer / s.share
		z.drag = dragOf(s.heavy, job.Noise, networkBuffer/each)
	}
	return z
}

// sizings is what each vertex can do at a size, and where it runs.
func sizings(job *jobmodel.Job, g *Graph, parallelism []int, networkBuffer float64) iter.Seq2[int, sizing] {
	return func(yield func(int, sizing) bool) {
		widths, apart := g.widths(parallelism), g.SlotsFor(parallelism) > g.TaskManager.Slots
		for i, p := range parallelism {
			z, slots := sizingOf(job, i, parallelism, networkBuffer), widths[g.Vertices[i].Group]
			z.hostCores = job.Vertices[i].CPU * float64(ceilDiv(p*min(slots, g.TaskManager.Slots), slots))
			if apart {
				z.host = g.Vertices[i].Group
			}
			if !yield(i, z) {
				return
			}
		}
	}
}

func (z *sizing) sustained(limit float64) float64 {
	rate := z.nominal * (1 - z.drag*z.slowest.mean)
	if limit > 0 {
		return min(rate, limit)
	}
	return rate
}

// InputRates turns the rates of the sources into the input rate of every vertex, in place.
func InputRates(job *jobmodel.Job, rates []float64) {
	for i := range job.Vertices {
		if v := &job.Vertices[i]; !v.IsSource() {
			rates[i] = 0
			for _, input := range v.Inputs {
				rates[i] += rates[input.From] * job.Vertices[input.From].Selectivity * input.Share
			}
		}
	}
}

// Capacity is the truth about what a size can do. Only controllers that are meant to know it may use it.
type Capacity struct {
	vertices []vertexCapacity
	hosts    int
}

type vertexCapacity struct {
	// rate is the input that the vertex can sustain; hostShare is the part of a TaskManager's CPU that 1 record/s takes.
	rate, hostShare float64
	host            int
}

// CapacityOf works out the capacity of a size.
func CapacityOf(job *jobmodel.Job, g *Graph, options Options, parallelism []int) Capacity {
	c := Capacity{hosts: g.Groups, vertices: make([]vertexCapacity, 0, len(parallelism))}
	for _, z := range sizings(job, g, parallelism, options.NetworkBuffer.Or(defaultNetworkBuffer)) {
		c.add(job, &z)
	}
	return c
}

// VertexCapacityOf is CapacityOf(...).Vertex(i), without the work for the other vertices.
func VertexCapacityOf(job *jobmodel.Job, options Options, parallelism []int, i int) float64 {
	z := sizingOf(job, i, parallelism, options.NetworkBuffer.Or(defaultNetworkBuffer))
	return z.sustained(job.Vertices[i].Limit)
}

// add appends the job's next vertex.
func (c *Capacity) add(job *jobmodel.Job, z *sizing) {
	limit := job.Vertices[len(c.vertices)].Limit
	c.vertices = append(c.vertices, vertexCapacity{z.sustained(limit), z.hostCores / z.even / job.TaskManager.CPU, z.host})
}

// Vertex is the input records/s that a vertex can sustain, given enough CPU.
func (c Capacity) Vertex(i int) float64 { return c.vertices[i].rate }

// Load is the share of the capacity that the vertices' input rates take. Above 1 the job falls behind.
func (c Capacity) Load(rates []float64) float64 {
	var load float64
	for host := range c.hosts {
		var cpu float64
		for i, v := range c.vertices {
			if v.host == host {
				cpu += rates[i] * v.hostShare
				load = max(load, rates[i]/v.rate)
			}
		}
		load = max(load, cpu)
	}
	return load
}

// Capacity is that of the size that the job last started at.
func (c *Cluster) Capacity() Capacity { return c.flow.capacity }
