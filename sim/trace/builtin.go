package trace

import (
	"math"
	"math/rand/v2"
	"time"
)

// Builtin is a made-up week of a web shop: quiet nights, a lunchtime and an evening peak, a calmer
// weekend, days that differ a little, and a promotion on Thursday that nobody announced.
func Builtin() *Trace {
	const day = 24 * time.Hour
	random := rand.New(rand.NewPCG(1, 1))
	drift := 0.0
	return FromFunc(DefaultStart, 7*day, 5*time.Minute, func(at time.Duration) float64 {
		hour, days := (at % day).Hours(), at.Hours()/24
		shape := 0.14 + 0.42*bump(hour, 14.5, 5.2) + 0.26*bump(hour, 11.5, 2.2) + 0.62*bump(hour, 19.8, 2.1)
		weekend := 1 - 0.3*bump(days, 6.1, 0.9)
		promotion := 0.55 * bump(at.Hours(), 3*24+15, 0.5)
		drift = 0.97*drift + 0.008*random.NormFloat64()
		return math.Round(100_000 * (shape*weekend + promotion) * (1 + drift + 0.012*random.NormFloat64()))
	})
}

func bump(x, centre, width float64) float64 {
	distance := (x - centre) / width
	return math.Exp(-distance * distance)
}
