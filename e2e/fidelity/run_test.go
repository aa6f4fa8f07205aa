//go:build e2e && fidelity

package fidelity

import (
	"context"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/flinkscaler/flinkscaler/e2e/e2etest"
	"github.com/flinkscaler/flinkscaler/e2e/stack"
	"github.com/flinkscaler/flinkscaler/sim/sidecar"
)

var length = flag.Duration("length", 0, "end the real run early, to try the test out")

// load has a fivefold step, a fall, a ramp and another fall. A TaskManager carries 125 records a second.
var load = []point{{0, 80}, {90, 80}, {90, 400}, {450, 400}, {450, 170}, {660, 170}, {780, 290}, {990, 290}, {990, 70}, {1230, 70}}

var job = stack.Job{
	Kind: "flinkscaler.Timed", Name: "orders", Parallelism: 2,
	SourceCost: 5 * time.Millisecond, WorkCost: 16 * time.Millisecond, CountCost: 2500 * time.Microsecond,
}

// experiment is a real run under way. It asks Flink nothing, since a request would move the
// moments at which Flink fetches the metrics that the sidecar reads.
type experiment struct {
	*testing.T
	stack   *stack.Stack
	flink   *stack.Flink
	details stack.JobDetails
	feed    *stack.Load
	reads   *readTimes
	fleet   *fleet
	sidecar *stack.Sidecar
	start   time.Time
}

// TestRealRun records the load on an application cluster whose TaskManagers the sidecar starts and stops.
func TestRealRun(t *testing.T) {
	e := startExperiment(t)
	tr := traceOf(e.start, load)
	if *length > 0 {
		tr = tr.Head(*length)
	}
	model := modelOf(t, &record{Start: e.start, Load: load})
	arrivals, err := model.Job.Arrivals(model.Trace)
	e2etest.Check(t, err)
	rate, nextSave := arrivals[0].Cursor(), time.Duration(0)
	for elapsed := time.Since(e.start); elapsed < tr.Duration(); elapsed = time.Since(e.start) {
		e.feed.SetRate(rate.Rate(elapsed.Seconds()))
		if err := e.fleet.follow(); err != nil {
			t.Error(err) // the rest of the run is still worth having
		}
		if elapsed >= nextSave {
			nextSave += 30 * time.Second
			r := e.save(elapsed)
			t.Logf("%4.0f s: %3.0f records/s, lag %4.1f s, runs %v", r.Seconds, rate.Rate(r.Seconds), r.Lag[max(len(r.Lag)-6, 0)], r.Runs)
		}
		time.Sleep(100 * time.Millisecond)
	}
	end := e.start.Add(tr.Duration())
	if err := stack.Await(t.Context(), time.Minute, func() error { return e.reads.allReadUpTo(end) }); err != nil {
		t.Error(err)
	}
	compare(t, e.save(tr.Duration()))
}

// TestRecordedRun repeats the comparison without a cluster. It holds only while the product decides as it did then.
func TestRecordedRun(t *testing.T) { compare(t, loadRecord(t)) }

// compare lets the product decide for itself in the simulator, under the recorded load.
func compare(t *testing.T, r *record) {
	c := modelOf(t, r)
	agree(t, r, c, sidecar.New(c.Policy))
}

func startExperiment(t *testing.T) *experiment {
	ctx, cancel := context.WithCancel(t.Context())
	release, err := stack.FindRelease("2.2")
	e2etest.Check(t, err)
	policy, err := os.ReadFile(policyPath)
	e2etest.Check(t, err)
	s, err := stack.Open(ctx, "fidelity")
	t.Cleanup(cancel)
	e2etest.Check(t, err)
	t.Cleanup(s.Close)
	t.Logf("logs and record.json are in %s", s.Dir)

	e := &experiment{T: t, stack: s}
	binary, err := s.Binary(ctx)
	e2etest.Check(t, err)
	kafka, err := s.StartKafka(ctx, stack.KafkaOptions{})
	e2etest.Check(t, err)
	e.feed, err = kafka.Feed(ctx, job, 12, 1)
	e2etest.Check(t, err)
	e.reads, err = followReads(ctx, kafka)
	e2etest.Check(t, err)
	e.flink, err = s.NewFlink(ctx, stack.FlinkOptions{Release: release, Kafka: kafka, Application: &job})
	e2etest.Check(t, err)
	processes, err := e.flink.StartAll(ctx, 1)
	e2etest.Check(t, err)
	id, err := e.flink.FindJob(ctx, job.Name)
	e2etest.Check(t, err)
	e.details, err = e.flink.AwaitRunning(ctx, id)
	e2etest.Check(t, err)
	e.fleet, err = newFleet(s, e.flink, processes[1])
	e2etest.Check(t, err)

	// The simulated job starts warm and with no backlog, so the real one must too.
	e.feed.SetRate(load[0].Rate)
	warm := time.Now().Add(12 * time.Second)
	e2etest.Check(t, stack.Await(ctx, time.Minute, func() error { return e.reads.allReadUpTo(warm) }))
	e.start = time.Now()
	e.sidecar, err = s.StartSidecar(ctx, stack.SidecarOptions{
		FlinkURL: e.flink.URL, Binary: binary, Policy: string(policy), Env: e.fleet.env(), Args: []string{"--log-level", "debug"},
	})
	e2etest.Check(t, err)
	return e
}

// save writes the record of the run so far.
func (e *experiment) save(elapsed time.Duration) *record {
	r := e.record(elapsed)
	text, err := json.Marshal(r)
	if err == nil {
		err = os.WriteFile(filepath.Join(e.stack.Dir, "record.json"), append(text, '\n'), 0o644)
	}
	if err != nil {
		e.Error(err)
	}
	return r
}
