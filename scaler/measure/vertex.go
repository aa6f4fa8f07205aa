// Package measure turns raw counters into rates. It discards stale, repeated and incomplete samples.
package measure

import (
	"math"
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
)

const (
	// Flink refreshes its metrics every 10 s; samples closer than this come from subtasks that were fetched apart.
	minSampleGap = 4.0
	recentWindow = 18.0
	minuteWindow = 55.0
	// staleAfter leaves room for a Prometheus that scrapes once a minute.
	staleAfter = 90 * time.Second
	// longestSpan is the most seconds between two samples whose mean still says something about the present.
	longestSpan = 130.0
	// saturatedShare is the busy share from which a subtask counts as having no time to spare.
	saturatedShare = 0.95
)

// Span is what a vertex did between two samples. Seconds is on the tasks' own clock.
type Span struct {
	Seconds float64
	In, Out float64
	// Busy and Backpressured are seconds of the mean subtask, Busiest those of the busiest.
	Busy, Busiest, Backpressured float64
}

// Rate is the records taken in per second.
func (s Span) Rate() float64 { return s.In / s.Seconds }

// Share turns seconds of the span into a share of it. Flink's busy counter can fall, so the result is clamped.
func (s Span) Share(seconds float64) float64 { return min(max(seconds/s.Seconds, 0), 1) }

// Saturated reports whether the busiest subtask had no time to spare.
func (s Span) Saturated() bool { return s.Seconds > 0 && s.Busiest >= saturatedShare*s.Seconds }

func (s Span) minus(earlier Span) Span {
	return Span{
		s.Seconds - earlier.Seconds, s.In - earlier.In, s.Out - earlier.Out,
		s.Busy - earlier.Busy, s.Busiest - earlier.Busiest, s.Backpressured - earlier.Backpressured,
	}
}

// Vertex measures one vertex since its last restart.
type Vertex struct {
	// Fresh is set when this tick brought a new sample; Last is then the span since the one before.
	Fresh bool
	// Recent covers about 20 s and Minute about 60 s, or as much as there is.
	Last, Recent, Minute Span
	// Timed is unset for a legacy source, which has no busy time.
	Timed bool

	totals     ring[Span]
	rawBusiest float64
	sampledAt  time.Time
	uptime     float64
	finished   int
	// odd is set when the last sample did not follow from those before it, and oddClock is its clock.
	odd      bool
	oddClock float64
}

// Known reports whether the spans describe the present.
func (v *Vertex) Known(now time.Time) bool {
	return v.Last.Seconds > 0 && now.Sub(v.sampledAt).Abs() <= staleAfter
}

// FullMinute reports whether Minute is as long as it gets.
func (v *Vertex) FullMinute() bool { return v.Minute.Seconds >= minuteWindow }

// StaysBackpressured reports whether the vertex has waited for its outputs in each of the last three spans.
func (v *Vertex) StaysBackpressured() bool {
	const spans, leastShare = 3, 0.05
	for back := range spans {
		if back+1 >= v.totals.size {
			return false
		}
		if span := v.totals.back(back).minus(v.totals.back(back + 1)); span.Share(span.Backpressured) < leastShare {
			return false
		}
	}
	return true
}

// Total is the newest sample: everything since the restart.
func (v *Vertex) Total() Span { return v.totals.back(0) }

func (v *Vertex) reset() {
	v.totals.clear()
	v.Fresh, v.Last, v.Recent, v.Minute = false, Span{}, Span{}, Span{}
}

