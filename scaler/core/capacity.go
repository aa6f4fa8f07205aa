package core

import (
	"math"
	"time"

	"github.com/flinkscaler/flinkscaler/scaler/decision"
)

// shortfallShows is how long a job must run flat out before what it reads outranks what its busy times promise.
// That is longer than a window's burst or a checkpoint holds it up.
const shortfallShows = 4 * time.Minute

// assessCapacity works out the job's capacity at its present size.
func (j *job) assessCapacity(t *tick) {
	j.mixSources()
	j.curves = j.memory.Model.Curves(j.curves, j.live, j.nodes, j.mix, t.now)
	j.findBottleneck()
	j.learnYield(t)
	if factor := j.memory.Model.Yield.Factor(t.now); factor < 1 {
		for i := range j.curves {
			j.curves[i].Speed *= factor
		}
		j.findBottleneck()
	}
	j.boundByCPU(t)
}

func (j *job) findBottleneck() {
	j.capacity, j.bottleneck = j.capacityAt(j.memory.Size)
}

// capacityAt is what the vertices can do at a size, and the slowest of them. It is +Inf if none is understood.
func (j *job) capacityAt(size decision.Size) (capacity float64, slowest int) {
	capacity = math.Inf(1)
	for i := range min(len(j.curves), len(size.Vertices)) {
		if curve := &j.curves[i]; curve.Speed > 0 {
			if own := curve.Capacity(size.Vertices[i].Parallelism); own < capacity {
				capacity, slowest = own, i
			}
		}
	}
	return capacity, slowest
}

// learnYield holds the predicted capacity against what the job reads.
func (j *job) learnYield(t *tick) {
	learned := &j.memory.Model
	if math.IsInf(j.capacity, 1) || j.reading().Seconds < 50 {
		j.flatOutShare.Clear()
		return
	}
	share := j.reading().MinuteReadRate / j.capacity
	if !j.flatOut() {
		if j.flatOutShare.Clear(); share > learned.Yield.Factor(t.now) {
			learned.LearnYield(share, learned.Yield.At)
		}
		return
	}
	if j.flatOutShare.Add(t.now, share, shortfallShows, longestPause); j.flatOutShare.Covered() >= shortfallShows {
		learned.LearnYield(j.flatOutShare.Max(), t.now)
	}
}

// flatOut reports whether the job has a backlog, and reads it as fast as it can.
func (j *job) flatOut() bool {
	reading := j.reading()
	return j.behind() && reading.MinuteReadRate > 0 && (reading.Saturated() || reading.HeldUp())
}

func (j *job) behind() bool { return j.reading().LagSeconds > max(15, j.rules.MaxLag.Seconds()/4) }

// mixSources gives each source the larger of its present and its long-run share, so that none is sized for a lull.
func (j *job) mixSources() {
	demand := func(i int) float64 {
		source := &j.meter.Sources[i]
		return source.Now() + source.Backlog.Value/j.rules.CatchUp.Seconds()
	}
	learned := j.memory.Model.Vertices
	var present, longRun float64
	for i := range j.nodes {
		if j.mix[i] = 0; j.isLiveSource(i) {
			j.mix[i] = demand(i)
			present, longRun = present+j.mix[i], longRun+learned[i].Flow.Rate()
		}
	}
	for i := range j.nodes {
		if j.isLiveSource(i) {
			j.mix[i] = max(share(j.mix[i], present), share(learned[i].Flow.Rate(), longRun))
		}
	}
}

func share(part, whole float64) float64 {
	if whole <= 0 {
		return 0
	}
	return part / whole
}
