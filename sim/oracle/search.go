package oracle

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/flinkscaler/flinkscaler/sim"
	"github.com/flinkscaler/flinkscaler/sim/cluster"
	"github.com/flinkscaler/flinkscaler/sim/jobmodel"
)

const (
	// The search steps a minute at a time, or less where that keeps it under maxStages stages.
	maxStages = 16000
	maxStride = 60.0
	// maxPaths bounds the paths that are kept for each size.
	maxPaths = 8
)

// search is a dynamic programme over time and sizes. For each size it keeps the paths that no other beats
// in both cost and records read. Costs are in TaskManager-seconds.
type search struct {
	*problem
	caution caution
	stride  float64
	stages  int
	// arrived is the records over all sources by the start of each stage, and due those that are late if still unread.
	arrived, due []float64
	// throughput is each size's, in the present stage.
	throughput []float64

	rescalePrice, latePrice float64
	// A restart stops the job for down seconds, and takes it back by replay seconds. The next may come hold stages later.
	down, replay float64
	hold         int
	// A growth pays for its TaskManagers lead seconds early, and a shrink for the old ones tail seconds more.
	lead, tail float64
	// twice is set for a size from which a growth restarts the job twice.
	twice []bool

	// paths holds each size's front. landing holds, by stage modulo its length, paths whose restart is not yet behind them.
	paths   []front
	landing [][]front
	origins front
	// lateMinutes is what the plan that was found expects.
	lateMinutes float64
}

func newSearch(p *problem, caution caution) *search {
	job := p.config.Job
	s := &search{problem: p, caution: caution, down: job.RestartTime.Seconds(), replay: job.Checkpoint.Duration.Seconds(), lead: p.lead().Seconds()}
	s.stride = min(10*math.Ceil(p.seconds/maxStages/10), maxStride)
	s.stages = int(math.Ceil(p.seconds / s.stride))
	if job.Deployment == jobmodel.Native {
		s.tail = cluster.ReleaseDelay.Seconds()
	}
	s.hold = int(math.Ceil((max(s.down, p.graph.Cooldown().Seconds(), s.tail-s.lead, 1) + max(s.lead, s.replay)) / s.stride))

	needed := sim.NeededSlotSeconds(&p.config, p.seconds) / p.seconds / float64(job.TaskManager.Slots)
	needed = max(needed, 1e-6)
	s.rescalePrice, s.latePrice = sim.RescalePrice*60*needed, sim.LateMinutePrice*needed

	s.arrived, s.due = make([]float64, s.stages+1), make([]float64, s.stages+1)
	for _, series := range p.config.Arrivals {
		if series == nil {
			continue
		}
		now, then := series.Cursor(), series.Cursor()
		backlog := now.Rate(0) * p.config.Backlog.Seconds()
		for stage := range s.arrived {
			at := float64(stage) * s.stride
			s.arrived[stage] += backlog + now.Records(at)
			s.due[stage] += backlog + then.Records(at-p.config.MaxLag.Seconds()*caution.lag)
		}
	}
	for i := range p.sizes {
		s.throughput = append(s.throughput, p.sizes[i].throughput*caution.capacity)
		s.twice = append(s.twice, p.restartsTwice(i))
		s.paths = append(s.paths, front{{history: &history{move: move{size: i}}}})
	}
	for range s.hold + 1 {
		s.landing = append(s.landing, make([]front, len(p.sizes)))
	}
	return s
}

// restartsTwice reports whether Flink restarts on the slots at hand, before a growth's TaskManagers arrive.
func (p *problem) restartsTwice(from int) bool {
	g := p.graph
	switch {
	case g.Deployment != jobmodel.Native || from == len(p.sizes)-1:
		return false
	case g.RescalesOnCheckpoint() && g.TaskManager.StartTime <= cluster.WaitWhileRunning, g.TaskManager.StartTime <= cluster.WaitWhileDown:
		return false
	}
	atHand := g.Fit(p.sizes[from+1].parallelism, p.sizes[from].taskManagers*g.TaskManager.Slots)
	return !g.Flink.AtLeast(1, 19) || !slices.Equal(atHand, p.sizes[from].parallelism)
}