// observe reports whether the vertex's counters were a new sample of the running attempt.
func (v *Vertex) observe(vertex *metrics.Vertex, now time.Time, uptime float64) bool {
	v.Fresh = false
	counters, running := &vertex.Counters.Value, vertex.Parallelism-vertex.Finished
	if vertex.Finished != v.finished {
		v.finished = vertex.Finished
		v.reset()
	}
	if !vertex.Counters.Known || counters.Subtasks < max(running, 1) || counters.Subtasks > vertex.Parallelism || vertex.State != metrics.VertexRunning {
		return false
	}
	total, ok := totalOf(vertex, uptime)
	// A clock that is ahead of the job's uptime belongs to the attempt before the restart.
	if !ok || counters.BusyMs.Known && total.Seconds*float64(running)/float64(counters.Subtasks) > uptime*1.02+3 {
		return false
	}
	timed, rawBusiest := counters.BusyMs.Known, total.Busiest
	if v.totals.size > 0 {
		previous := v.Total()
		span := total.minus(previous)
		switch {
		case timed != v.Timed || !follows(span, previous, rawBusiest-v.rawBusiest):
			// One such sample is a bad reply. A second means that the counters have begun anew, as in a regional failover.
			if v.totals.size > 1 && (!v.odd || math.Abs(total.Seconds-v.oddClock) < minSampleGap) {
				v.odd, v.oddClock = true, total.Seconds
				return false
			}
			v.reset()
		case span.Seconds > longestSpan:
			v.reset()
		case span.Seconds < minSampleGap, !timed && span.In == 0 && span.Seconds < minuteWindow:
			return false
		default:
			// A sample can be new to us and yet old: the tasks' clock has then moved less than the job's.
			if age := time.Duration(uptime-v.uptime-span.Seconds) * time.Second; age > staleAfter {
				now = now.Add(-age)
			}
			total.Busiest = previous.Busiest + busiestOf(span, rawBusiest-v.rawBusiest, vertex, uptime)
		}
	}
	v.totals.push(total)
	v.Timed, v.rawBusiest, v.sampledAt, v.uptime, v.odd = timed, rawBusiest, now, uptime, false
	if v.totals.size > 1 {
		v.Fresh = true
		v.Last, v.Recent, v.Minute = v.span(0), v.span(recentWindow), v.span(minuteWindow)
	}
	return true
}

// follows reports whether counters can have moved by a span. Flink books a wait when it ends, so times have some slack.
func follows(span, before Span, busiest float64) bool {
	most := 2*max(span.Seconds, 0) + minuteWindow
	return span.Seconds >= -minSampleGap && span.In >= 0 && span.Out >= 0 && !leaps(span.In, before.In) && !leaps(span.Out, before.Out) &&
		math.Abs(span.Busy) <= most && math.Abs(busiest) <= most && math.Abs(span.Backpressured) <= most
}

// leaps reports whether a count is too far beyond the usual one to be believed at first sight.
func leaps(count, usual float64) bool { return count > 1000*max(usual, 10_000) }

// totalOf takes finished subtasks for idle ones. Their clocks have stopped, so only the others tell the time.
func totalOf(vertex *metrics.Vertex, uptime float64) (Span, bool) {
	counters, perSubtask := &vertex.Counters.Value, 1000*float64(vertex.Parallelism-vertex.Finished)
	total := Span{Seconds: uptime, In: counters.RecordsIn, Out: counters.RecordsOut, Backpressured: counters.BackpressuredMs / perSubtask}
	if busy, ok := counters.BusyMs.Get(); ok {
		total.Seconds = (busy + counters.IdleMs + counters.BackpressuredMs) / perSubtask
		total.Busy = busy / (1000 * float64(vertex.Parallelism))
		total.Busiest = counters.BusiestMs.Or(1000*total.Busy) / 1000
	}
	return total, usable(total.Seconds) && usable(total.In) && usable(total.Out) && usable(total.Backpressured) && usable(math.Abs(total.Busiest))
}

// busiestOf is the busiest subtask's busy time in a span. The largest counter follows the subtask that has been busiest
// since the restart. A key that turned hot later, or subtasks that are slow by turns, show only in the gauges.
func busiestOf(span Span, counted float64, vertex *metrics.Vertex, uptime float64) float64 {
	if vertex.Finished > 0 {
		// The gauges may hold the last values of those that have finished, and so may the largest counter.
		return max(counted, span.Busy*float64(vertex.Parallelism)/float64(vertex.Parallelism-vertex.Finished))
	}
	counters, busiest := &vertex.Counters.Value, max(counted, span.Busy)
	gaugeMax, gaugeMean := counters.BusyNowMax.Or(0), counters.BusyNowMean.Or(0)
	if uptime > minuteWindow && gaugeMax > 0.2 && gaugeMean > 0 {
		return max(busiest, min(span.Busy*gaugeMax/gaugeMean, span.Seconds))
	}
	return busiest
}

// span reaches back until it covers the given seconds.
func (v *Vertex) span(seconds float64) Span {
	newest := v.Total()
	back := 1
	for back < v.totals.size-1 && newest.Seconds-v.totals.back(back).Seconds < seconds {
		back++
	}
	return newest.minus(v.totals.back(back))
}

// usable is false for NaN, and for numbers that no counter reaches.
func usable(value float64) bool { return value >= 0 && value < 1e19 }
