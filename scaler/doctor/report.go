package doctor

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/scaler/rescale"
	"github.com/flinkscaler/flinkscaler/scaler/words"
)

// Level is how much a finding matters.
type Level string

const (
	Pass Level = "pass"
	// Note is something to know before turning scaling on.
	Note Level = "note"
	// Warn means that scaling works, but later, dearer or less safely than it could.
	Warn Level = "warn"
	// Fail means that scaling does not work.
	Fail Level = "fail"
)

// Check is one finding. A name can occur more than once.
type Check struct {
	Name    string `json:"name"`
	Level   Level  `json:"level"`
	Finding string `json:"finding"`
	Cure    string `json:"cure,omitempty"`
}

func pass(name, finding string) Check       { return Check{name, Pass, finding, ""} }
func note(name, finding, cure string) Check { return Check{name, Note, finding, cure} }
func warn(name, finding, cure string) Check { return Check{name, Warn, finding, cure} }
func fail(name, finding, cure string) Check { return Check{name, Fail, finding, cure} }

// judge words an obstacle as the sidecar's log does, where the cure follows a semicolon.
func judge(name string, obstacle rescale.Obstacle, level Level, fine string) Check {
	if !obstacle.Stands() {
		return pass(name, fine)
	}
	finding, cure, _ := strings.Cut(obstacle.Message, "; ")
	return Check{name, level, finding, cure}
}

// orPass stands in for a list without findings.
func orPass(found []Check, name, fine string) []Check {
	if len(found) == 0 {
		return []Check{pass(name, fine)}
	}
	return found
}

// Report is the result of an examination.
type Report struct {
	FlinkURL     string      `json:"flinkUrl"`
	FlinkVersion string      `json:"flinkVersion"`
	TaskManagers int         `json:"taskManagers"`
	Cluster      []Check     `json:"cluster"`
	Jobs         []JobReport `json:"jobs"`
}

// JobReport is about one job. A nil number is unknown.
type JobReport struct {
	Name        string        `json:"name"`
	ID          string        `json:"id"`
	Off         bool          `json:"off,omitempty"`
	Checks      []Check       `json:"checks"`
	Size        decision.Size `json:"size,omitzero"`
	Needed      decision.Size `json:"needed,omitzero"`
	ArrivalRate *float64      `json:"arrivalRate"`
	Capacity    *float64      `json:"capacity"`
	LagSeconds  *float64      `json:"lagSeconds"`
}

// Count is the number of checks at a level.
func (r *Report) Count(level Level) int {
	count := countOf(r.Cluster, level)
	for _, job := range r.Jobs {
		count += countOf(job.Checks, level)
	}
	return count
}

func countOf(checks []Check, level Level) (count int) {
	for _, check := range checks {
		if check.Level == level {
			count++
		}
	}
	return count
}

// WriteJSON writes the report for programs.
func (r *Report) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(r)
}

// WriteText writes the report for people.
func (r *Report) WriteText(w io.Writer) error {
	var text strings.Builder
	fmt.Fprintf(&text, "%s at %s, %s\n", strings.TrimSpace("Flink "+r.FlinkVersion), r.FlinkURL, words.Plural(r.TaskManagers, "TaskManager"))
	writeChecks(&text, r.Cluster)
	for _, job := range r.Jobs {
		verdict := "can be scaled"
		if job.Off {
			verdict = "is left alone"
		} else if countOf(job.Checks, Fail) > 0 {
			verdict = "cannot be scaled yet"
		} else if countOf(r.Cluster, Fail) > 0 {
			verdict = "can be scaled once the cluster's checks pass"
		}
		fmt.Fprintf(&text, "\nJob %q %s\n", job.Name, verdict)
		writeChecks(&text, job.Checks)
		if len(job.Needed.Vertices) > 0 && len(job.Needed.Vertices) == len(job.Size.Vertices) {
			fmt.Fprintf(&text, "\n  %6s %10s  vertex\n", "has", "would get")
			for i, vertex := range job.Size.Vertices {
				fmt.Fprintf(&text, "  %6d %10d  %.100s\n", vertex.Parallelism, job.Needed.Vertices[i].Parallelism, words.Printable(vertex.Name))
			}
		}
	}
	fmt.Fprintf(&text, "\n%s, %s, %s\n", words.Plural(len(r.Jobs), "job"), words.Plural(r.Count(Fail), "failed check"), words.Plural(r.Count(Warn), "warning"))
	_, err := io.WriteString(w, text.String())
	return err
}

func writeChecks(text *strings.Builder, checks []Check) {
	for _, check := range checks {
		level := string(check.Level)
		if check.Level == Warn || check.Level == Fail {
			level = strings.ToUpper(level)
		}
		fmt.Fprintf(text, "  %s  %-16s %s\n", level, check.Name, words.Printable(check.Finding))
		if check.Cure != "" {
			fmt.Fprintf(text, "%25s-> %s\n", "", words.Printable(check.Cure))
		}
	}
}

// Err is nil unless a check has failed.
func (r *Report) Err() error {
	if failed := r.Count(Fail); failed > 0 {
		return fmt.Errorf("%s failed", words.Plural(failed, "check"))
	}
	return nil
}
