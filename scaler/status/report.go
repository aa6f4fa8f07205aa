// Package status shows what the sidecar sees, did and plans: as a page, as JSON and as text. All three print one Report.
package status

import (
	"cmp"
	"slices"
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/scaler"
	"github.com/flinkscaler/flinkscaler/scaler/decision"
)

// staleAfter is three of the longest intervals between ticks.
const staleAfter = 3 * time.Minute

// Report is the API's reply. A nil number is unknown.
type Report struct {
	Now time.Time `json:"now"`
	// ObservedAt is when the JobManager was last read. Stale is set when that no longer tells how the jobs are.
	ObservedAt time.Time `json:"observedAt,omitzero"`
	Stale      bool      `json:"stale"`
	// Restraint is why the sidecar only advises.
	Restraint *Restraint     `json:"restraint"`
	Faults    []scaler.Fault `json:"faults"`
	Cluster   Cluster        `json:"cluster"`
	// Jobs lists every job, the worst first, unless one Job was asked for.
	Jobs []Summary `json:"jobs,omitzero"`
	Job  *Job      `json:"job,omitempty"`
}

// Restraint is why no job is acted on.
type Restraint struct {
	Reason  decision.Reason `json:"reason"`
	Message string          `json:"message"`
}

// Cluster is what the jobs share.
type Cluster struct {
	FlinkVersion   string `json:"flinkVersion,omitempty"`
	Jobs           int    `json:"jobs"`
	TaskManagers   int    `json:"taskManagers"`
	Slots          int    `json:"slots"`
	FreeSlots      int    `json:"freeSlots"`
	TargetReplicas *int   `json:"targetReplicas"`
}

// State sums a job up in a word.
type State string

// The states.
const (
	Late      State = "late"
	Attention State = "attention"
	Unknown   State = "unknown"
	Rescaling State = "rescaling"
	Advised   State = "advised"
	OK        State = "ok"
	Off       State = "off"
)

var worstFirst = []State{Late, Attention, Unknown, Rescaling, Advised, OK, Off}

// Summary is a job in one line.
type Summary struct {
	Name          string   `json:"name"`
	ID            string   `json:"id"`
	State         State    `json:"state"`
	Decision      Entry    `json:"decision"`
	Slots         int      `json:"slots"`
	TaskManagers  int      `json:"taskManagers"`
	NeededSlots   int      `json:"neededSlots,omitempty"`
	ArrivalRate   *float64 `json:"arrivalRate"`
	Capacity      *float64 `json:"capacity"`
	Backlog       *float64 `json:"backlog"`
	LagSeconds    *float64 `json:"lagSeconds"`
	MaxLagSeconds float64  `json:"maxLagSeconds"`
	// Bottleneck names the vertex that sets the capacity.
	Bottleneck string `json:"bottleneck,omitempty"`
	// Next is the plan's first point with another size.
	Next *decision.PlanPoint `json:"next"`

	past []decision.PastPoint
}

// Job is everything about one job. Its lists of events are newest first.
type Job struct {
	Summary
	Vertices []decision.VertexStatus `json:"vertices"`
	Past     []decision.PastPoint    `json:"past"`
	Plan     []decision.PlanPoint    `json:"plan"`
	Rescales []Rescale               `json:"rescales"`
	// Decisions has the latest changes of decision, holds and advice included.
	Decisions []Entry `json:"decisions"`
	// FlinkHistory is nil before Flink 2.3.
	FlinkHistory *FlinkHistory `json:"flinkHistory"`
}

// Entry is a decision without its vertices. At is when it was first made.
type Entry struct {
	At        time.Time       `json:"at"`
	Kind      decision.Kind   `json:"kind"`
	Reason    decision.Reason `json:"reason"`
	Message   string          `json:"message"`
	FromSlots int             `json:"fromSlots,omitempty"`
	ToSlots   int             `json:"toSlots,omitempty"`
	Trail     []decision.Step `json:"trail,omitempty"`
}

// Rescale is a decision that was carried out. Result is empty while it is under way.
type Rescale struct {
	Entry
	Changes       []Change        `json:"changes"`
	Result        decision.Reason `json:"result,omitempty"`
	ResultMessage string          `json:"resultMessage,omitempty"`
}

