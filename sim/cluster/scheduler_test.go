package cluster_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/sim/cluster"
	"github.com/flinkscaler/flinkscaler/sim/jobmodel"
	"github.com/flinkscaler/flinkscaler/sim/trace"
)

// Periodic checkpoints complete at 65 s, 125 s, 185 s and so on, and a TaskManager has two slots.
func TestWhenANativeJobRescales(t *testing.T) {
	for _, tc := range []struct {
		name                    string
		flink                   metrics.Version
		startTime, at, from, to int
		want                    []restart
	}{
		{"1.18 shrinks at once", flink118, 45, 10, 4, 2, []restart{{10, 2}}},
		{"1.20 waits for the cooldown", flink120, 45, 10, 4, 2, []restart{{30, 2}}},
		{"2.2 waits for a checkpoint", flink22, 45, 70, 4, 2, []restart{{125, 2}}},
		{"1.20 with no slot to gain waits for TaskManagers", flink120, 45, 70, 4, 8, []restart{{115, 8}}},
		{"1.18 restarts for nothing first", flink118, 45, 70, 4, 8, []restart{{80, 4}, {115, 8}}},
		{"1.20 restarts on the slots at hand, and again", flink120, 45, 70, 3, 8, []restart{{80, 4}, {115, 8}}},
		{"1.20 takes TaskManagers that arrive as its wait ends", flink120, 10, 70, 3, 8, []restart{{80, 8}}},
		{"2.2 takes TaskManagers that arrive as its wait ends", flink22, 60, 70, 3, 8, []restart{{185, 8}}},
		{"2.2 restarts on the slots at hand after 60 s, and again", flink22, 90, 70, 3, 8, []restart{{130, 4}, {215, 8}}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			job := pipeline(tc.flink, jobmodel.Native)
			job.TaskManager.StartTime = time.Duration(tc.startTime) * time.Second
			c := start(t, job, 1000, 1, tc.from)
			until(c, float64(tc.at))
			must(t, c.SetBounds([]int{1, tc.to}))
			until(c, 1000)
			wantRestarts(t, c, tc.want...)
		})
	}
}

func TestTheOrderOfCheckpointAndBoundsDecidesTheReplay(t *testing.T) {
	for _, tc := range []struct {
		name            string
		flink           metrics.Version
		checkpointFirst bool
		restart, replay int
	}{
		{"1.20, checkpoint first", flink120, true, 105, 5},
		{"1.20, bounds first", flink120, false, 100, 40},
		{"2.2, bounds first", flink22, false, 105, 5},
		{"2.2, checkpoint first", flink22, true, 125, 5},
	} {
		t.Run(tc.name, func(t *testing.T) {
			c := start(t, pipeline(tc.flink, jobmodel.Native), 1000, 1, 4)
			until(c, 100)
			if tc.checkpointFirst {
				c.TriggerCheckpoint()
				until(c, 105)
			}
			must(t, c.SetBounds([]int{1, 2}))
			if !tc.checkpointFirst {
				c.TriggerCheckpoint()
			}
			until(c, 1000)
			wantRestarts(t, c, restart{tc.restart, 2})
			near(t, "replayed records", c.Ledger(source).Replayed, 1000*float64(tc.replay), 1)
			near(t, "peak lag", c.Totals().MaxLagSeconds, float64(tc.replay+20), 0.01)
		})
	}
}

func TestTwoFailedCheckpointsForceARescale(t *testing.T) {
	c := start(t, pipeline(flink22, jobmodel.Native), 1000, 1, 4)
	until(c, 70)
	c.FailCheckpoints(true)
	must(t, c.SetBounds([]int{1, 2}))
	c.TriggerCheckpoint()
	until(c, 80)
	if shown := c.Poll().Checkpoints; !shown.Failing || shown.Requested != metrics.RequestFailed || shown.Latest.Value.ID != 1 {
		t.Errorf("checkpoints: %+v", shown)
	}
	until(c, 300)
	wantRestarts(t, c, restart{125, 2})
	near(t, "replayed records", c.Ledger(source).Replayed, 65000, 1)
}

