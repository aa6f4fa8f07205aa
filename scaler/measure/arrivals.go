package measure

import (
	"math"
	"time"
)

// arrival is the records that reached a source's topics in one interval.
type arrival struct {
	end              time.Time
	seconds, records float64
}

func (a arrival) rate() float64 { return a.records / a.seconds }

// Mean is the arrival rate over the last seconds that were measured.
func (s *Source) Mean(seconds float64) float64 { return s.meanUpTo(seconds, math.Inf(1)) }

// meanUpTo leaves out the intervals above a rate.
func (s *Source) meanUpTo(seconds, most float64) float64 {
	var covered, records float64
	for back := 0; back < s.arrivals.size && covered < seconds-minSampleGap; back++ {
		if interval := s.arrivals.back(back); interval.rate() <= most {
			covered, records = covered+interval.seconds, records+interval.records
		}
	}
	if covered == 0 {
		return 0
	}
	return records / covered
}

// Now is the present arrival rate: the median of three intervals, so that a single burst is no change of rate.
func (s *Source) Now() float64 {
	if s.pulsed > 0 {
		return s.pulsed
	}
	if s.arrivals.size < 3 {
		return min(s.Mean(minuteWindow), s.Latest())
	}
	a, b, c := s.arrivals.back(0).rate(), s.arrivals.back(1).rate(), s.arrivals.back(2).rate()
	return max(min(a, b), min(max(a, b), c))
}

// Latest is the rate of the newest interval alone.
func (s *Source) Latest() float64 { return s.Mean(minSampleGap + 1) }

// Climb is the rise of the rate per second that each of the last three intervals has kept up. A step has none.
func (s *Source) Climb() float64 {
	if s.arrivals.size < 4 {
		return 0
	}
	var climb float64
	for back := range 3 {
		later, earlier := s.arrivals.back(back), s.arrivals.back(back+1)
		slope := (later.rate() - earlier.rate()) / max(later.end.Sub(earlier.end).Seconds(), later.seconds)
		if back == 0 || slope < climb {
			climb = slope
		}
	}
	return max(climb, 0)
}

// age is how long ago the oldest of the backlog's records arrived, in seconds.
// Beyond the intervals kept, records are taken to have arrived at their mean rate or, if none came, as fast as they are read.
func (s *Source) age(backlog, readRate float64) float64 {
	if backlog <= 0 {
		return 0
	}
	if s.hidden {
		return s.delay.excess()
	}
	var age, counted float64
	for back := range s.arrivals.size {
		interval := s.arrivals.back(back)
		seconds := interval.seconds
		if back+1 < s.arrivals.size {
			// A restart leaves a gap, in which records went on arriving.
			seconds = max(seconds, interval.end.Sub(s.arrivals.back(back+1).end).Seconds())
		}
		records := interval.rate() * seconds
		if counted+records >= backlog {
			return age + (backlog-counted)/interval.rate()
		}
		age, counted = age+seconds, counted+records
	}
	rate := readRate
	if counted > 0 {
		rate = max(readRate/100, counted/age)
	}
	if rate <= 0 {
		return age
	}
	return age + (backlog-counted)/rate
}
