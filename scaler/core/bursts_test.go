package core_test

import (
	"testing"
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
)

func TestAWindowThatFiresForTenSecondsIsSizedByWholePeriods(t *testing.T) {
	// 600,000 records in every ten minutes are 1,000 a second: the work of two subtasks.
	advised := watchChain(3*time.Hour, []int{2, 120}, metrics.TaskManagerLoad{}, func(since time.Duration) []work {
		if since%(10*time.Minute) == 7*time.Minute {
			return []work{{1000, 60_000, 0.4}, {60_000, 0, 1}}
		}
		return []work{{1000, 0, 0.4}, {0, 0, 0}}
	})
	wantAdvice(t, advised)
	wantWithin(t, advised, 1, 3, 20)
}

func TestASaturatedVertexIsNotCutWhileItsInputMissesAWindow(t *testing.T) {
	// The wide source has time to spare, so a shrink is on offer throughout.
	advised := watchChain(2*time.Hour, []int{120, 40}, metrics.TaskManagerLoad{}, func(since time.Duration) []work {
		switch {
		case since < time.Hour || since > time.Hour+10*time.Minute:
			return []work{{1000, 1000, 0.05}, {1000, 0, 0.88}}
		case since%(4*time.Minute) < 2*time.Minute:
			return []work{{1000, 0, 0.05}, {1000, 0, 1}}
		}
		return []work{{1000, 2000, 0.05}, {1000, 0, 1}}
	})
	wantAdvice(t, advised)
	wantWithin(t, advised, 1, 40, 128)
}

func TestTimersWithNoInputAtAllChangeNothing(t *testing.T) {
	advised := watchChain(3*time.Hour, []int{4, 4}, metrics.TaskManagerLoad{}, func(time.Duration) []work {
		return []work{{0, 50, 0}, {50, 0, 0.3}}
	})
	if len(advised) > 0 {
		t.Error(advised[0].Message)
	}
}
