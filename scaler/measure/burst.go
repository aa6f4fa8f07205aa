package measure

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
func (s *Source) drainsBurst(next mark, readRate float64) bool {
	interval := arrival{seconds: next.seconds - s.mark.seconds, records: max(next.records-s.mark.records, 0)}
	if s.hidden || next.basis <= 0 || next.basis != s.mark.basis || interval.seconds <= 0 || s.arrivals.size == 0 {
		return false
	}
	const rounding = 0.001
	return interval.rate() < readRate && interval.rate()+rounding*readRate >= s.least()/2 &&
		s.age(s.Backlog.Value, readRate) > s.delay.excess()/2
}
