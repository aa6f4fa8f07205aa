//go:build e2e && rivals

// Package race runs one load on real Flink and Kafka under flinkscaler and under the Apache
// autoscaler, side by side. docs/race.md has the method and the result.
package race

import (
	"context"
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/flinkscaler/flinkscaler/e2e/stack"
)

var speed = flag.Float64("speed", 1, "play the load this many times faster, to try the test out")

// A lane is a contender with a job and topics of its own.
type lane struct {
	contender
	job     stack.Job
	jobID   string
	feed    *stack.Load
	watch   *stack.Watch
	process *stack.Process
	proxy   *stack.Proxy
}

type race struct {
	*testing.T
	stack      *stack.Stack
	kafka      *stack.Kafka
	flink      *stack.Flink
	lanes      []*lane
	start, end time.Time
}

func TestRace(t *testing.T) {
	r := startCluster(t)
	for _, c := range contenders {
		r.addLane(c)
	}
	for _, l := range r.lanes {
		r.startContender(l)
	}
	r.playLoad()

	results := make([]result, len(r.lanes))
	produced := make([]map[string]int, len(r.lanes))
	for i, l := range r.lanes {
		var err error
		results[i] = result{name: l.name, runs: l.watch.Runs(), requests: l.proxy.Reads() + len(l.proxy.Writes())}
		if results[i].usage, err = usageOf(l.process); err != nil {
			t.Errorf("%s did not last the race: %v", l.name, err)
		}
		l.process.Kill() // a rescale after the end would add duplicates
		produced[i], err = l.feed.Stop(t.Context())
		r.check(err)
	}
	for i, l := range r.lanes {
		out, err := r.kafka.AwaitOutput(t.Context(), l.job, produced[i], 5*time.Minute)
		if err != nil {
			t.Error(err)
		}
		results[i].records, results[i].duplicates = out.Distinct, len(out.Duplicates)
		results[i].lag, err = lagOf(t.Context(), r.kafka, l.job, r.start, r.end)
		r.check(err)
		r.checkWrites(l)
	}
	r.report(results)
}

func (r *race) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func startCluster(t *testing.T) *race {
	r := &race{T: t}
	// The library's release was made for Flink 1.x.
	release, err := stack.FindRelease("1.20")
	r.check(err)
	_, err = stack.FetchApache(t.Context())
	r.check(err)
	r.stack, err = stack.Open(t.Context(), "race")
	r.check(err)
	t.Cleanup(r.stack.Close)
	t.Logf("logs, the timeline and the result are in %s", r.stack.Dir)
	_, err = r.stack.Binary(t.Context())
	r.check(err)
	r.kafka, err = r.stack.StartKafka(t.Context(), stack.KafkaOptions{})
	r.check(err)
	r.flink, err = r.stack.StartFlink(t.Context(), stack.FlinkOptions{
		Release: release, Kafka: r.kafka, Slots: len(contenders) * maxParallelism,
		// The Apache autoscaler's manual asks for a number of key groups with many divisors.
		Config: map[string]string{"pipeline.max-parallelism": "120"},
	}, 1)
	r.check(err)
	return r
}

func (r *race) addLane(c contender) {
	l := &lane{contender: c, job: jobNamed(c.name)}
	var err error
	l.feed, err = r.kafka.Feed(r.Context(), l.job, partitions, 0)
	r.check(err)
	l.jobID, err = r.flink.Submit(r.Context(), l.job)
	r.check(err)
	l.feed.SetRate(load[0].rate)
	watching, stop := context.WithCancel(r.Context())
	r.stack.OnClose(stop)
	l.watch, err = r.flink.Watch(watching, l.jobID)
	r.check(err)
	r.lanes = append(r.lanes, l)
}

func (r *race) startContender(l *lane) {
	if l.policy == "" {
		apache, err := r.stack.StartApache(r.Context(), r.flink.URL, l.name, l.fullOptions())
		r.check(err)
		l.process, l.proxy = apache.Process, apache.Proxy
		return
	}
	sidecar, err := r.stack.StartSidecar(r.Context(), stack.SidecarOptions{
		Name: l.name, FlinkURL: r.flink.URL, Policy: l.fullPolicy(), Args: []string{"--log-level", "debug"},
	})
	r.check(err)
	l.process, l.proxy = sidecar.Process, sidecar.Proxy
}

func (r *race) playLoad() {
	r.start = time.Now()
	r.end = r.start.Add(time.Duration(load[len(load)-1].minute / *speed * float64(time.Minute)))
	r.Logf("the race starts at %s", r.start.Format(time.TimeOnly))
	nextLine := r.start
	for now := r.start; now.Before(r.end); now = time.Now() {
		for _, l := range r.lanes {
			l.feed.SetRate(r.rateAt(now))
		}
		if !now.Before(nextLine) {
			nextLine = nextLine.Add(30 * time.Second)
			r.logProgress(now)
		}
		time.Sleep(200 * time.Millisecond)
	}
}

func (r *race) rateAt(at time.Time) float64 { return rateAt(at.Sub(r.start).Minutes() * *speed) }

func (r *race) logProgress(now time.Time) {
	line := fmt.Sprintf("%4.1f min, %3.0f records/s", now.Sub(r.start).Minutes(), r.rateAt(now))
	for _, l := range r.lanes {
		line += fmt.Sprintf(", %s %v", l.name, l.watch.Current().Parallelism)
	}
	r.Log(line)
}

// checkWrites fails a contender that never acted, or that touched another's job.
func (r *race) checkWrites(l *lane) {
	if *speed == 1 && len(l.proxy.Writes()) == 0 {
		r.Errorf("%s never rescaled its job, see %s", l.name, l.process.LogPath)
	}
	for _, w := range l.proxy.Writes() {
		if !strings.Contains(w.Path, l.jobID) {
			r.Errorf("%s wrote outside its job: %s %s", l.name, w.Method, w.Path)
		}
	}
}
