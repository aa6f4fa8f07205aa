package scenarios

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/flinkscaler/flinkscaler/sim/jobmodel"
	"github.com/flinkscaler/flinkscaler/sim/trace"
)

const burstLasts = 10 * time.Second

func TestInputThatComesInBurstsIsSizedByWholePeriods(t *testing.T) {
	// 600,000 records in every 10 minutes are 1,000 a second: the work of 10 subtasks, and of 600 during the burst.
	var bursts []trace.Point
	for at := time.Duration(0); at < 4*hour; at += 10 * minute {
		bursts = append(bursts, from(at, 0), from(at+3*minute, 60_000), from(at+3*minute+burstLasts, 0))
	}
	load := levels(append(bursts, until(4*hour))...)
	for _, start := range []int{4, 15, 60} {
		t.Run(fmt.Sprint("from ", start), func(t *testing.T) {
			o := newScenario(t, load).pipeline(reader(120, start, 100)).run()
			path := o.path("source")
			o.check(o.Rescales <= 2 && slices.Max(path) <= 60 && path[len(path)-1] > 10, "ran at %v", path)
			o.check(o.pointAt(4*hour-8*minute).LagSeconds < 10, "a burst is not drained before the next")
		})
	}
}

func TestOneBurstIsDrainedAndNotTakenForARate(t *testing.T) {
	for name, at := range map[string]time.Duration{"within one sample": hour, "across two": hour + burstLasts/2} {
		// A million records arrive at once, on top of 5,000 a second.
		load := levels(from(0, 5000), from(at, 105_000), from(at+burstLasts, 5000), until(3*hour))
		t.Run(name+", on a job that drains it within catchUp", func(t *testing.T) {
			o := newScenario(t, load).pipeline(reader(4, 4, 100_000), stage("work", jobmodel.Rebalance, 6, 1050)).run()
			o.wantPath("work", 6)
			o.wantCaughtUp()
		})
		t.Run(name+", on one that does not", func(t *testing.T) {
			o := newScenario(t, load).pipeline(reader(4, 4, 100_000), stage("work", jobmodel.Rebalance, 56, 100)).run()
			// As a rate over five minutes, the burst would ask for 93 subtasks before any backlog.
			o.check(o.Rescales <= 2 && slices.Max(o.path("work")) < 90, "ran at %v", o.path("work"))
			o.wantCaughtUpAt(hour + 20*minute)
		})
	}
}
