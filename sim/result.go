package sim

import "time"

// The score prices a rescale and a late minute in minutes of the capacity that the job needs.
const (
	RescalePrice    = 20
	LateMinutePrice = 10
)

// Result is one controller's run on one case. docs/benchmark.md defines the figures.
type Result struct {
	Controller string `json:"controller"`
	// Detail says what a controller that searches has settled on.
	Detail           string  `json:"detail,omitempty"`
	Minutes          float64 `json:"minutes"`
	SlotHours        float64 `json:"slotHours"`
	NeededSlotHours  float64 `json:"neededSlotHours"`
	TaskManagerHours float64 `json:"taskManagerHours"`
	Rescales         int     `json:"rescales"`
	// Failures counts the restarts that the controller did not cause.
	Failures         int     `json:"failures,omitempty"`
	LateMinutes      float64 `json:"lateMinutes"`
	SaturatedMinutes float64 `json:"saturatedMinutes"`
	MaxLagSeconds    float64 `json:"maxLagSeconds"`
	LagGoalSeconds   float64 `json:"lagGoalSeconds"`
	Overhead         float64 `json:"overhead"`
	// Changes has the starting size, then each size that took effect.
	Changes []Change `json:"changes"`
	// Series covers the run in at most 20,000 equal stretches, which are the same for every controller.
	Series []Point `json:"-"`
}

// Change is a size that took effect, with the controller's reason for it.
type Change struct {
	At           time.Time      `json:"at"`
	Reason       string         `json:"reason"`
	Message      string         `json:"message,omitempty"`
	TaskManagers int            `json:"taskManagers"`
	Parallelism  map[string]int `json:"parallelism"`
}

// Point is the stretch of a run that begins at At.
type Point struct {
	At time.Time
	// Arrival is the mean records/s over all sources, and Capacity what the size at the stretch's end can sustain.
	Arrival, Capacity float64
	// LagSeconds is the stretch's peak, and TaskManagers its mean.
	LagSeconds, TaskManagers float64
}

// IdleShare is what was paid beyond the need, as a share of the need. A trace with no input needs nothing, and has none.
func (r *Result) IdleShare() float64 {
	if r.NeededSlotHours == 0 {
		return 0
	}
	return (r.SlotHours - r.NeededSlotHours) / r.NeededSlotHours
}

func (r *Result) overhead() float64 {
	if r.Minutes == 0 {
		return 0
	}
	return r.IdleShare() + (RescalePrice*float64(r.Rescales)+LateMinutePrice*r.LateMinutes)/r.Minutes
}
