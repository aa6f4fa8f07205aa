package decision

import "time"

// JobStatus is what the core sees, did and plans for one job. A nil number is unknown.
type JobStatus struct {
	Name   string   `json:"name"`
	ID     string   `json:"id"`
	Latest Decision `json:"decision"`
	Size   Size     `json:"size"`
	// Needed is the smallest size that carries the present load within maxUtilization.
	Needed Size `json:"needed,omitzero"`
	// ArrivalRate and Capacity are in records a second, over all sources.
	ArrivalRate   *float64       `json:"arrivalRate"`
	Capacity      *float64       `json:"capacity"`
	Backlog       *float64       `json:"backlog"`
	LagSeconds    *float64       `json:"lagSeconds"`
	MaxLagSeconds float64        `json:"maxLagSeconds"`
	Vertices      []VertexStatus `json:"vertices"`
	// Past holds the last day, oldest first. Plan holds the hours ahead.
	Past []PastPoint `json:"past"`
	Plan []PlanPoint `json:"plan"`
	// Rescales holds the most recent ones, oldest first.
	Rescales []Record `json:"rescales"`
}

// VertexStatus is the measured state of one vertex. Shares lie between 0 and 1.
type VertexStatus struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Parallelism int    `json:"parallelism"`
	// Inputs holds vertex ids.
	Inputs        []string `json:"inputs"`
	Rate          *float64 `json:"rate"`
	Busy          *float64 `json:"busy"`
	Busiest       *float64 `json:"busiest"`
	Backpressured *float64 `json:"backpressured"`
	// Capacity is the records a second that the vertex could take at its present parallelism.
	Capacity *float64 `json:"capacity"`
	// Selectivity is records out per record in.
	Selectivity *float64 `json:"selectivity"`
	// Skew is how much busier the busiest subtask is than an even split of partitions or key groups explains; 1 is even.
	Skew       *float64 `json:"skew"`
	Bottleneck bool     `json:"bottleneck"`
}

// PastPoint is the job's state over one stretch of the past. LagSeconds is the highest seen in it.
type PastPoint struct {
	At          time.Time `json:"at"`
	ArrivalRate float64   `json:"arrivalRate"`
	Capacity    float64   `json:"capacity"`
	LagSeconds  float64   `json:"lagSeconds"`
	// LagUnknown is set when the lag was never known in that stretch. LagSeconds is then 0.
	LagUnknown bool `json:"lagUnknown,omitempty"`
	Slots      int  `json:"slots"`
}

// PlanPoint is the forecast for one stretch of the future, and the size planned for it.
type PlanPoint struct {
	At          time.Time `json:"at"`
	ArrivalRate float64   `json:"arrivalRate"`
	// High is the arrival rate that the forecast's measured error makes unlikely to be passed.
	High         float64 `json:"high"`
	Capacity     float64 `json:"capacity"`
	Slots        int     `json:"slots"`
	TaskManagers int     `json:"taskManagers"`
}

// Record is a past rescale. Result is empty while it is under way.
type Record struct {
	Decision      Decision `json:"decision"`
	Result        Reason   `json:"result,omitempty"`
	ResultMessage string   `json:"resultMessage,omitempty"`
}
