package core_test

import (
	"testing"
	"time"
)

func TestTheWaitForARescaleIsLearnedWhereNoTaskManagerStarts(t *testing.T) {
	s := newSession(t, 1, false, "")
	s.submit("orders", 1, 150)
	s.run(10 * time.Minute)
	s.wantSizes(2)
	if wait := s.core.Memory().Jobs["orders"].Model.Costs.Wait; wait <= 0 || wait > tick.Seconds() {
		t.Errorf("a wait of %.0f s was learned", wait)
	}
}
