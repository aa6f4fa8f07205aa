package forecast

import (
	"math"
	"slices"
)

// Paths is the number of past forecasts whose errors are kept: one for each hour of two days.
const Paths = 48

// Misses holds, for each step ahead and each past forecast, what came divided by what was forecast.
// Both have the forecast's Offset added, so that errors at night, near zero, do not count as huge.
type Misses [Horizon][Paths]float32

// scorer writes down a forecast every hour and compares it with what comes.
// A new forecast's errors replace, step by step, those of the one two days older.
type scorer struct {
	misses Misses
	// scored is how many steps of each path hold measured errors. The rest is a guess.
	scored [Paths]int
	open   [Horizon / perHour]openForecast
}

type openForecast struct {
	from   int64
	offset float64
	rates  [Horizon]float64
}

func (s *scorer) slotFor(step int64) *openForecast {
	return &s.open[step/perHour%int64(len(s.open))]
}

func (s *scorer) score(step int64, rate float64) {
	for i := range s.open {
		forecast := &s.open[i]
		ahead := int(step - forecast.from)
		if forecast.offset == 0 || ahead < 0 || ahead >= Horizon {
			continue
		}
		path := forecast.from / perHour % Paths
		s.misses[ahead][path] = float32((rate + forecast.offset) / (forecast.rates[ahead] + forecast.offset))
		s.scored[path] = max(s.scored[path], ahead+1)
	}
}

// guess fills what has not been measured with a fan that widens like a random walk of the given change per half hour.
func (s *scorer) guess(halfHourChange float64) {
	var spreads [Horizon]float64
	for ahead := range spreads {
		spreads[ahead] = min(halfHourChange*math.Sqrt(float64(ahead+1)/6), 0.4)
	}
	for path, scored := range s.scored {
		// Neighbouring paths are replaced one after another, so they get quantiles that lie far apart.
		quantile := math.Sqrt2 * math.Erfinv(2*(float64(path*19%Paths)+0.5)/Paths-1)
		for ahead := scored; ahead < Horizon; ahead++ {
			s.misses[ahead][path] = float32(math.Exp(quantile * spreads[ahead]))
		}
	}
}

// halfHourChange is the spread of the rate's changes over half an hour, in the last hours. A single step does not move it.
func (h *History) halfHourChange(end int64, offset float64) float64 {
	const steps = 4 * perHour
	changes := make([]float64, 0, steps)
	for step := end - steps; step < end; step++ {
		if change := math.Abs(math.Log((h.at(step) + offset) / (h.at(step-6) + offset))); change >= 0 {
			changes = append(changes, change)
		}
	}
	if len(changes) < perHour+2 {
		return 0
	}
	const medianToDeviation = 1.48
	return medianToDeviation * median(changes)
}

// median reorders values.
func median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}
