package measure_test

import "testing"

// The user's query sees a backlog of 50,000 that Flink's gauge does not, and fails for one tick.
func TestAChangeOfGaugeIsNoFlood(t *testing.T) {
	b := newBench()
	for tick := range 12 {
		pending := 0.0
		if b.source().Queried = tick != 8; b.source().Queried {
			pending = 50_000
		}
		if reading := b.read(100, 0.5, pending); tick > 3 {
			near(t, "arrival rate", reading.MinuteRate, 100, 0)
		}
	}
}
