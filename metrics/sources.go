package metrics

import (
	"fmt"
	"maps"
	"slices"
)

// PerSource keeps a T for each source vertex from one snapshot to the next. The zero value is ready for use.
type PerSource[T any] struct{ kept map[sourceID]*T }

type sourceID struct{ job, vertex string }

// Tracked is a source vertex in a snapshot, with what is kept for it.
type Tracked[T any] struct {
	Job    *Job
	Vertex *Vertex
	Kept   *T
}

// Track lists the sources of jobs, and forgets the jobs that are gone. A restarting job shows no vertices, and keeps what it has.
func (p *PerSource[T]) Track(jobs []*Job) []Tracked[T] {
	if p.kept == nil {
		p.kept = map[sourceID]*T{}
	}
	var all []Tracked[T]
	present := map[string]bool{}
	for _, job := range jobs {
		present[job.ID] = true
		for i := range job.Vertices {
			if vertex := &job.Vertices[i]; len(vertex.Inputs) == 0 {
				id := sourceID{job.ID, vertex.ID}
				if p.kept[id] == nil {
					p.kept[id] = new(T)
				}
				all = append(all, Tracked[T]{job, vertex, p.kept[id]})
			}
		}
	}
	maps.DeleteFunc(p.kept, func(id sourceID, _ *T) bool { return !present[id.job] })
	return all
}

// FirstFault keeps the faults of a cluster with many jobs to one line. It is nil if all of them are.
func FirstFault(errs []error) error {
	switch errs = slices.DeleteFunc(slices.Clone(errs), func(err error) bool { return err == nil }); len(errs) {
	case 0:
		return nil
	case 1:
		return errs[0]
	}
	return fmt.Errorf("%w (and %d more like it)", errs[0], len(errs)-1)
}
