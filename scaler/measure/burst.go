package measure

// burstFactor is how far a rate must stand out to be a burst. One burst can straddle two intervals.
const burstFactor = 3

// Leaping reports whether the rate has leapt too recently to be told from a burst.
func (r *Reading) Leaping() bool { return r.Rate > burstFactor*r.least }

// level is Mean without a lone burst that has passed. Such a burst is backlog; bursts that repeat are load.
func (s *Source) level(seconds float64) float64 {
	rate := func(back int) float64 { return s.arrivals.back(back).rate() }
	peak, others := 0, 0.0
	for back := range s.arrivals.size {
		if rate(back) > rate(peak) {
			peak = back
		}
	}
	for back := range s.arrivals.size {
		if back == 0 || back < peak-1 || back > peak+1 {
			others = max(others, rate(back))
		}
	}
	return s.meanUpTo(seconds, burstFactor*others)
}

// pulsedRate is the mean over the last whole periods of input that comes in pulses, as from a producer that sends batches.
// It is 0 for other input. The median of a few intervals would be either a pulse or a pause.
func (s *Source) pulsedRate() float64 {
	const leastPulses = 3
	var pulses int
	var sinceLast, seconds, records float64
	for back := range s.arrivals.size - 1 {
		interval := s.arrivals.back(back)
		if interval.rate() > burstFactor*s.arrivals.back(back+1).rate() {
			if pulses++; pulses >= leastPulses && seconds >= minuteWindow {
				if period := seconds / float64(pulses-1); sinceLast > period+minSampleGap {
					return 0 // The pulses have ended.
				}
				return records / seconds
			}
		}
		if pulses == 0 {
			sinceLast += interval.seconds
		} else {
			seconds, records = seconds+interval.seconds, records+interval.records
		}
	}
	return 0
}

// least is the lowest rate of the last three intervals.
func (s *Source) least() float64 {
	least := s.Latest()
	for back := range min(s.arrivals.size, 3) {
		least = min(least, s.arrivals.back(back).rate())
	}
	return least
}

// drainsBurst reports whether the backlog gauge shows a burst being worked off. The records of a burst are all of one age,
// so their age grows as it would under a lasting overload. A gauge that has frozen shows no arrivals, and one that hides
// a backlog does not account for that age.
func (s *Source) drainsBurst(interval arrival, readRate float64) bool {
	const rounding = 0.001
	return !s.hidden && s.arrivals.size > 0 && interval.rate() < readRate && interval.rate()+rounding*readRate >= s.least()/2 &&
		s.age(s.Backlog.Value, readRate)+interval.seconds > s.delay.excess()*2/3
}
