package oracle

import (
	"slices"

	"github.com/flinkscaler/flinkscaler/sim/jobmodel"
)

// group finds the best parallelisms of one slot sharing group as it gets wider. Other groups' vertices stay at 1.
type group struct {
	problem      *problem
	index, width int
	mix          []float64
	// chain numbers the vertices that forward edges tie to one parallelism.
	chain []int
	// fastest has each chain at the parallelism, up to width, at which it does most; rates is how much that is.
	fastest []int
	rates   []float64
	// chosen is the best assignment so far, and best its throughput.
	chosen []int
	best   float64
}

func newGroup(p *problem, index int) group {
	vertices := p.graph.Vertices
	g := group{
		problem: p, index: index, mix: make([]float64, len(vertices)), chain: make([]int, len(vertices)),
		fastest: slices.Repeat([]int{1}, len(vertices)), rates: make([]float64, len(vertices)),
	}
	for i, v := range vertices {
		g.chain[i] = i
		if v.Group != index {
			continue
		}
		g.mix[i] = p.mix[i]
		for _, input := range v.Inputs {
			if input.Ship == jobmodel.Forward && vertices[input.From].Group == index {
				g.tie(g.chain[i], g.chain[input.From])
			}
		}
	}
	g.widen()
	return g
}

func (g *group) tie(chain, to int) {
	for i := range g.chain {
		if g.chain[i] == chain {
			g.chain[i] = to
		}
	}
}

func (g *group) widen() {
	g.width++
	vertices := g.problem.graph.Vertices
	full := slices.Repeat([]int{1}, len(vertices))
	for i, v := range vertices {
		if v.Group == g.index {
			full[i] = min(g.width, v.MaxParallelism)
		}
	}
	filled := g.problem.sizeOf(0, full)
	loads := make([]float64, len(vertices))
	for i, chain := range g.chain {
		loads[chain] = max(loads[chain], g.mix[i]/filled.capacity.Vertex(i))
	}
	for i, chain := range g.chain {
		if rate := 1 / loads[chain]; rate >= g.rates[i] {
			g.fastest[i], g.rates[i] = full[i], rate
		}
	}
	if throughput := 1 / g.problem.sizeOf(0, g.fastest).capacity.Load(g.mix); throughput > g.best {
		g.chosen, g.best = slices.Clone(g.fastest), throughput
	}
	if throughput := 1 / filled.capacity.Load(g.mix); throughput >= g.best*(1-fillTolerance) {
		g.chosen, g.best = full, max(g.best, throughput)
	}
}