// Change is what a rescale did to one vertex's parallelism.
type Change struct {
	Vertex string `json:"vertex"`
	From   int    `json:"from"`
	To     int    `json:"to"`
}

func reportOf(view *scaler.View, now time.Time) *Report {
	report := &Report{
		Now: now.UTC(), ObservedAt: view.ObservedAt.UTC(), Faults: list(view.Faults),
		Stale: now.Sub(view.ObservedAt) > staleAfter ||
			slices.ContainsFunc(view.Faults, func(f scaler.Fault) bool { return f.Part == scaler.PartFlink }),
		Cluster: Cluster{Jobs: len(view.Jobs), TaskManagers: len(view.Cluster.TaskManagers)},
	}
	if view.Restraint.Stands() {
		report.Restraint = &Restraint{view.Restraint.Reason, view.Restraint.Message}
	}
	if version := view.Cluster.Version; version != (metrics.Version{}) {
		report.Cluster.FlinkVersion = version.String()
	}
	for _, taskManager := range view.Cluster.TaskManagers {
		report.Cluster.Slots += taskManager.Slots
		report.Cluster.FreeSlots += taskManager.FreeSlots
	}
	if replicas, known := view.Cluster.Target.Replicas.Get(); known {
		report.Cluster.TargetReplicas = &replicas
	}
	return report
}

func summaryOf(job *decision.JobStatus, stale bool) Summary {
	summary := Summary{
		Name: job.Name, ID: job.ID, State: stateOf(job, stale), Decision: entryOf(&job.Latest),
		Slots: job.Size.Slots, TaskManagers: job.Size.TaskManagers, NeededSlots: job.Needed.Slots,
		ArrivalRate: job.ArrivalRate, Capacity: job.Capacity, Backlog: job.Backlog,
		LagSeconds: job.LagSeconds, MaxLagSeconds: job.MaxLagSeconds, past: job.Past,
	}
	if i := slices.IndexFunc(job.Vertices, func(v decision.VertexStatus) bool { return v.Bottleneck }); i >= 0 {
		summary.Bottleneck = job.Vertices[i].Name
	}
	if i := slices.IndexFunc(job.Plan, func(p decision.PlanPoint) bool { return p.Slots != job.Size.Slots }); i >= 0 {
		summary.Next = &job.Plan[i]
	}
	return summary
}

func stateOf(job *decision.JobStatus, stale bool) State {
	switch latest := &job.Latest; {
	case stale:
		return Unknown
	case latest.Reason == decision.ModeOff:
		return Off
	case job.LagSeconds != nil && *job.LagSeconds > job.MaxLagSeconds:
		return Late
	case latest.Kind == decision.Rescale || latest.Kind == decision.Progress:
		return Rescaling
	case explain(latest.Reason).Attention:
		return Attention
	case latest.Kind == decision.Advice:
		return Advised
	case job.ArrivalRate == nil:
		return Unknown
	}
	return OK
}

func bySeverity(a, b Summary) int {
	return cmp.Or(slices.Index(worstFirst, a.State)-slices.Index(worstFirst, b.State), cmp.Compare(a.Name, b.Name))
}

func entryOf(d *decision.Decision) Entry {
	return Entry{At: d.At.UTC(), Kind: d.Kind, Reason: d.Reason, Message: d.Message, FromSlots: d.From.Slots, ToSlots: d.To.Slots, Trail: d.Trail}
}

func rescalesOf(records []decision.Record) []Rescale {
	rescales := []Rescale{}
	for _, record := range slices.Backward(records) {
		rescale := Rescale{Entry: entryOf(&record.Decision), Changes: []Change{}, Result: record.Result, ResultMessage: record.ResultMessage}
		from := record.Decision.From.Vertices
		for i, to := range record.Decision.To.Vertices {
			if i < len(from) && from[i].Parallelism != to.Parallelism {
				rescale.Changes = append(rescale.Changes, Change{to.Name, from[i].Parallelism, to.Parallelism})
			}
		}
		rescales = append(rescales, rescale)
	}
	return rescales
}

// list keeps an empty list from being null in JSON.
func list[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}
