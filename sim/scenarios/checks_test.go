package scenarios

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/sim"
)

// outcome is a finished run. It holds each decision that differs in kind or reason from the one before.
type outcome struct {
	t *testing.T
	sim.Result
	start     time.Time
	decisions []decision.Decision
	actions   int
}

func (o *outcome) story() string {
	var story strings.Builder
	for _, d := range o.decisions {
		if len(o.decisions) < 80 || d.Kind == decision.Rescale {
			fmt.Fprintf(&story, "\n%9s %s %s: %s", d.At.Sub(o.start).Round(time.Second), d.Kind, d.Reason, d.Message)
		}
	}
	return story.String()
}

// between returns the restarts that took effect in a stretch of the run.
func (o *outcome) between(from, to time.Duration) []sim.Change {
	return slices.DeleteFunc(slices.Clone(o.Changes[1:]), func(c sim.Change) bool {
		return c.At.Before(o.start.Add(from)) || !c.At.Before(o.start.Add(to))
	})
}

func (o *outcome) sizeAt(when time.Duration) sim.Change {
	size := o.Changes[0]
	for _, change := range o.between(0, when) {
		size = change
	}
	return size
}

func (o *outcome) pointAt(when time.Duration) sim.Point {
	i, _ := slices.BinarySearchFunc(o.Series, o.start.Add(when), func(p sim.Point, at time.Time) int { return p.At.Compare(at) })
	return o.Series[min(i, len(o.Series)-1)]
}

// path is a vertex's parallelism at the start and after each restart.
func (o *outcome) path(vertex string) (path []int) {
	for _, change := range o.Changes {
		path = append(path, change.Parallelism[vertex])
	}
	return path
}

func (o *outcome) begun() int {
	return len(slices.DeleteFunc(slices.Clone(o.decisions), func(d decision.Decision) bool { return d.Kind != decision.Rescale }))
}

// said reports whether some decision gave the reason, in words that contain the text.
func (o *outcome) said(reason decision.Reason, text string) bool {
	return slices.ContainsFunc(o.decisions, func(d decision.Decision) bool { return d.Reason == reason && strings.Contains(d.Message, text) })
}

func (o *outcome) check(holds bool, format string, args ...any) {
	o.t.Helper()
	if !holds {
		o.t.Errorf(format, args...)
	}
}

// wantRestarts checks the reasons of the restarts in a stretch.
func (o *outcome) wantRestarts(from, to time.Duration, want ...decision.Reason) {
	o.t.Helper()
	var got []decision.Reason
	for _, change := range o.between(from, to) {
		got = append(got, decision.Reason(change.Reason))
	}
	if !slices.Equal(got, want) {
		o.t.Errorf("restarts from %s to %s: got %v, want %v", from, to, got, want)
	}
}

func (o *outcome) wantPath(vertex string, want ...int) {
	o.t.Helper()
	if got := o.path(vertex); !slices.Equal(got, want) {
		o.t.Errorf("%q ran at %v, want %v", vertex, got, want)
	}
}

func (o *outcome) wantSaid(reason decision.Reason, text string) {
	o.t.Helper()
	o.check(o.said(reason, text), "no decision said %s: %s", reason, text)
}

func (o *outcome) wantNeverSaid(reason decision.Reason) {
	o.t.Helper()
	o.check(!o.said(reason, ""), "a decision said %s", reason)
}

func (o *outcome) wantCaughtUpAt(when time.Duration) {
	o.t.Helper()
	lag := o.pointAt(when).LagSeconds
	o.check(lag < 10, "still %.0f s behind at %s", lag, when)
}

// wantCaughtUp checks the end of the run.
func (o *outcome) wantCaughtUp() {
	o.t.Helper()
	o.wantCaughtUpAt(o.Series[len(o.Series)-1].At.Sub(o.start))
}
