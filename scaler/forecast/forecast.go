// Package forecast predicts a job's arrival rate for the next twelve hours, and keeps score of its own errors.
package forecast

import (
	"math"
	"slices"
	"time"
)

// Horizon is the number of steps forecast.
const Horizon = 12 * perHour

const (
	// ReplayedSteps is how much history is gone through again to rebuild what is derived from it.
	ReplayedSteps = 10 * perDay
	// window is the steps, past and future, for which derived values are kept: a power of two above Horizon.
	window = 256
)

// Forecast is the arrival rate expected for each step, starting with the one that is under way.
type Forecast struct {
	From   time.Time
	Rates  [Horizon]float64
	Offset float64
	Misses *Misses
	// Typical is the mean rate of the last days.
	Typical float64
}

// High is the rate at a step that nine in ten past errors would have stayed below.
func (f *Forecast) High(ahead int) float64 {
	misses := f.Misses[ahead]
	slices.Sort(misses[:])
	return max((f.Rates[ahead]+f.Offset)*float64(misses[Paths*9/10])-f.Offset, f.Rates[ahead])
}

// Forecaster learns from a History, which it also writes.
type Forecaster struct {
	history *History
	zones   []*time.Location
	derived
}

// derived is a function of the history alone, so a restart of the process changes nothing.
type derived struct {
	usual      [window]band
	deviations [window]float64
	origins    [window]origin
	blend      blend
	scorer     scorer
	offset     float64
	// learned is the first step that has not been taken in, and refreshed where the last refresh ended.
	learned, refreshed int64
	// seasonal is set once there is a day to compare with.
	seasonal bool
}

// origin is the state from which a forecast starts.
type origin struct {
	step         int64
	rate, offset float64
	// usual is the usual rate at the time, or rate if there is none.
	usual float64
	pulls pulls
	// lasting is the factor by which the last hours ran above the usual rate.
	lasting float64
}

// New goes on from a history, which is left for CatchUp or Predict to go through. zones lists the clocks that the load may follow.
func New(history *History, zones []*time.Location) *Forecaster {
	f := &Forecaster{history: history, zones: zones}
	f.rebuild()
	return f
}

// Follows reports whether the forecaster was made for these zones.
func (f *Forecaster) Follows(zones []*time.Location) bool {
	return slices.EqualFunc(f.zones, zones, func(a, b *time.Location) bool { return a.String() == b.String() })
}

// Observe records that records arrived at a rate for some seconds up to now. It reports whether a step ended.
func (f *Forecaster) Observe(now time.Time, rate, seconds float64) (stepEnded bool) {
	h, step := f.history, stepOf(now)
	switch {
	case step-h.Open > keptSteps || step < h.first():
		*h = History{Open: step}
		f.rebuild()
	case step < h.Open-1:
		// The clock was set back.
		*h = History{Open: step, Levels: h.Levels[:step-h.first()]}
		f.rebuild()
	}
	for h.Open < step {
		stepEnded = true
		h.close()
		if h.eraseOutage() {
			f.rebuild()
		} else if f.learned == h.Open-1 {
			f.CatchUp(1)
		}
	}
	h.Records, h.Seconds = h.Records+rate*seconds, h.Seconds+seconds
	return stepEnded
}

// Warm fills the history's gaps, and the time before it, with rates that are a step apart from start on. NaN is a gap.
func (f *Forecaster) Warm(start time.Time, step time.Duration, rates []float64) {
	h := f.history
	if h.Open == 0 {
		h.Open = stepOf(start.Add(time.Duration(len(rates)) * step))
	}
	sums, counts := make([]float64, keptSteps), make([]float64, keptSteps)
	first := h.Open - keptSteps
	for i, rate := range rates {
		at := start.Add(time.Duration(i) * step)
		for covered := max(stepOf(at), first); rate >= 0 && covered <= min(stepOf(at.Add(step-time.Second)), h.Open-1); covered++ {
			sums[covered-first] += rate
			counts[covered-first]++
		}
	}
	levels := make([]uint16, 0, keptSteps)
	for i := range sums {
		level := encode(h.at(first + int64(i)))
		if level == 0 {
			level = encode(sums[i] / counts[i])
		}
		if level != 0 || len(levels) > 0 {
			levels = append(levels, level)
		}
	}
	h.Levels = levels
	f.rebuild()
}

