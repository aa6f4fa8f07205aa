package core

import (
	"math"
	"slices"
	"time"

	"github.com/flinkscaler/flinkscaler/scaler/decision"
)

// A size that failed is avoided for a term that doubles with each repeat, since the cause may have been a passing one.
// For the first hour, so is every step towards it.
const firstFailedTerm, longestFailedTerm, failedSizeShock = 2 * time.Hour, 24 * time.Hour, time.Hour

// FailedSize is a rescale that was undone because the job kept failing.
type FailedSize struct {
	From decision.Size `json:"from"`
	To   decision.Size `json:"to"`
	At   time.Time     `json:"at"`
	Term time.Duration `json:"term"`
}

func (m *JobMemory) noteFailure(now time.Time, probation *Probation) {
	term := firstFailedTerm
	if earlier := m.Failed; earlier != nil && within(now, earlier.At, 2*longestFailedTerm) {
		// An undo that is held back comes here on every tick.
		if term = earlier.Term; !within(now, earlier.At, probationLasts) || !sameSize(earlier.To, probation.To) {
			term *= 2
		}
	}
	m.Failed = &FailedSize{From: probation.From, To: probation.To, At: now, Term: min(max(term, firstFailedTerm), longestFailedTerm)}
}

// limits keeps a vertex on the good side of the failure.
func (f *FailedSize) limits(now time.Time, id string) (least, most int) {
	least, most = 1, math.MaxInt
	if f == nil || !within(now, f.At, f.Term) {
		return least, most
	}
	i := slices.IndexFunc(f.From.Vertices, func(v decision.VertexSize) bool { return v.ID == id })
	if i < 0 || i >= len(f.To.Vertices) {
		return least, most
	}
	good, bad := f.From.Vertices[i].Parallelism, f.To.Vertices[i].Parallelism
	limit := good
	if !within(now, f.At, failedSizeShock) {
		limit += (bad - good) / 2
	}
	switch grew := f.To.Slots >= f.From.Slots; {
	case grew && bad > good:
		most = limit
	case !grew && bad < good:
		least = limit
	}
	return least, most
}
