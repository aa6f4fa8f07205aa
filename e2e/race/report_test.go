//go:build e2e && rivals

package race

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/flinkscaler/flinkscaler/e2e/stack"
)

type result struct {
	usage
	name                          string
	runs                          []stack.Run
	lag                           []float64 // in seconds, for each second
	requests, records, duplicates int
}

// slotsAt counts a restart at the size before it.
func (res result) slotsAt(at time.Time) int {
	current := res.runs[0]
	for _, run := range res.runs {
		if !run.Since.After(at) {
			current = run
		}
	}
	return current.Slots()
}

func (r *race) second(n int) time.Time { return r.start.Add(time.Duration(n) * time.Second) }

func (r *race) report(results []result) {
	table := r.table(results)
	r.Log("\n" + table)
	for name, text := range map[string]string{"result.md": table, "timeline.csv": r.timeline(results), "events.txt": r.events(results)} {
		r.check(os.WriteFile(filepath.Join(r.stack.Dir, name), []byte(text), 0o644))
	}
}

func (r *race) table(results []result) string {
	var text strings.Builder
	text.WriteString("| Contender | Slot-hours | Late minutes | Peak lag | Mean lag | Rescales | Duplicates | Records | Peak memory | CPU | Requests |\n")
	text.WriteString(strings.Repeat("|---", 11) + "|\n")
	for _, res := range results {
		var slotSeconds, lateSeconds, lagSum float64
		for n, lag := range res.lag {
			slotSeconds += float64(res.slotsAt(r.second(n)))
			lagSum += lag
			if lag > lagGoal.Seconds() {
				lateSeconds++
			}
		}
		fmt.Fprintf(&text, "| `%s` | %.2f | %.1f | %.0f s | %.1f s | %d | %d | %d | %.0f MB | %.1f s | %d |\n",
			res.name, slotSeconds/3600, lateSeconds/60, slices.Max(res.lag), lagSum/float64(len(res.lag)), len(res.runs)-1,
			res.duplicates, res.records, res.peakMB, res.cpuSeconds, res.requests)
	}
	return text.String()
}

// timeline has a row for each second. With --column rate it is also a trace for flinkscaler simulate.
func (r *race) timeline(results []result) string {
	var text strings.Builder
	text.WriteString("timestamp,rate")
	for _, res := range results {
		fmt.Fprintf(&text, ",%s slots,%[1]s lag", res.name)
	}
	for n := range results[0].lag {
		at := r.second(n)
		fmt.Fprintf(&text, "\n%s,%.1f", at.UTC().Format(time.RFC3339), r.rateAt(at))
		for _, res := range results {
			fmt.Fprintf(&text, ",%d,%.1f", res.slotsAt(at), res.lag[n])
		}
	}
	return text.String() + "\n"
}

// events lists each contender's writes and its job's restarts. The reasons are in the contender's log.
func (r *race) events(results []result) string {
	var lines []string
	add := func(at time.Time, name, what string) {
		lines = append(lines, fmt.Sprintf("%s %5.1f min %-17s %s\n", at.UTC().Format(time.RFC3339), at.Sub(r.start).Minutes(), name, what))
	}
	for i, l := range r.lanes {
		for _, w := range l.proxy.Writes() {
			add(w.At, l.name, fmt.Sprint(w.Method, " ", w.Path, " ", strings.TrimSpace(w.Body)))
		}
		for _, run := range results[i].runs {
			add(run.Since, l.name, fmt.Sprint("runs at ", run.Parallelism))
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, "")
}
