package core_test

import (
	"testing"
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/scaler/decision"
)

// Flink can deploy again before the old slots are free, and so come back at the size that it had.
func TestARescaleThatComesBackSmallerIsRetriedEverMoreSeldom(t *testing.T) {
	s := newSession(t, 1, false, "")
	job := s.submit("orders", 1, 120)
	var tries []time.Time
	for range 4 * time.Hour / tick {
		s.now = s.now.Add(tick)
		job.work()
		for _, action := range s.glimpse(func(*metrics.Snapshot) {}) {
			if s.carryOut(action); action.Kind == decision.SetBounds && job.bound > 1 {
				job.restartAt(s.now, 1)
				tries = append(tries, s.now)
			}
		}
		s.note(s.core.Status()[0].Latest)
	}
	if last := len(tries) - 1; last < 1 || last > 9 || tries[last].Sub(tries[last-1]) < time.Hour {
		t.Errorf("tried at %v", tries)
	}
	s.wantSaid("orders", decision.BackingOff, "did not reach its size")
	for _, d := range s.log {
		if d.Reason == decision.Rescaled {
			t.Error("a rescale was taken for done")
		}
	}
	s.run(70 * time.Minute)
	s.wantSizes(2)
}