// CatchUp takes in at most so many of the steps that wait since a start or a change to the past. It returns how many it took.
func (f *Forecaster) CatchUp(steps int) (taken int) {
	for ; taken < steps && !f.Ready(); taken++ {
		f.learn(f.learned)
		f.learned++
	}
	return taken
}

// Ready reports whether no step waits, so that Predict is cheap.
func (f *Forecaster) Ready() bool { return f.learned >= f.history.Open }

// Predict forecasts from the present rate, and always from the whole history.
func (f *Forecaster) Predict(rate float64, into *Forecast) {
	h := f.history
	f.CatchUp(math.MaxInt)
	// Early in a step, the present rate was measured mostly in the one before.
	measuredIn := h.Open
	if h.Seconds < float64(stepSeconds)/2 {
		measuredIn--
	}
	from, _ := f.originAt(h.Open, measuredIn, rate)
	into.From, into.Offset, into.Misses, into.Typical = timeOf(h.Open), from.offset, &f.scorer.misses, 0
	if f.offset != 0 {
		into.Typical = h.mean(f.refreshed, 7*perDay)
	}
	if !f.seasonal {
		// The hours seen so far may all be night.
		into.Typical = max(into.Typical, rate)
	}
	f.project(&from, &into.Rates)
}

func (f *Forecaster) rebuild() {
	h := f.history
	start := max(h.first(), h.Open-ReplayedSteps)
	f.derived = derived{blend: newBlend(), learned: start}
	for i := range f.deviations {
		f.deviations[i] = math.NaN()
	}
	for step := start - 1; step < start+Horizon; step++ {
		f.usual[slot(step)] = h.usual(step, f.zones)
	}
	f.scorer.guess(0)
}

func slot(step int64) int64 { return step & (window - 1) }

// learn takes in a step that has ended.
func (f *Forecaster) learn(step int64) {
	rate, next := f.history.at(step), step+1
	f.usual[slot(step+Horizon)] = f.history.usual(step+Horizon, f.zones)
	f.deviations[slot(step)], f.origins[slot(next)] = math.NaN(), origin{}
	if math.IsNaN(rate) {
		return
	}
	if !f.seasonal && f.usual[slot(step)].known() {
		// Deviations are from the usual rate from here on, which changes what the weights mean.
		f.seasonal, f.blend = true, newBlend()
		for i := range f.deviations {
			f.deviations[i], f.origins[i] = math.NaN(), origin{}
		}
	}
	if next%perHour == 0 || f.offset == 0 {
		f.refresh(next)
	}
	f.scorer.score(step, rate)
	for i, distance := range distances {
		if from := &f.origins[slot(next-int64(distance))]; from.offset > 0 {
			x := from.pulls
			x[pullSeason] = from.seasonTo(f.usual[slot(step)].nearest(rate))
			f.blend.fits[i].learn(x, math.Log((rate+from.offset)/(from.rate+from.offset)))
		}
	}
	f.deviations[slot(step)] = f.deviation(step, rate, f.offset)
	from, raw := f.originAt(next, step, rate)
	f.blend.noteOrdinary(raw)
	f.origins[slot(next)] = from
	if next%perHour == 0 {
		open := f.scorer.slotFor(next)
		open.from, open.offset = next, from.offset
		f.project(&from, &open.rates)
	}
}

// refresh redoes what changes slowly.
func (f *Forecaster) refresh(end int64) {
	f.offset, f.refreshed = offsetFor(f.history.mean(end, perDay)), end
	for i := range f.blend.fits {
		f.blend.fits[i].solve(distances[i])
	}
	if slices.Min(f.scorer.scored[:]) < Horizon {
		f.scorer.guess(f.history.halfHourChange(end, f.offset))
	}
}

// offsetFor is added to rates before they are compared, so that a change from 1 to 5 in a job that averages 1,000 is small.
func offsetFor(meanRate float64) float64 { return max(meanRate/4, 0.01) }
