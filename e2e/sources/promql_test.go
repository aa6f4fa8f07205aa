//go:build e2e

package sources

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/common/model"

	"github.com/flinkscaler/flinkscaler/e2e/e2etest"
	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/metrics/prometheus"
)

const awkwardName = `orders "eu" (a|b)`

func subtask(jobID string, attempt, index int) (task, operator model.LabelSet) {
	task = model.LabelSet{
		"job_id": model.LabelValue(jobID), "job_name": "orders__eu___a_b_", "task_id": "source", "tm_id": model.LabelValue(fmt.Sprint("tm_", index)),
		"subtask_index": model.LabelValue(fmt.Sprint(index)), "task_attempt_id": model.LabelValue(fmt.Sprint(jobID, "_", index, "_", attempt)),
	}
	return task, task.Merge(model.LabelSet{"operator_id": "source", "operator_name": "Source:_orders"})
}

func madeUpJob(now time.Time, uptime time.Duration) *metrics.Job {
	return &metrics.Job{
		ID: "new", Name: awkwardName, State: metrics.JobRunning, Now: now, RunningSince: now.Add(-uptime),
		Vertices: []metrics.Vertex{{ID: "source", Name: "Source: orders -> parse", Parallelism: 2, State: metrics.VertexRunning}},
	}
}

// The job cannot keep up with its daily peak, restarts every 7 hours, is redeployed once, and is not scraped for 3 hours.
func TestPromQLRecoversWeeksOfArrivals(t *testing.T) {
	const minutes, capacity = 28 * 24 * 60, 130.0
	server, now := startMadeUp(t), time.Now().Truncate(time.Minute)
	arrivalAt := func(at time.Time) float64 { return 100 + 50*math.Sin(2*math.Pi*float64(at.Unix())/86400) }
	var read, backlog, idle float64
	for minute := range minutes + 1 {
		at := now.Add(time.Duration(minute-minutes) * time.Minute)
		if minute%420 == 17 {
			read = 0
		}
		backlog += 60 * arrivalAt(at)
		taken := min(backlog, 60*capacity)
		read, backlog, idle = read+taken, backlog-taken, idle+1000
		if minute > 5000 && minute < 5180 {
			continue
		}
		for index := range 2 {
			task, operator := subtask(map[bool]string{true: "old", false: "new"}[minute < 420*40+17], (minute+403)/420, index)
			server.add("accumulateIdleTimeMs", task, at, idle)
			server.add("operator_numRecordsIn", operator, at, read/2)
			server.add("operator_pendingRecords", operator, at, backlog/2)
		}
	}
	server.send(t)

	began := time.Now()
	client := e2etest.Must(prometheus.New(prometheus.Config{URL: server.url}))(t)
	history := e2etest.Must(client.History(t.Context(), madeUpJob(now, time.Hour), prometheus.HistoryQuery{Until: now, Span: minutes * time.Minute, Step: time.Minute}))(t)
	var errs []float64
	for step, rate := range history.Total() {
		if !math.IsNaN(rate) {
			errs = append(errs, math.Abs(rate/arrivalAt(history.Start.Add(time.Duration(step)*history.Step+history.Step/2))-1))
		}
	}
	slices.Sort(errs)
	steps, typical, worst := len(history.Total()), errs[len(errs)*99/100], errs[len(errs)-1]
	t.Logf("%d steps of %s in %s, %d known; 99%% are within %.1f%%, the worst %.0f%%", steps, history.Step, time.Since(began), len(errs), 100*typical, 100*worst)
	if steps <= 11_000 || len(errs) < steps*97/100 || len(errs) > steps-55 || typical > 0.03 || worst > 0.1 || history.Overlap || history.ReadOnly {
		t.Errorf("want over 11,000 steps, the 3 hours as a gap, 99%% within 3%% and all within 10%%; overlap %t, read only %t", history.Overlap, history.ReadOnly)
	}
}

