// Package fidelity compares the simulator with a recorded run on real Flink and Kafka.
package fidelity

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flinkscaler/flinkscaler/e2e/e2etest"
)

var recordPath = flag.String("record", "testdata/record.json", "the real run to compare with")

// record is what happened in a real run. Times are seconds since its start.
type record struct {
	Flink string `json:"flink"`
	// Start matters because the product plans at every fifth minute of the clock.
	Start   time.Time `json:"start"`
	Seconds float64   `json:"seconds"`
	Load    []point   `json:"load"`
	// Actions are the sidecar's, and Runs what Flink made of them.
	Actions      []action `json:"actions"`
	Runs         []run    `json:"runs"`
	TaskManagers []lease  `json:"taskManagers"`
	// Lag is the age of the oldest unread record at each whole second.
	Lag []float64 `json:"lag"`
}

// point is a corner of the load, which is linear between two of them.
type point struct {
	At   float64 `json:"at"`
	Rate float64 `json:"rate"`
}

// action has one of its last three fields set.
type action struct {
	At           float64 `json:"at"`
	TaskManagers int     `json:"taskManagers,omitempty"`
	Bounds       []int   `json:"bounds,omitempty"`
	Checkpoint   bool    `json:"checkpoint,omitempty"`
}

// run is the job's life from one restart to the next. The first began before the record did.
type run struct {
	At          float64 `json:"at"`
	Parallelism []int   `json:"parallelism"`
}

// lease is the time from the request for a TaskManager until its process ended, or the record did.
type lease struct {
	From float64 `json:"from"`
	To   float64 `json:"to"`
}

func loadRecord(t *testing.T) *record {
	text, err := os.ReadFile(*recordPath)
	e2etest.Check(t, err)
	var r record
	e2etest.Check(t, json.Unmarshal(text, &r))
	return &r
}

// figures are what a real run and a simulated one are compared by.
type figures struct {
	slotHours, peakLag float64
	rescales           int
}

func (r *record) figures(slots int) figures {
	f := figures{peakLag: slices.Max(r.Lag), rescales: len(r.Runs) - 1}
	for _, l := range r.TaskManagers {
		f.slotHours += (l.To - l.From) / 3600 * float64(slots)
	}
	return f
}

func (f figures) String() string {
	return fmt.Sprintf("%.3f slot-hours, peak lag %.1f s, %d rescales", f.slotHours, f.peakLag, f.rescales)
}

// peakAround is the largest lag within half a minute of a restart.
func peakAround(lag []float64, at float64) float64 {
	return slices.Max(lag[max(int(at)-30, 0):min(int(at)+30, len(lag))])
}

// story has a line for each rescale.
func story(runs []run, lag []float64) string {
	var text strings.Builder
	for _, r := range runs[1:] {
		fmt.Fprintf(&text, "%6.1f s: %v, lag %.1f s\n", r.At, r.Parallelism, peakAround(lag, r.At))
	}
	return text.String()
}
