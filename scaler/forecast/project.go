package forecast

import "math"

// surpriseReach is how far a forecast may lie above both the present rate and what the season and the last hours suggest.
// Without it, a normal rate at the time of a past day's dip would be taken for a surge that is yet to come.
const surpriseReach = 1.5

// originAt is the state before a step, given the rate measured in the step measuredIn. It also returns the pulls before clipping.
func (f *Forecaster) originAt(step, measuredIn int64, rate float64) (origin, pulls) {
	from := origin{step: step, rate: rate, offset: f.offset, usual: rate, lasting: 1}
	if from.offset == 0 {
		from.offset = offsetFor(rate)
	}
	if usual := f.usual[slot(measuredIn)]; usual.known() {
		from.usual = usual.nearest(rate)
	}
	raw := f.rawPulls(step, f.deviation(measuredIn, rate, from.offset))
	from.pulls = f.blend.clip(raw)
	if f.seasonal {
		from.lasting = math.Exp(max(-raw[pullUsual], 0))
	}
	return from, raw
}

// deviation is how far a rate lies from the usual one, in logarithms. On the first day it is the level itself.
func (f *Forecaster) deviation(step int64, rate, offset float64) float64 {
	if !f.seasonal {
		return math.Log(rate + offset)
	}
	return math.Log((rate + offset) / (f.usual[slot(step)].nearest(rate) + offset))
}

func (f *Forecaster) rawPulls(step int64, deviation float64) pulls {
	if math.IsNaN(deviation) {
		return pulls{}
	}
	hour, hours := f.medianDeviation(step, perHour, 1, deviation), f.medianDeviation(step, 6*perHour, 3, deviation)
	if !f.seasonal {
		// Within one day, nothing tells a level that will come back from one that has passed.
		return pulls{pullHour: hour - deviation}
	}
	return pulls{pullHour: hour - deviation, pullHours: hours - hour, pullUsual: -hours}
}

// medianDeviation looks at every stride-th of the steps before end.
func (f *Forecaster) medianDeviation(end, steps, stride int64, fallback float64) float64 {
	var buffer [2 * perHour]float64
	values := buffer[:0]
	for step := end - 1; step >= end-steps; step -= stride {
		if deviation := f.deviations[slot(step)]; !math.IsNaN(deviation) {
			values = append(values, deviation)
		}
	}
	if len(values) == 0 {
		return fallback
	}
	return median(values)
}

// seasonTo is the usual change from the origin to a time with the given usual rate.
func (o *origin) seasonTo(usual float64) float64 {
	if math.IsNaN(usual) {
		return 0
	}
	return math.Log((usual + o.offset) / (o.usual + o.offset))
}

func (f *Forecaster) project(from *origin, rates *[Horizon]float64) {
	x, usual := from.pulls, from.usual
	for ahead := range rates {
		if band := f.usual[slot(from.step+int64(ahead))]; band.known() {
			usual = band.high
		}
		x[pullSeason] = from.seasonTo(usual)
		rate := (from.rate+from.offset)*math.Exp(x.dot(f.blend.weightsAt(ahead+1))) - from.offset
		most := max(from.rate, surpriseReach*((usual+from.offset)*from.lasting-from.offset))
		rates[ahead] = min(max(rate, 0), most)
	}
}