func (s *search) run(ctx context.Context, progress sim.Progress) ([]move, error) {
	demand := sim.NewDemand(&s.config)
	for stage := range s.stages {
		if stage%1024 == 0 {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			progress(float64(stage) / float64(s.stages))
		}
		if s.mixVaries {
			s.followMix(demand, stage)
		}
		if float64(stage)*s.stride >= max(s.lead, s.replay, s.graph.Cooldown().Seconds()) && stage+s.hold <= s.stages {
			s.branch(stage)
		}
		landed := s.landing[(stage+1)%len(s.landing)]
		for size, paths := range s.paths {
			next := landed[size]
			for _, p := range paths {
				s.advance(&p, size, stage, 0)
				next = next.with(p)
			}
			s.paths[size], landed[size] = next, paths[:0]
		}
	}
	best := s.paths[0][0]
	for _, paths := range s.paths {
		if paths[0].cost < best.cost {
			best = paths[0]
		}
	}
	s.lateMinutes = best.late / 60
	return best.history.plan(), nil
}

func (s *search) followMix(demand *sim.Demand, stage int) {
	rates, total := demand.Mean(float64(stage)*s.stride, float64(stage+1)*s.stride)
	for i := 0; total > 0 && i < len(s.sizes); i++ {
		s.throughput[i] = total / s.sizes[i].capacity.Load(rates) * s.caution.capacity
	}
}

// branch lets paths restart into other sizes. What a move costs is a part for the size left plus a part for
// the size reached, so one sweep up and one down cover every pair.
func (s *search) branch(stage int) {
	s.origins = s.origins[:0]
	for size := range s.sizes {
		count := float64(s.sizes[size].taskManagers)
		s.restart(size, stage, count*s.lead)
		for _, p := range s.paths[size] {
			p.cost -= count * s.lead
			if s.twice[size] {
				p.cost += s.rescalePrice
				p.read -= min(s.down+s.replay, s.lead) * s.rate(stage)
			}
			s.origins = s.origins.with(p)
		}
	}
	s.origins = s.origins[:0]
	for size := len(s.sizes) - 1; size >= 0; size-- {
		count := float64(s.sizes[size].taskManagers)
		s.restart(size, stage, -count*s.tail)
		for _, p := range s.paths[size] {
			p.cost += count * s.tail
			s.origins = s.origins.with(p)
		}
	}
}

func (s *search) rate(stage int) float64 { return (s.arrived[stage] - s.arrived[stage-1]) / s.stride }

// restart takes the origins into a size.
func (s *search) restart(size, stage int, cost float64) {
	landing := &s.landing[(stage+s.hold)%len(s.landing)][size]
	for _, p := range s.origins {
		p.cost += cost + s.rescalePrice
		p.read -= s.replay * s.rate(stage)
		if s.paths[size].beats(p) {
			continue
		}
		for i := range s.hold {
			s.advance(&p, size, stage+i, min(max(s.down-float64(i)*s.stride, 0), s.stride))
		}
		if !landing.beats(p) {
			p.history = &history{move{time.Duration(float64(stage)*s.stride) * time.Second, size}, p.history}
			*landing = landing.with(p)
		}
	}
}

// advance takes a path through a stage, for whose first seconds the job is down.
func (s *search) advance(p *path, size, stage int, down float64) {
	before := p.read
	p.cost += float64(s.sizes[size].taskManagers) * s.stride
	if p.read += s.throughput[size] * (s.stride - down); p.read > s.arrived[stage+1] {
		p.read = s.arrived[stage+1]
	}
	from, to := s.due[stage], s.due[stage+1]
	if before >= to {
		return
	}
	resumed := from + (to-from)*down/s.stride
	late := down*positiveShare(from-before, resumed-before) + (s.stride-down)*positiveShare(resumed-before, to-p.read)
	p.late, p.cost = p.late+late, p.cost+late*s.latePrice
}

// positiveShare is the share of a straight line from a to b that lies above zero by more than rounding.
func positiveShare(a, b float64) float64 {
	low, high := min(a, b)-0.01, max(a, b)-0.01
	switch {
	case low > 0:
		return 1
	case high <= 0:
		return 0
	}
	return high / (high - low)
}
