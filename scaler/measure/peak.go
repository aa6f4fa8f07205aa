package measure

import "time"

// Peak is the highest value over a sliding window.
type Peak struct {
	// falling holds the values that no later one has reached, so the first is the highest.
	falling     []timed
	since, last time.Time
}

type timed struct {
	at    time.Time
	value float64
}

// Add records a value and forgets those older than window. A gap longer than maxGap starts the window afresh.
func (p *Peak) Add(at time.Time, value float64, window, maxGap time.Duration) {
	if gap := at.Sub(p.last); gap < 0 || gap > maxGap {
		p.falling, p.since = p.falling[:0], at
	}
	p.last = at
	for len(p.falling) > 0 && p.falling[len(p.falling)-1].value <= value {
		p.falling = p.falling[:len(p.falling)-1]
	}
	p.falling = append(p.falling, timed{at, value})
	expired := 0
	for at.Sub(p.falling[expired].at) > window {
		expired++
	}
	p.falling = append(p.falling[:0], p.falling[expired:]...)
}

// Clear forgets all values.
func (p *Peak) Clear() { *p = Peak{falling: p.falling[:0]} }

// Max is the highest value in the window.
func (p *Peak) Max() float64 {
	if len(p.falling) == 0 {
		return 0
	}
	return p.falling[0].value
}

// Covered is how long values have come without a gap.
func (p *Peak) Covered() time.Duration { return p.last.Sub(p.since) }
