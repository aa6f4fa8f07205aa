// Package capture describes a live job to the simulator: a job model from its counters, and a trace from its history.
package capture

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/metrics/prometheus"
	"github.com/flinkscaler/flinkscaler/scaler/doctor"
	"github.com/flinkscaler/flinkscaler/scaler/words"
	"github.com/flinkscaler/flinkscaler/sim/jobmodel"
	"github.com/flinkscaler/flinkscaler/sim/trace"
)

// The files that a capture writes.
const (
	JobFile   = "job.yaml"
	TraceFile = "trace.csv"
)

// Request says which job to capture, and where to.
type Request struct {
	Watch doctor.Watch
	// Prometheus is nil for a job model alone.
	Prometheus *prometheus.Client
	// History is asked with Until set to the JobManager's clock.
	History prometheus.HistoryQuery
	Folder  string
	// Overwrite allows replacing the files of an earlier capture, which the user may have corrected.
	Overwrite bool
}

// Capture is a job as the simulator takes it.
type Capture struct {
	Job *jobmodel.Job
	// Trace is nil without Prometheus.
	Trace *trace.Trace
	// TaskManagers is how many the job fills now.
	TaskManagers int
	// Assumed lists what the model holds that could not be measured, and Notes what to know of the trace.
	Assumed, Notes []string
}

// Run measures the job, writes its files and tells out what they hold.
func (r Request) Run(ctx context.Context, out io.Writer) error {
	files := []string{JobFile}
	if r.Prometheus != nil {
		files = append(files, TraceFile)
	}
	for _, name := range files {
		path := filepath.Join(r.Folder, name)
		if _, err := os.Lstat(path); !r.Overwrite && err == nil {
			return fmt.Errorf("%s exists; choose another folder with --out, or replace it with --force", path)
		} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	captured, err := r.take(ctx)
	if err != nil {
		return err
	}
	if err := captured.write(r.Folder); err != nil {
		return err
	}
	_, err = io.WriteString(out, captured.summary(r.Folder))
	return err
}

func (r Request) take(ctx context.Context) (*Capture, error) {
	// The policy is only for its partition counts: a job that it turns off must be measured too.
	policy := r.Watch.Policy
	r.Watch.Policy = nil
	// One look first, so that a mistake in the request is not found only after the wait.
	glance := r.Watch
	glance.For = 0
	survey, err := glance.Run(ctx)
	if err != nil {
		return nil, err
	}
	job, err := onlyJob(survey)
	if err != nil {
		return nil, err
	}
	history, err := r.history(ctx, job)
	if err != nil {
		return nil, err
	}

	glanced := job.Vertices
	r.Watch.Job = job.ID
	if survey, err = r.Watch.Run(ctx); err != nil {
		return nil, err
	}
	if job, err = onlyJob(survey); err != nil {
		return nil, err
	}
	if !job.Measured() {
		return nil, fmt.Errorf("the metrics of job %q could not be measured; flinkscaler doctor tells why", job.Name)
	}
	// The first look can come before Flink has listed the topics that the rate query names.
	sameTopics := func(a, b metrics.Vertex) bool { return slices.Equal(a.Source.Topics, b.Source.Topics) }
	if r.History.Rate != "" && !slices.EqualFunc(glanced, job.Vertices, sameTopics) {
		if history, err = r.history(ctx, job); err != nil {
			return nil, err
		}
	}
	captured := &Capture{TaskManagers: job.Status.Size.TaskManagers}
	captured.model(&survey.Cluster, job, policy)
	for _, fault := range survey.Faults {
		captured.Notes = append(captured.Notes, fault.Message)
	}
	if history != nil {
		err = captured.trace(history)
	}
	return captured, err
}

// history is nil without Prometheus.
func (r Request) history(ctx context.Context, job *doctor.Job) (history *prometheus.History, err error) {
	if r.Prometheus != nil {
		r.History.Until = job.Now
		history, err = r.Prometheus.History(ctx, &job.Job, r.History)
	}
	return history, err
}

func onlyJob(survey *doctor.Survey) (*doctor.Job, error) {
	if len(survey.Jobs) != 1 {
		var running []string
		for _, job := range survey.Jobs {
			running = append(running, fmt.Sprintf("\n  %s  %q", job.ID, job.Name))
		}
		if len(running) == 0 {
			return nil, errors.New("no job is running")
		}
		return nil, fmt.Errorf("choose one job with --job, by its name or id:%s", strings.Join(running, ""))
	}
	switch job := &survey.Jobs[0]; {
	case job.Unreadable != "":
		return nil, fmt.Errorf("job %q could not be read: %s", job.Name, job.Unreadable)
	case job.Setup.Batch:
		return nil, fmt.Errorf("job %q is a batch job, and the simulator runs streaming jobs", job.Name)
	case len(job.Vertices) == 0:
		return nil, fmt.Errorf("job %q is not running", job.Name)
	default:
		return job, nil
	}
}

func (c *Capture) write(folder string) error {
	var model, rates bytes.Buffer
	model.WriteString("# Captured from a running job. These could not be measured, so correct them if you know better:\n")
	for _, assumed := range c.Assumed {
		fmt.Fprintf(&model, "# - %s\n", assumed)
	}
	if err := jobmodel.Write(&model, c.Job); err != nil {
		return fmt.Errorf("the simulator cannot model this job: %w", err)
	}
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	if c.Trace != nil {
		if err := trace.Write(&rates, c.Trace); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(folder, TraceFile), rates.Bytes(), 0o644); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(folder, JobFile), model.Bytes(), 0o644)
}

func (c *Capture) summary(folder string) string {
	var text strings.Builder
	jobPath, tracePath := filepath.Join(folder, JobFile), filepath.Join(folder, TraceFile)
	fmt.Fprintf(&text, "Wrote %s, a model of job %q. It assumes:\n", jobPath, c.Job.Name)
	for _, assumed := range c.Assumed {
		fmt.Fprintf(&text, "  - %s\n", assumed)
	}
	arguments := "--job " + shellWord(jobPath)
	if c.Trace == nil {
		text.WriteString("Wrote no trace, since --prometheus-url is not set. Give simulate a CSV of the job's input rate with --trace, or a --shape.\n")
	} else {
		arguments += " --trace " + shellWord(tracePath)
		fmt.Fprintf(&text, "Wrote %s: %s from %s, with a median of %s records/s and a peak of %s.\n", tracePath, words.Period(c.Trace.Duration()),
			c.Trace.Start.UTC().Format(time.RFC3339), words.Amount(c.Trace.Quantile(0.5)), words.Amount(c.Trace.Quantile(1)))
	}
	for _, note := range c.Notes {
		fmt.Fprintf(&text, "  - %s\n", note)
	}
	if c.Trace != nil {
		fmt.Fprintf(&text, "At its present size the job would use %.1f TaskManager-hours in that time. To compare:\n", float64(c.TaskManagers)*c.Trace.Duration().Hours())
		fmt.Fprintf(&text, "\n  flinkscaler simulate %s --report report.html\n  flinkscaler tune %[1]s\n", arguments)
	}
	return text.String()
}

func shellWord(path string) string {
	if !strings.ContainsAny(path, " \t\n\"'`$&;|<>()[]{}*?!#~\\") {
		return path
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}
