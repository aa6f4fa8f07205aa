package policies

import (
	"cmp"
	"slices"
	"time"

	"github.com/flinkscaler/flinkscaler/policies/yamlfile"
)

// Policy is a checked policy file. It never changes once loaded, so a new pointer means a new policy.
type Policy struct {
	TaskManagers Budget
	// Warnings name what the file allows but probably does not mean.
	Warnings []yamlfile.Mistake

	written document
}

// Default returns the policy of a file that holds only apiVersion.
func Default() *Policy { return &Policy{} }

// Job is the policy's rule for one job.
type Job struct {
	Settings
	// Match is the pattern of the rule that matched, or empty for the defaults.
	Match string

	pinned bool
	zone   zone
	// vertices holds the rule's own vertex rules first, and then those of the defaults.
	vertices    []vertexRule
	ownVertices int
	schedules   []schedule
	freezes     []freezeRule
}

// Job returns the first rule that matches the job's name, or the defaults.
func (p *Policy) Job(name string) *Job {
	var rule jobRule
	if i := p.written.ruleFor(name); i >= 0 {
		rule = p.written.Jobs[i]
	}
	defaults := &p.written.Defaults
	written := inherit(rule.Overrides, defaults.Overrides)
	job := &Job{
		zone:        written.TimeZone,
		Settings:    written.settings(),
		Match:       string(rule.Match),
		pinned:      written.Parallelism.Pin > 0,
		vertices:    slices.Concat(rule.Vertices, defaults.Vertices),
		ownVertices: len(rule.Vertices),
		schedules:   slices.Concat(rule.Schedules, defaults.Schedules),
		freezes:     slices.Concat(rule.Freezes, defaults.Freezes),
	}
	// A job's zone is not passed to the defaults' windows, which open at the same moment for every job.
	zoneFor := func(own bool) zone {
		if own {
			return job.zone
		}
		return defaults.TimeZone
	}
	for i := range job.schedules {
		job.schedules[i].inherit(zoneFor(i < len(rule.Schedules)))
	}
	for i := range job.freezes {
		job.freezes[i].inherit(zoneFor(i < len(rule.Freezes)))
	}
	return job
}

// TimeZones returns the zones whose clocks the job's load may follow: the written one, or else one for
// each common pattern of daylight saving time. The caller must not change the slice.
func (j *Job) TimeZones() []*time.Location {
	if j.zone.loaded != nil {
		return []*time.Location{j.zone.loaded}
	}
	return commonZones()
}

// Vertex returns the settings of the named vertex at a time, with the schedules then in force applied.
func (j *Job) Vertex(name string, at time.Time) VertexSettings { return j.VerticesAt(at)(name) }

// VerticesAt is Vertex for many vertices: it goes through the schedules once.
func (j *Job) VerticesAt(at time.Time) func(name string) VertexSettings {
	imposed := Limits{Pin: j.Parallelism.Min}
	if !j.pinned {
		imposed = j.scheduled(at)
	}
	return func(name string) VertexSettings {
		var rule vertexRule
		if i := slices.IndexFunc(j.vertices, func(r vertexRule) bool { return r.Match.matches(name) }); i >= 0 {
			rule = j.vertices[i]
		}
		return VertexSettings{
			Parallelism: j.Parallelism.with(rule.Parallelism).with(imposed.within(rule.Parallelism)),
			Alignment:   cmp.Or(rule.Alignment, j.Alignment),
			Partitions:  rule.Partitions,
		}
	}
}

// UnmatchedVertexRules returns the patterns of the job rule's vertex rules that fit none of the vertices: likely misspellings.
func (j *Job) UnmatchedVertexRules(vertices []string) []string {
	var unmatched []string
	for _, rule := range j.vertices[:j.ownVertices] {
		if !slices.ContainsFunc(vertices, rule.Match.matches) {
			unmatched = append(unmatched, string(rule.Match))
		}
	}
	return unmatched
}

// scheduled joins the schedules in force: the highest minimum and the lowest maximum, with capacity winning a conflict.
func (j *Job) scheduled(at time.Time) Limits {
	var joined Limits
	for i := range j.schedules {
		if s := &j.schedules[i]; s.covers(at) {
			low, high := s.Parallelism.bounds()
			joined.Min = max(joined.Min, low)
			joined.Max = min(cmp.Or(joined.Max, high), cmp.Or(high, joined.Max))
		}
	}
	if joined.Max > 0 {
		joined.Max = max(joined.Max, joined.Min)
	}
	return joined
}

// within moves each of l's limits into the range that a vertex rule wrote.
func (l Limits) within(vertex Limits) Limits {
	floor, ceiling := vertex.bounds()
	clamp := func(limit int) int {
		if limit == 0 {
			return 0
		}
		return min(max(limit, floor), cmp.Or(ceiling, MaxParallelism))
	}
	low, high := l.bounds()
	return Limits{Min: clamp(low), Max: clamp(high)}
}

// with returns the range with the written limits in place of its own. The other end gives way if it must.
func (r Range) with(l Limits) Range {
	low, high := l.bounds()
	if low > 0 {
		r.Min, r.Max, r.MinWritten = low, max(r.Max, low), true
	}
	if high > 0 {
		r.Min, r.Max, r.MaxWritten = min(r.Min, high), high, true
	}
	return r
}

// Freeze returns what is forbidden at a time. Until is when the last of the freezes now in force ends.
func (j *Job) Freeze(at time.Time) Freeze {
	var frozen Freeze
	strict := false
	for i := range j.freezes {
		rule := &j.freezes[i]
		if !rule.covers(at) {
			continue
		}
		frozen.Down = true
		if rule.Block != blockDown {
			frozen.Up = true
			strict = strict || rule.Emergency != nil && !*rule.Emergency
		}
		if end := rule.nextChange(at); end.After(frozen.Until) {
			frozen.Until = end
		}
	}
	frozen.Emergency = frozen.Down && !strict
	return frozen
}

// NextChange returns the first time after at when a schedule or a freeze begins or ends; zero if none ever does.
func (j *Job) NextChange(at time.Time) time.Time {
	var first time.Time
	consider := func(w *window) {
		if next := w.nextChange(at); !next.IsZero() && (first.IsZero() || next.Before(first)) {
			first = next
		}
	}
	for i := range j.schedules {
		consider(&j.schedules[i].window)
	}
	for i := range j.freezes {
		consider(&j.freezes[i].window)
	}
	return first
}
