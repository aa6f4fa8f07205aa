package core_test

import (
	"testing"
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/scaler/core"
	"github.com/flinkscaler/flinkscaler/scaler/decision"
)

// Four of eight subtasks worked flat out for ten minutes, and then finished. The others read 100 records a second in all.
func TestFinishedSubtasksAreNoLoad(t *testing.T) {
	for name, lingering := range map[string]bool{"their last values linger": true, "their values vanish": false} {
		t.Run(name, func(t *testing.T) {
			s := newSession(t, 4, false, "")
			job := s.submit("orders", 8, 100)
			var latest decision.Decision
			for elapsed := tick; elapsed <= 30*time.Minute; elapsed += tick {
				s.now = s.now.Add(tick)
				running, finished := 4*elapsed.Seconds(), 4*min(elapsed, 10*time.Minute).Seconds()
				job.counters = metrics.Counters{
					Subtasks: 8, RecordsIn: 25*running + 100*finished, BusyMs: metrics.Some(250*running + 1000*finished), IdleMs: 750 * running,
					BusiestMs: metrics.Some(250 * finished), BusyNowMax: metrics.Some(1.0), BusyNowMean: metrics.Some(0.625),
				}
				snapshot := s.snapshot()
				if source := &snapshot.Jobs[0].Vertices[0]; elapsed > 10*time.Minute {
					if source.Finished = 4; !lingering {
						source.Counters.Value = metrics.Counters{Subtasks: 4, RecordsIn: 25 * running, BusyMs: metrics.Some(250 * running), IdleMs: 750 * running}
						source.Source.PendingSubtasks = 4
					}
				}
				latest = s.core.Tick(s.policy, snapshot, core.Restraint{Reason: decision.DryRun}).Decisions[0]
			}
			status := s.core.Status()[0]
			if status.ArrivalRate == nil {
				t.Fatal(latest.Message)
			}
			if rate, busiest := *status.ArrivalRate, *status.Vertices[0].Busiest; rate != 100 || busiest != 0.25 {
				t.Errorf("%.0f records/s, and the busiest subtask is %.2f busy", rate, busiest)
			}
			if p := latest.To.Slots; p < 2 || p > 4 {
				t.Errorf("the advice is: %s", latest.Message)
			}
		})
	}
}
