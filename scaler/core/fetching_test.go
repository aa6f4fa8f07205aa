package core_test

import (
	"testing"
	"time"
)

func TestSlowReadsWhileAJobWarmsUpAreNotItsCapacity(t *testing.T) {
	s := newSession(t, 30, false, "")
	job := s.submit("orders", 20, 1500)
	job.fetchSpeed, job.backlog = 46, 60_000
	s.run(time.Minute)
	job.fetchSpeed = subtaskSpeed
	if s.run(time.Hour); job.restarts > 0 || job.backlog > 0 {
		t.Errorf("parallelism %d and a backlog of %.0f after %d restarts", job.parallelism, job.backlog, job.restarts)
	}
}

func TestASpellOfSlowReadsIsForgotten(t *testing.T) {
	s := newSession(t, 30, false, "")
	job := s.submit("orders", 20, 1700)
	s.run(20 * time.Minute)
	job.fetchSpeed = 46
	s.run(3 * time.Minute)
	s.wantSizes(40)
	job.fetchSpeed = subtaskSpeed
	s.run(7 * time.Hour)
	s.wantSizes(20)
}

func TestReadsThatStaySlowAreDoubtedOnceADayAtMost(t *testing.T) {
	s := newSession(t, 30, false, "")
	job := s.submit("orders", 40, 1700)
	job.fetchSpeed = 46
	s.run(8 * time.Hour)
	restarts := job.restarts
	if s.run(16 * time.Hour); job.restarts != restarts || job.backlog > 0 {
		t.Errorf("%d more restarts, and a backlog of %.0f", job.restarts-restarts, job.backlog)
	}
}