func TestTaskManagersArePaidFromRequestToRelease(t *testing.T) {
	c := start(t, pipeline(flink120, jobmodel.Native), 1000, 1, 2)
	until(c, 100)
	must(t, c.SetBounds([]int{1, 4}))
	until(c, 300)
	must(t, c.SetBounds([]int{1, 2}))
	for _, moment := range []struct {
		second float64
		free   []int
	}{{399, []int{0, 0}}, {401, []int{0, 2}}, {431, []int{0}}} {
		until(c, moment.second)
		var free []int
		for _, tm := range c.Poll().TaskManagers {
			free = append(free, tm.FreeSlots)
		}
		if !slices.Equal(free, moment.free) {
			t.Errorf("free slots at %v s: %v, want %v", moment.second, free, moment.free)
		}
	}
	near(t, "TaskManager-seconds", c.Totals().TaskManagerSeconds, 431+200+130, 1e-6)
}

func TestGroupsShareTheSlotsThatTheLimitLeaves(t *testing.T) {
	job := pipeline(flink22, jobmodel.Native)
	job.Vertices[work].SlotGroup = "other"
	config := configOf(t, job, trace.Constant(1000, time.Hour), 3, 8)
	config.MaxTaskManagers = 2
	if got := build(t, config).Parallelism(); !slices.Equal(got, []int{2, 2}) {
		t.Errorf("groups that want 3 and 8 got %v of 4 slots", got)
	}
	job.TaskManager.Slots, config.MaxTaskManagers = 1, 1
	if _, err := cluster.New(config); err == nil || !strings.Contains(err.Error(), "2 slot sharing groups") {
		t.Errorf("two groups on one slot: %v", err)
	}
}

func TestStandaloneFailsOverOnlyWhenAUsedTaskManagerGoes(t *testing.T) {
	c := start(t, pipeline(flink120, jobmodel.Standalone), 1000, 1, 2)
	must(t, c.SetReplicas(3, nil))
	until(c, 100)
	must(t, c.SetBounds([]int{1, 4}))
	until(c, 200)
	must(t, c.SetReplicas(2, nil))
	until(c, 300)
	must(t, c.SetReplicas(1, []string{c.Poll().TaskManagers[0].ID}))
	if c.Poll().Running {
		t.Error("the job runs on without its TaskManager")
	}
	until(c, 400)
	wantRestarts(t, c, restart{100, 4}, restart{310, 2})
}

func TestReactiveMode(t *testing.T) {
	for flink, grown := range map[metrics.Version]int{flink118: 145, flink120: 145, flink22: 205} {
		c := start(t, pipeline(flink, jobmodel.Reactive), 1000, 1, 2)
		if err := c.SetBounds([]int{1, 1}); !errors.Is(err, cluster.ErrReactive) {
			t.Errorf("bounds in reactive mode: %v", err)
		}
		until(c, 100)
		must(t, c.SetReplicas(3, nil))
		until(c, 300)
		must(t, c.SetReplicas(2, nil))
		until(c, 400)
		wantRestarts(t, c, restart{grown, 6}, restart{300, 4})
	}
}

func TestBadRequestsChangeNothing(t *testing.T) {
	c := start(t, pipeline(flink120, jobmodel.Native), 1000, 1, 2)
	for message, bounds := range map[string][]int{"incomplete": {1}, "greater than zero": {2, -1}, "maximum parallelism 120": {2, 121}} {
		if err := c.SetBounds(bounds); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("bounds %v: %v", bounds, err)
		}
	}
	if err := c.SetReplicas(3, nil); !errors.Is(err, cluster.ErrNoTarget) {
		t.Errorf("replicas of a native deployment: %v", err)
	}
	must(t, c.SetBounds([]int{1, 2}))
	until(c, 300)
	wantRestarts(t, c)
}

func TestACrashLoopEndsWithSmallerBounds(t *testing.T) {
	c := start(t, pipeline(flink22, jobmodel.Native), 1000, 1, 4)
	c.CrashAbove(work, 3)
	until(c, 100)
	must(t, c.EditBounds([]int{1, 2}))
	until(c, 1000)
	wantRestarts(t, c, restart{120, 2})
	if failures, restarts := c.Totals().Failures, c.Poll().Restarts; failures != 4 || restarts != 4 {
		t.Errorf("%d failures and %d restarts, want 4", failures, restarts)
	}
}
