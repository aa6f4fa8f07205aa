package core_test

import (
	"testing"
	"time"
)

func TestOneSlowStartOfTaskManagersDoesNotLeaveTheNextSlotsIdleForAnHour(t *testing.T) {
	s := newSession(t, 2, true, "taskManagers: {max: 100}")
	job := s.submit("orders", 4, 450)
	s.schedulable = 2
	s.run(20 * time.Minute)
	s.schedulable = 10
	s.run(2 * time.Hour)
	job.rate = 3000
	s.run(20 * time.Minute)
	s.wantSizes(20)
}
