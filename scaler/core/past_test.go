package core_test

import (
	"testing"
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/scaler/core"
)

func TestThePastTellsNoLagFromUnknownLag(t *testing.T) {
	s := newSession(t, 2, false, "")
	job := s.submit("orders", 1, 70)
	s.run(20 * time.Minute)
	for range 20 * time.Minute / tick {
		s.now = s.now.Add(tick)
		job.work()
		snapshot := s.snapshot()
		snapshot.Jobs[0].Vertices[0].Source = metrics.Source{}
		s.core.Tick(s.policy, snapshot, core.Restraint{})
	}
	past := s.core.Status()[0].Past
	if early, late := past[1], past[len(past)-1]; early.LagUnknown || !late.LagUnknown || late.LagSeconds != 0 {
		t.Errorf("want the lag known at first and unknown at last, got %+v and %+v", early, late)
	}
}