// Many sites drop task_attempt_id, so that a restart makes no new series.
func TestPromQLNeedsNoAttemptLabel(t *testing.T) {
	const minutes = 30
	server, now := startMadeUp(t), time.Now()
	for minute := range minutes + 1 {
		at := now.Add(time.Duration(minute-minutes)*time.Minute - time.Second)
		for index := range 2 {
			task, operator := subtask("new", 0, index)
			delete(task, "task_attempt_id")
			delete(operator, "task_attempt_id")
			for _, name := range []string{"accumulateBusyTimeMs", "accumulateIdleTimeMs", "accumulateBackPressuredTimeMs", "numRecordsIn", "numRecordsOut"} {
				server.add(name, task, at, float64(minute))
			}
			server.add("operator_numRecordsIn", operator, at, float64(600*minute))
			server.add("operator_currentEmitEventTimeLag", operator, at, float64(1000+1000*index))
		}
	}
	server.send(t)

	client, job := e2etest.Must(prometheus.New(prometheus.Config{URL: server.url}))(t), madeUpJob(now, 10*time.Minute)
	e2etest.Check(t, prometheus.NewScrapes(client).Fill(t.Context(), &metrics.Cluster{}, []*metrics.Job{job}, false))
	if source := job.Vertices[0]; source.Counters.Value.Subtasks != 2 || source.Source.EmitLagSeconds != metrics.Some(2.0) {
		t.Errorf("got %+v; want 2 subtasks, and records 2 s old", source)
	}
	rates := e2etest.Must(client.History(t.Context(), job, prometheus.HistoryQuery{Until: now, Span: 15 * time.Minute, Step: time.Minute}))(t).Total()
	if rate := rates[len(rates)/2]; !(math.Abs(rate-20) < 0.5) {
		t.Errorf("the history is %v; want 20, from both subtasks", rates)
	}
}

// The job has just shrunk from 4 subtasks to 2, the old series linger, and two replicas scrape each TaskManager at its own moment.
func TestPromQLCountsTheRunningAttemptOnce(t *testing.T) {
	server, now := startMadeUp(t), time.Now()
	scrape := func(attempt, index int, ago time.Duration, seconds float64) {
		for _, replica := range []model.LabelValue{"a", "b"} {
			task, operator := subtask("new", attempt, index)
			task["replica"], operator["replica"] = replica, replica
			at := now.Add(-ago)
			for name, rate := range map[string]float64{"accumulateBusyTimeMs": 600, "accumulateIdleTimeMs": 300, "accumulateBackPressuredTimeMs": 100, "numRecordsIn": 0, "numRecordsOut": 5} {
				server.add(name, task, at, rate*seconds)
			}
			server.add("busyTimeMsPerSecond", task, at, 600)
			server.add("operator_numRecordsIn", operator, at, 10*seconds)
			server.add("operator_numRecordsIn", operator.Merge(model.LabelSet{"operator_id": "chained", "operator_name": "parse"}), at, 7*seconds)
			server.add("operator_pendingRecords", operator, at, 50)
			for partition := range 3 {
				number := model.LabelValue(fmt.Sprint(3*index + partition))
				server.add("operator_KafkaSourceReader_topic_partition_currentOffset", operator.Merge(model.LabelSet{"topic": "orders", "partition": number}), at, 1)
			}
		}
	}
	for index := range 4 {
		scrape(0, index, 70*time.Second, 5000)
	}
	scrape(1, 1, 35*time.Second, 25)
	scrape(1, 0, 20*time.Second, 40)
	scrape(1, 1, 5*time.Second, 55)
	server.send(t)

	job := madeUpJob(now, time.Minute)
	scrapes := prometheus.NewScrapes(e2etest.Must(prometheus.New(prometheus.Config{URL: server.url, Selector: `replica=~"a|b"`}))(t))
	e2etest.Check(t, scrapes.Fill(t.Context(), &metrics.Cluster{}, []*metrics.Job{job}, false))
	want := metrics.Counters{
		Subtasks: 2, RecordsIn: 650, RecordsOut: 325, BusyMs: metrics.Some(39_000.0), IdleMs: 19_500, BackpressuredMs: 6500,
		BusiestMs: metrics.Some(24_000.0), BusyNowMax: metrics.Some(0.6), BusyNowMean: metrics.Some(0.6),
	}
	if diff := cmp.Diff(metrics.Some(want), job.Vertices[0].Counters); diff != "" {
		t.Error(diff)
	}
	source := metrics.Source{Pending: metrics.Some(100.0), PendingSubtasks: 2, Partitions: metrics.Some(6), Topics: []string{"orders"}}
	if diff := cmp.Diff(source, job.Vertices[0].Source); diff != "" {
		t.Error(diff)
	}
}
