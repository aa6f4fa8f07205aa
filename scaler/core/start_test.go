package core_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/scaler/forecast"
)

func TestManyForecastsAreRebuiltInTurnAndTheGuardDoesNotWait(t *testing.T) {
	const jobs = 250
	// start gives each job a long history, mostly of gaps, which are quick to go through. The last job is overloaded.
	start := func(steps int) *session {
		s := newSession(t, jobs, false, "")
		rates := slices.Repeat([]float64{math.NaN()}, steps)
		rates[0] = 50
		for i := range jobs {
			s.core.Warm(s.submit(fmt.Sprint("job-", i), 1, 50).name, s.now.Add(-time.Duration(steps)*forecast.Step), forecast.Step, rates)
		}
		s.jobs[jobs-1].rate, s.jobs[jobs-1].backlog = 300, 100_000
		s.run(70 * time.Second)
		return s
	}
	guardedAt := func(s *session) time.Time {
		i := slices.IndexFunc(s.log, func(d decision.Decision) bool { return d.Reason == decision.LagGuard })
		if i < 0 {
			t.Fatal("the overloaded job was not grown")
		}
		return s.log[i].At
	}
	planned := func(s *session) int {
		return len(slices.DeleteFunc(s.core.Status(), func(job decision.JobStatus) bool { return len(job.Plan) == 0 }))
	}
	short, long := start(1), start(forecast.ReplayedSteps)
	if !guardedAt(long).Equal(guardedAt(short)) {
		t.Errorf("the guard acted at %s, and at %s with nothing to rebuild", guardedAt(long), guardedAt(short))
	}
	if planned(short) != jobs || planned(long) > 7*15+1 {
		t.Errorf("after seven ticks %d jobs have a plan, and %d with nothing to rebuild", planned(long), planned(short))
	}
	if long.run(2 * time.Minute); planned(long) != jobs {
		t.Errorf("two minutes later, %d jobs have a plan", planned(long))
	}
}
