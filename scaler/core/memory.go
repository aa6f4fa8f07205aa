package core

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/scaler/forecast"
	"github.com/flinkscaler/flinkscaler/scaler/model"
	"github.com/flinkscaler/flinkscaler/scaler/rescale"
)

const (
	keptRecords    = 20
	keptAbsentJobs = 20
	forgetJobAfter = 22 * 24 * time.Hour
)

// Memory is what outlives the process. It encodes as JSON, and its size is bounded for each job.
type Memory struct {
	// Jobs is keyed by name, since ids change with every redeploy.
	Jobs  map[string]*JobMemory `json:"jobs,omitempty"`
	Fleet rescale.Fleet         `json:"fleet,omitzero"`
}

// JobMemory is what is known of one job.
type JobMemory struct {
	SeenAt time.Time `json:"seenAt"`
	// ID and StartedAt identify the deployment that Bounds and Rescale belong to.
	ID        string    `json:"id"`
	StartedAt time.Time `json:"startedAt"`
	// Size is what the job last ran at, and Bounds the upper bounds that it last had.
	Size   decision.Size `json:"size,omitzero"`
	Bounds []int         `json:"bounds,omitempty"`

	Model    model.Job        `json:"model"`
	Topics   []string         `json:"topics,omitempty"`
	Arrivals forecast.History `json:"arrivals"`

	Rescale   *rescale.Rescale `json:"rescale,omitempty"`
	Probation *Probation       `json:"probation,omitempty"`
	Failed    *FailedSize      `json:"failed,omitempty"`
	TooSmall  TooSmall         `json:"tooSmall,omitzero"`
	// OutsideAt is when someone else last changed the bounds.
	OutsideAt time.Time `json:"outsideAt,omitzero"`
	// Reversals is when someone else has lately put back the bounds from before a rescale.
	Reversals []time.Time `json:"reversals,omitempty"`
	// Setbacks counts the rescales in a row that did not reach their size, the last at SetbackAt.
	Setbacks  int       `json:"setbacks,omitempty"`
	SetbackAt time.Time `json:"setbackAt,omitzero"`
	// ShortAt is when slots that were asked for last failed to come.
	ShortAt time.Time `json:"shortAt,omitzero"`
	// EndedAt is when the last rescale ended, and Today when each of the last 24 hours began.
	EndedAt time.Time         `json:"endedAt,omitzero"`
	Today   []time.Time       `json:"today,omitempty"`
	Records []decision.Record `json:"records,omitempty"`
}

// TooSmall is a size that the job was shrunk to, and that soon fell behind at a rate.
type TooSmall struct {
	Slots int       `json:"slots"`
	Rate  float64   `json:"rate"`
	At    time.Time `json:"at"`
}

func (m *Memory) job(name string) *JobMemory {
	if m.Jobs[name] == nil {
		m.Jobs[name] = &JobMemory{}
	}
	return m.Jobs[name]
}

func (m *JobMemory) rescalesWithin(now time.Time, span time.Duration) (count int) {
	for _, began := range m.Today {
		if within(now, began, span) {
			count++
		}
	}
	return count
}

func (m *JobMemory) countRescale(now time.Time) {
	m.Today = append(slices.DeleteFunc(m.Today, func(began time.Time) bool { return !within(now, began, 24*time.Hour) }), now)
}

// forgetAbsent keeps only the most recent of the jobs that are gone.
func (m *Memory) forgetAbsent(now time.Time) {
	maps.DeleteFunc(m.Jobs, func(_ string, job *JobMemory) bool { return job == nil })
	names := slices.SortedFunc(maps.Keys(m.Jobs), func(a, b string) int {
		return cmp.Or(m.Jobs[b].SeenAt.Compare(m.Jobs[a].SeenAt), cmp.Compare(a, b))
	})
	absent := 0
	for _, name := range names {
		if age := now.Sub(m.Jobs[name].SeenAt); age != 0 {
			if absent++; absent > keptAbsentJobs || age > forgetJobAfter {
				delete(m.Jobs, name)
			}
		}
	}
}

// arrivalsOf finds the longest history of the given topics, whichever job recorded it.
func (m *Memory) arrivalsOf(topics []string) forecast.History {
	var longest forecast.History
	for _, name := range slices.Sorted(maps.Keys(m.Jobs)) {
		if job := m.Jobs[name]; job != nil && slices.Equal(job.Topics, topics) && len(job.Arrivals.Levels) > len(longest.Levels) {
			longest = job.Arrivals
		}
	}
	longest.Levels = slices.Clone(longest.Levels)
	return longest
}

// within is also true for a start that lies a little ahead, so that a clock set back never holds anything for long.
func within(now, start time.Time, span time.Duration) bool {
	return !start.IsZero() && now.Sub(start).Abs() < span
}
