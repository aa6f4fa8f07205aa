package core_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/flinkscaler/flinkscaler/scaler/decision"
)

func TestASizeThatFlinkIgnoresIsReportedAndTriedEverMoreSeldom(t *testing.T) {
	s := newSession(t, 4, false, "")
	job := s.submit("deaf", 4, 600)
	job.ignoresBounds = true
	s.run(3 * time.Hour)
	s.wantSaid("deaf", decision.RescaleAbandoned, "Flink did not rescale it")
	s.wantSaid("deaf", decision.BackingOff, "did not reach its size")
	status := s.core.Status()[0]
	if status.Size.Slots != 4 || len(status.Rescales) > 8 || status.Rescales[0].Result != decision.RescaleAbandoned {
		t.Errorf("said to run on %d slots after %d tries", status.Size.Slots, len(status.Rescales))
	}
}

func TestTaskManagersAddedByHandAreUsed(t *testing.T) {
	s := newSession(t, 2, false, "")
	s.submit("orders", 4, 600)
	s.run(10 * time.Minute)
	s.wantSaid("orders", decision.SlotsMissing, "start TaskManagers")
	s.replicas = 4
	s.run(2 * time.Minute)
	s.wantSizes(8)
}

func TestAShrinkThatWouldLeaveATaskOnEveryTaskManagerStillFreesHalf(t *testing.T) {
	s := newSession(t, 8, true, "taskManagers: {max: 20}\ndefaults: {alignment: balanced}")
	s.spread = true
	job := s.submit("orders", 16, 650)
	s.run(15 * time.Minute)
	s.wantSizes(8)
	s.wantTaskManagers(4)
	restarts := job.restarts
	if s.run(time.Hour); job.restarts != restarts {
		t.Error("it was restarted again")
	}
}

func TestJobsThatAllWantMoreThanCanStartTakeWhatFits(t *testing.T) {
	const jobs, room = 10, 50
	s := newSession(t, 2*jobs, true, "taskManagers: {max: 500}")
	s.schedulable = 2*jobs + room
	for i := range jobs {
		// Each needs 20 more TaskManagers to work off an outage.
		s.submit(fmt.Sprint("job ", i), 4, 350).backlog = 3e6
	}
	s.run(10 * time.Minute)
	if idle := s.schedulable*slotsPerTM - s.used(); idle > 4 {
		t.Errorf("%d slots are left idle", idle)
	}
	for _, job := range s.jobs {
		if job.parallelism < 4 || job.restarts > 1 {
			t.Errorf("%s runs at %d after %d restarts", job.name, job.parallelism, job.restarts)
		}
	}
	s.run(4 * time.Hour)
	for _, job := range s.jobs {
		if job.backlog > 0 || job.restarts > 5 {
			t.Errorf("%s ends with a backlog of %.0f after %d restarts", job.name, job.backlog, job.restarts)
		}
	}
}

func TestJobsThatRescaleInTheSameMinuteKeepTheirTaskManagers(t *testing.T) {
	const jobs = 20
	s := newSession(t, 2*jobs, true, "taskManagers: {max: 500}")
	for i := range jobs {
		s.submit(fmt.Sprint("job ", i), 4, 340)
	}
	s.run(20 * time.Minute)
	for _, job := range s.jobs {
		job.rate = 640
	}
	for before := s.replicas; s.now.Minute() < 50; before = s.replicas {
		if s.run(tick); s.replicas < before {
			t.Fatalf("the TaskManagers went from %d to %d", before, s.replicas)
		}
	}
	s.wantTaskManagers(s.used() / slotsPerTM)
	for _, job := range s.jobs {
		if job.parallelism != 8 || job.restarts != 1 {
			t.Errorf("%s runs at %d after %d restarts", job.name, job.parallelism, job.restarts)
		}
	}
}
