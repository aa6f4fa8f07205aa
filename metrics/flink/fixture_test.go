package flink

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/flinkscaler/flinkscaler/flinkrest"
	"github.com/flinkscaler/flinkscaler/flinkrest/flinktest"
	"github.com/flinkscaler/flinkscaler/metrics"
)

const tick = 10500 * time.Millisecond

// fixture is a collector on a mock JobManager, in virtual time.
type fixture struct {
	*flinktest.Server
	*Collector
	t       testing.TB
	version string
	now     time.Time
}

func newFixture(t testing.TB, version string) *fixture {
	f := &fixture{Server: flinktest.New(t, version), t: t, version: version, now: time.Unix(1_800_000_000, 0)}
	f.Collector = New(f.Client(), Options{Now: func() time.Time { return f.now }, JobTimeout: time.Minute})
	return f
}

func (f *fixture) recorded(name string) string { return flinktest.Recorded(f.t, f.version, name) }

func (f *fixture) snapshot(request metrics.Request) *metrics.Snapshot {
	f.t.Helper()
	if request.Hurry {
		f.now = f.now.Add(time.Second)
	} else {
		f.now = f.now.Add(tick)
	}
	snapshot, err := f.Collect(f.t.Context(), request)
	if err != nil {
		f.t.Fatal(err)
	}
	return snapshot
}

func (f *fixture) readable(request metrics.Request) metrics.Job {
	f.t.Helper()
	job := f.snapshot(request).Jobs[0]
	if job.Unreadable != "" {
		f.t.Fatal(job.Unreadable)
	}
	return job
}

func (f *fixture) job() metrics.Job { f.t.Helper(); return f.readable(metrics.Request{}) }
func (f *fixture) hurried() metrics.Job {
	f.t.Helper()
	return f.readable(metrics.Request{Hurry: true})
}

// restart makes the 2.2.0 job one that restarted so many seconds ago.
func (f *fixture) restart(secondsAgo int64) {
	f.Get(f.Job, strings.Replace(f.recorded("job"), `"RUNNING":1798872052408`, fmt.Sprintf(`"RUNNING":%d`, 1798872151657-1000*secondsAgo), 1))
}

// setSource gives the source a sample over two subtasks, with more aggregates and more listed names.
func (f *fixture) setSource(aggregates []string, names ...string) {
	aggregates = append(aggregates, aggregate(flinkrest.BusyTime, 100, 2), aggregate(flinkrest.IdleTime, 900, 2), aggregate(flinkrest.BackpressuredTime, 0, 2),
		aggregate(flinkrest.BusyNow, 200, 2), aggregate(flinkrest.RecordsIn, 0, 2), aggregate(flinkrest.RecordsOut, 30, 2), aggregate("Source__orders.numRecordsIn", 50, 2))
	for _, name := range names {
		aggregates = append(aggregates, aggregate(name, 0, 2))
	}
	list := "[" + strings.Join(aggregates, ",") + "]"
	f.Metrics(f.Job, flinktest.Source, list, list)
}

func aggregate(name string, sum, subtasks float64) string {
	return fmt.Sprintf(`{"id":%q,"max":%g,"avg":%[2]g,"sum":%g}`, name, sum/subtasks, sum)
}

func partitionNames(scope, topic string, count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprintf("%s.KafkaSourceReader.topic.%s.partition.%d.currentOffset", scope, topic, i)
	}
	return names
}

func recordedNames(t testing.TB, folder, name string) []string {
	var listed []struct{ ID string }
	if err := json.Unmarshal([]byte(flinktest.Recorded(t, folder, name)), &listed); err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, metric := range listed {
		names = append(names, metric.ID)
	}
	return names
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := gocmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
