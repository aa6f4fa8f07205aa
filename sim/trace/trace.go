// Package trace holds a job's input rate over time, and reads and writes the files that users have it in.
package trace

import (
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"
)

// Trace is one or more rates in records/s, linear between rows. It is read-only once built.
type Trace struct {
	Start time.Time
	// Seconds is each row's time since Start. It begins at 0, rises strictly and has at least two entries.
	Seconds []float64
	// Columns is one rate for the whole job, or one for each source.
	Columns []Column
	// Notes tell the user what the reader assumed or filled in.
	Notes []string
}

// Column is a rate for each row of its trace.
type Column struct {
	Name  string
	Rates []float64
}

// Point is a rate at a time since the start of a trace.
type Point struct {
	At   time.Duration
	Rate float64
}

// DefaultStart is a Monday at midnight. Traces with no dates of their own begin then.
var DefaultStart = time.Date(2025, time.January, 6, 0, 0, 0, 0, time.UTC)

// FromPoints builds a trace from two or more points in order of time, the first at 0.
// Two points at one time make a step, which takes a millisecond.
func FromPoints(start time.Time, points ...Point) *Trace {
	seconds, rates := make([]float64, len(points)), make([]float64, len(points))
	for i, p := range points {
		seconds[i], rates[i] = p.At.Seconds(), p.Rate
		if i > 0 && seconds[i] <= seconds[i-1] {
			seconds[i] = seconds[i-1] + 0.001
		}
	}
	return &Trace{Start: start, Seconds: seconds, Columns: []Column{{Name: "value", Rates: rates}}}
}

// FromFunc samples rate at each step, and at the end.
func FromFunc(start time.Time, length, step time.Duration, rate func(at time.Duration) float64) *Trace {
	points := make([]Point, 0, length/step+2)
	for at := time.Duration(0); at < length; at += step {
		points = append(points, Point{at, rate(at)})
	}
	return FromPoints(start, append(points, Point{length, rate(length)})...)
}

// Duration is the time from the first row to the last.
func (t *Trace) Duration() time.Duration { return duration(t.Seconds[len(t.Seconds)-1]) }

// Time is the moment that lies the given seconds after the start.
func (t *Trace) Time(seconds float64) time.Time { return t.Start.Add(duration(seconds)) }

func duration(seconds float64) time.Duration {
	return time.Duration(seconds * float64(time.Second)).Round(time.Millisecond)
}

// Head is the first part of the trace, or all of it if it is no longer than length.
func (t *Trace) Head(length time.Duration) *Trace {
	end := length.Seconds()
	rows := sort.SearchFloat64s(t.Seconds, end)
	if rows == 0 || rows == len(t.Seconds) {
		return t
	}
	head := &Trace{Start: t.Start, Seconds: append(t.Seconds[:rows:rows], end), Notes: t.Notes}
	part := (end - t.Seconds[rows-1]) / (t.Seconds[rows] - t.Seconds[rows-1])
	for _, c := range t.Columns {
		head.Columns = append(head.Columns, Column{c.Name, append(c.Rates[:rows:rows], c.Rates[rows-1]+part*(c.Rates[rows]-c.Rates[rows-1]))})
	}
	return head
}

// Quantile is the q-quantile of the rows' total rates, linear between ranks.
func (t *Trace) Quantile(q float64) float64 {
	totals := make([]float64, len(t.Seconds))
	for _, column := range t.Columns {
		for i, rate := range column.Rates {
			totals[i] += rate
		}
	}
	slices.Sort(totals)
	rank := q * float64(len(totals)-1)
	below := int(rank)
	above := min(below+1, len(totals)-1)
	return totals[below] + (totals[above]-totals[below])*(rank-float64(below))
}

// Column finds a column by its name, in any letter case if there is no exact match. It returns nil if there is none.
func (t *Trace) Column(name string) *Column {
	i := slices.IndexFunc(t.Columns, func(c Column) bool { return c.Name == name })
	if i < 0 {
		i = slices.IndexFunc(t.Columns, func(c Column) bool { return strings.EqualFold(c.Name, strings.TrimSpace(name)) })
	}
	if i < 0 {
		return nil
	}
	return &t.Columns[i]
}

// ColumnNames lists the columns for a message.
func (t *Trace) ColumnNames() string {
	names := make([]string, len(t.Columns))
	for i, column := range t.Columns {
		names[i] = column.Name
	}
	return quoteAll(names)
}

func quoteAll(names []string) string {
	const most = 8
	var quoted []string
	for _, name := range names[:min(most, len(names))] {
		quoted = append(quoted, quote(name))
	}
	if len(names) > most {
		quoted = append(quoted, "...")
	}
	return strings.Join(quoted, ", ")
}

// quote makes text from a file safe and short enough for a message.
func quote(text string) string {
	const most = 120
	if len(text) > most {
		text = strings.ToValidUTF8(text[:most], "") + "..."
	}
	return strconv.Quote(text)
}
