package flink

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flinkscaler/flinkscaler/flinkrest"
	"github.com/flinkscaler/flinkscaler/flinkrest/flinktest"
	"github.com/flinkscaler/flinkscaler/metrics"
)

func TestRecordedJobOnEachVersion(t *testing.T) {
	for version, want := range map[string]struct {
		version       metrics.Version
		cooldown      time.Duration
		read, pending float64
		groups, hasGC bool
	}{
		"1.18.1": {metrics.Version{Major: 1, Minor: 18}, 0, 15694, 16082, false, false},
		"1.20.1": {metrics.Version{Major: 1, Minor: 20}, 30 * time.Second, 15428, 16336, true, true},
		"2.2.0":  {metrics.Version{Major: 2, Minor: 2}, 30 * time.Second, 15302, 17146, true, true},
	} {
		t.Run(version, func(t *testing.T) {
			f := newFixture(t, version)
			job, cluster := f.job(), f.snapshot(metrics.Request{}).Cluster
			equal(t, "version", cluster.Version, want.version)
			equal(t, "session, elastic, GC", []bool{cluster.Session, cluster.Elastic, cluster.Load.GC.Known}, []bool{true, false, want.hasGC})
			equal(t, "slots that TaskManagers report", cluster.SlotsPerTaskManager, 2)
			equal(t, "address", cluster.TaskManagers[0].Address, "127.0.0.1")
			equal(t, "setup", job.Setup, metrics.Setup{
				Scheduler: metrics.SchedulerAdaptive, CheckpointInterval: metrics.Some(10 * time.Second),
				Restart: metrics.RestartUnlimited, Cooldown: want.cooldown,
			})
			equal(t, "restarts", job.Restarts, metrics.Some(4))
			equal(t, "has a checkpoint", job.Checkpoints.Value.Latest.Known, true)

			source, sink := job.Vertices[0], job.Vertices[2]
			equal(t, "records read", source.Counters.Value.RecordsIn, want.read)
			equal(t, "lag", source.Source, metrics.Source{Pending: metrics.Some(want.pending), PendingSubtasks: 2})
			equal(t, "sink's inputs", sink.Inputs, []metrics.Input{{From: 1, Ship: metrics.ShipHash}})
			equal(t, "sink", []int{sink.Parallelism, sink.MaxParallelism, sink.UpperBound.Value, sink.Counters.Value.Subtasks}, []int{2, 120, 2, 2})
			equal(t, "slot group", sink.SlotGroup != "", want.groups)

			f.Metrics(f.Job, flinktest.Source, `[{"id":"numRecordsIn"}]`, f.recorded("legacy-source-metrics"))
			legacy := f.job().Vertices[0]
			if c := legacy.Counters; !c.Known || c.Value.BusyMs.Known || c.Value.RecordsIn == 0 || legacy.Source.Pending.Known {
				t.Errorf("legacy source: %+v", legacy)
			}

			f.Get(f.Job, strings.Replace(flinktest.Recorded(t, "1.20.1", "job-waiting-for-resources"), `"jid":"`, `"jid":"`+f.JobID+`","was":"`, 1))
			waiting := f.job()
			if waiting.State != metrics.JobStarting || len(waiting.Vertices) > 0 || waiting.Setup != job.Setup || !waiting.Restarts.Known {
				t.Errorf("waiting for resources: %+v", waiting)
			}
		})
	}
}

func TestCountersAreThoseOfOneSample(t *testing.T) {
	equal(t, "counters", newFixture(t, "2.2.0").job().Vertices[0].Counters.Value, metrics.Counters{
		Subtasks: 2, RecordsIn: 15302, RecordsOut: 15302, BusyMs: metrics.Some(4071.0), BusiestMs: metrics.Some(2121.0),
		IdleMs: 1147, BackpressuredMs: 172379, BusyNowMax: metrics.Some(0.014), BusyNowMean: metrics.Some(0.012),
	})
}

func TestEmptyMetricsAreUnknown(t *testing.T) {
	f := newFixture(t, "2.2.0")
	f.job()
	f.Metrics(f.Job, flinktest.Source, "[]", "[]")
	f.Metrics(f.Job, flinktest.Work, "[]", "[]")
	job := f.job()
	if job.Vertices[0].Counters.Known || job.Vertices[0].Source.Pending.Known || job.Vertices[1].Counters.Known {
		t.Errorf("got %+v", job.Vertices)
	}
}

func TestSteadyTicksTakeFewerRequestsThanTheApacheAutoscaler(t *testing.T) {
	const vertices, sources, ticks = 3, 1, 60
	for name, prepare := range map[string]func(*fixture){
		"with lag":           func(*fixture) {},
		"without lag metric": func(f *fixture) { f.setSource(nil) },
	} {
		f := newFixture(t, "2.2.0")
		prepare(f)
		f.job()
		f.Requests()
		for range ticks {
			f.job()
		}
		requests := f.Requests()
		t.Logf("%s: %.2f requests a tick", name, float64(len(requests))/ticks)
		if len(requests) >= ticks*(vertices+2*sources+5) {
			t.Errorf("%s: %d requests", name, len(requests))
		}
		for _, request := range requests {
			if request.Method != http.MethodGet || strings.HasSuffix(request.Path, "/subtasks/metrics") && !strings.Contains(request.Query, "subtasks=0-1") {
				t.Fatalf("sent %+v", request)
			}
		}
	}
}

func TestCountersCanBeLeftToAnotherSource(t *testing.T) {
	f := newFixture(t, "2.2.0")
	f.options.SkipCounters = true
	equal(t, "bound", f.job().Vertices[0].UpperBound, metrics.Some(2))
	for _, request := range f.Requests() {
		if strings.Contains(request.Path, "/vertices/") {
			t.Errorf("sent %+v", request)
		}
	}
}

func TestUnscalableJobsAreRecognised(t *testing.T) {
	for _, version := range flinktest.Versions {
		f := newFixture(t, version)
		f.Reply("GET "+f.Job+"/resource-requirements", 500, f.recorded("default-scheduler-requirements"))
		f.Get(f.Job+"/checkpoints/config", f.recorded("checkpoints-config-disabled"))
		f.Get(f.Job+"/checkpoints", flinktest.Recorded(t, "2.2.0", "checkpoints-disabled"))
		job := f.job()
		job.Setup.Cooldown = 0
		equal(t, version, job.Setup, metrics.Setup{
			Scheduler: metrics.SchedulerDefault, CheckpointInterval: metrics.Some(time.Duration(0)), Restart: metrics.RestartNever,
		})
		equal(t, "checkpoints", job.Checkpoints, metrics.Some(metrics.Checkpoints{}))
	}
	f := newFixture(t, "2.2.0")
	f.Get("/jobmanager/config", f.recorded("reactive-jobmanager-config"))
	f.Get(f.Job+"/config", f.recorded("job-config-restart-none"))
	snapshot := f.snapshot(metrics.Request{})
	if setup := snapshot.Jobs[0].Setup; setup.Scheduler != metrics.SchedulerReactive || setup.Restart != metrics.RestartNever || snapshot.Cluster.Session {
		t.Errorf("reactive: %+v", snapshot)
	}
}

func TestBrokenJobsLeaveTheOthersReadable(t *testing.T) {
	f := newFixture(t, "2.2.0")
	// The slow jobs hang until the healthy one, which comes after them, has been asked about.
	reached := make(chan struct{})
	f.Handle("GET "+f.Job, func(w http.ResponseWriter, _ *http.Request) {
		close(reached)
		fmt.Fprint(w, f.recorded("job"))
	})
	ids := []string{"0garbled"}
	f.Get("/jobs/0garbled", `{"jid":"0garbled","state":"RUNNING","timestamps":{"RUNNING":1},"plan":{}}`)
	for i := range 3 {
		id := fmt.Sprint("0slow", i)
		ids = append(ids, id)
		f.Handle("GET /jobs/"+id, func(_ http.ResponseWriter, _ *http.Request) { <-reached })
	}
	f.List(append(ids, f.JobID)...)
	jobs := f.snapshot(metrics.Request{}).Jobs
	equal(t, "jobs", len(jobs), 5)
	for _, job := range jobs {
		if (job.Unreadable == "") != (job.ID == f.JobID) || job.SlotsHeld != 6 {
			t.Errorf("got %+v", job)
		}
	}
}

func TestSlowJobIsUnreadable(t *testing.T) {
	f := newFixture(t, "2.2.0")
	f.options.JobTimeout = 20 * time.Millisecond
	f.Handle("GET "+f.Job, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	if got := f.snapshot(metrics.Request{}).Jobs[0].Unreadable; !strings.Contains(got, "deadline exceeded") {
		t.Errorf("got %q", got)
	}
}

func TestSlowJobHoldsUpTheOthersOnlyOnce(t *testing.T) {
	f := newFixture(t, "2.2.0")
	const id = "zslow"
	answer := make(chan struct{})
	f.Handle("GET /jobs/"+id, func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-answer:
			fmt.Fprintf(w, `{"jid":%q,"state":"RESTARTING"}`, id)
		case <-r.Context().Done():
		}
	})
	f.List(f.JobID, id)
	f.options.JobTimeout = 500 * time.Millisecond
	for f.byID[id] == nil || !f.byID[id].slow {
		f.snapshot(metrics.Request{})
	}
	// A tick that waited for the slow job would now outlast the test.
	f.options.JobTimeout = time.Hour
	f.byID[f.JobID].slow = false
	for _, request := range []metrics.Request{{}, {Hurry: true}, {}} {
		if jobs := f.snapshot(request).Jobs; jobs[0].Unreadable != "" || !strings.Contains(jobs[1].Unreadable, "deadline exceeded") {
			t.Fatalf("%+v: got %+v", request, jobs)
		}
	}
	close(answer)
	for f.snapshot(metrics.Request{}).Jobs[1].Unreadable != "" {
		time.Sleep(time.Millisecond)
	}
}

func TestPanicWhileReadingAJobMakesItUnreadable(t *testing.T) {
	f := newFixture(t, "2.2.0")
	f.job()
	for name, spoil := range map[string]func(*jobReader){
		"of the job":    func(r *jobReader) { r.now = nil },
		"of its source": func(r *jobReader) { r.now, r.sources[flinktest.Source].client = time.Now, nil },
	} {
		spoil(f.byID[f.JobID])
		if got := f.snapshot(metrics.Request{}).Jobs[0].Unreadable; !strings.Contains(got, "internal error") {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestOneEmptyReplyIsNotRemembered(t *testing.T) {
	for _, c := range []struct{ path, empty, recording string }{
		{"/overview", "{}", "overview"},
		{"/jobmanager/config", "[]", "reactive-jobmanager-config"},
		{"JOB/config", "{}", "job-config-restart-none"},
	} {
		f := newFixture(t, "2.2.0")
		f.Get("/jobmanager/config", f.recorded("reactive-jobmanager-config"))
		f.Get(f.Job+"/config", f.recorded("job-config-restart-none"))
		path := strings.Replace(c.path, "JOB", f.Job, 1)
		f.Get(path, c.empty)
		_, _ = f.Collect(t.Context(), metrics.Request{})
		f.Get(path, f.recorded(c.recording))
		snapshot := f.snapshot(metrics.Request{})
		equal(t, c.path, snapshot.Cluster.Version, metrics.Version{Major: 2, Minor: 2})
		equal(t, c.path, snapshot.Jobs[0].Setup.Scheduler, metrics.SchedulerReactive)
		equal(t, c.path, snapshot.Jobs[0].Setup.Restart, metrics.RestartNever)
	}
}

func TestRestartedJobManagerIsReadAfresh(t *testing.T) {
	f := newFixture(t, "2.2.0")
	f.job()
	f.Reply("GET /jobs/overview", 503, "")
	for _, request := range []metrics.Request{{}, {Hurry: true}} {
		if _, err := f.Collect(t.Context(), request); err == nil {
			t.Fatalf("%+v: no error", request)
		}
	}
	f.Get("/jobs/overview", `{"jobs":[{"jid":"`+f.JobID+`","state":"RUNNING","start-time":2}]}`)
	f.Get("/overview", `{"flink-version":"2.4-SNAPSHOT"}`)
	f.Get(f.Job+"/checkpoints/config", `{"interval":60000}`)
	snapshot := f.snapshot(metrics.Request{})
	equal(t, "version", snapshot.Cluster.Version, metrics.Version{Major: 2, Minor: 4})
	equal(t, "interval", snapshot.Jobs[0].Setup.CheckpointInterval, metrics.Some(time.Minute))
}

func TestRequestedCheckpointIsFollowed(t *testing.T) {
	f := newFixture(t, "1.20.1")
	first := f.job()
	equal(t, "before", first.Checkpoints.Value.Requested, metrics.RequestNone)
	for _, c := range []struct {
		status int
		body   string
		want   metrics.RequestState
	}{
		{200, `{"status":{"id":"IN_PROGRESS"},"operation":null}`, metrics.RequestPending},
		{200, f.recorded("checkpoint-trigger-status-failed"), metrics.RequestFailed},
		{404, `{"errors":["Operation not found under key"]}`, metrics.RequestFailed},
		{200, f.recorded("checkpoint-trigger-status-ok"), metrics.RequestCompleted},
	} {
		if err := f.TriggerCheckpoint(t.Context(), f.JobID); err != nil {
			t.Fatal(err)
		}
		f.Reply("GET "+f.Job+"/checkpoints/r1", c.status, c.body)
		f.Requests()
		job := f.hurried()
		equal(t, c.body, job.Checkpoints.Value.Requested, c.want)
		equal(t, "repeated vertices", job.Vertices, first.Vertices)
		equal(t, "requests of a hurried tick", len(f.Requests()), 4)
	}
	f.Reply("POST "+f.Job+"/checkpoints", 500, "")
	if err := f.TriggerCheckpoint(t.Context(), f.JobID); err == nil {
		t.Error("no error")
	}
	equal(t, "after a refusal", f.hurried().Checkpoints.Value.Requested, metrics.RequestFailed)
}

func TestHurriedTickRepeatsNothingOfAnEarlierRun(t *testing.T) {
	f := newFixture(t, "2.2.0")
	f.setSource([]string{aggregate("Source__orders.pendingRecords", 8, 2)}, partitionNames("Source__orders", "orders", 4)...)
	f.job()
	f.restart(1)
	source := f.hurried().Vertices[0]
	equal(t, "counters", source.Counters.Known, false)
	equal(t, "source", source.Source, metrics.Source{Partitions: metrics.Some(4), Topics: []string{"orders"}})
}

func TestBoundsMustFitTheJobAsItLastRan(t *testing.T) {
	f := newFixture(t, "2.2.0")
	bounds := map[string]int{flinktest.Source: 2, flinktest.Work: 120, flinktest.Sink: 1}
	if f.SetBounds(t.Context(), f.JobID, bounds) == nil {
		t.Error("wrote to a job that was never seen")
	}
	f.job()
	// The placeholder of a restarting job claims a maxParallelism of 128.
	f.Get(f.Job, strings.Replace(f.recorded("job-waiting-for-resources"), `"jid":"`, `"jid":"`+f.JobID+`","was":"`, 1))
	f.job()
	if err := f.SetBounds(t.Context(), f.JobID, bounds); err != nil {
		t.Errorf("a crash loop cannot be undone: %v", err)
	}
	bounds[flinktest.Work] = 121
	if err := f.SetBounds(t.Context(), f.JobID, bounds); !errors.Is(err, flinkrest.ErrUnsafeBounds) {
		t.Errorf("got %v", err)
	}
}

func TestPlacement(t *testing.T) {
	yes, no, unknown := metrics.Some(true), metrics.Some(false), metrics.Maybe[bool]{}
	for _, c := range []struct {
		name     string
		free     [3]int
		second   string
		want     []metrics.Maybe[bool]
		requests int
	}{
		{"slot counts tell", [3]int{1, 1, 2}, "b", []metrics.Maybe[bool]{yes, yes, no}, 0},
		{"freed slots are still held", [3]int{0, 0, 0}, "c", []metrics.Maybe[bool]{yes, no, yes}, 1},
		{"a subtask has no place yet", [3]int{0, 0, 2}, "(unassigned)", []metrics.Maybe[bool]{unknown, unknown, no}, 1},
		{"the list is older than the job's start", [3]int{2, 2, 2}, "b", []metrics.Maybe[bool]{unknown, unknown, unknown}, 0},
	} {
		f := newFixture(t, "2.2.0")
		f.Get("/taskmanagers", fmt.Sprintf(`{"taskmanagers":[{"id":"a","slotsNumber":2,"freeSlots":%d},
			{"id":"b","slotsNumber":2,"freeSlots":%d},{"id":"c","slotsNumber":2,"freeSlots":%d}]}`, c.free[0], c.free[1], c.free[2]))
		f.Get(f.Job+"/vertices/"+flinktest.Source, `{"subtasks":[{"taskmanager-id":"a"},{"taskmanager-id":"`+c.second+`"}]}`)
		f.job()
		f.Requests()
		equal(t, "unasked", f.snapshot(metrics.Request{}).Cluster.TaskManagers[0].RunsTasks, unknown)
		usual := len(f.Requests())
		var got []metrics.Maybe[bool]
		for _, tm := range f.snapshot(metrics.Request{Placement: true}).Cluster.TaskManagers {
			got = append(got, tm.RunsTasks)
		}
		equal(t, c.name, got, c.want)
		equal(t, c.name+": extra requests", len(f.Requests())-usual, c.requests)

		f.restart(1)
		equal(t, "after a restart", f.snapshot(metrics.Request{Hurry: true, Placement: true}).Cluster.TaskManagers[2].RunsTasks, unknown)
	}
}

func TestSlotsOnlyAsksForNoCountersOrCheckpoints(t *testing.T) {
	f := newFixture(t, "2.2.0")
	measured := f.job()
	f.Requests()
	job := f.readable(metrics.Request{SlotsOnly: func(name string) bool { return name == "orders-pipeline" }})
	var paths []string
	for _, request := range f.Requests() {
		if path, ok := strings.CutPrefix(request.Path, f.Job); ok {
			paths = append(paths, path)
		}
	}
	equal(t, "requests for the job", paths, []string{"", "/resource-requirements"})
	want := slices.Clone(measured.Vertices)
	for i := range want {
		want[i].Counters, want[i].Source = metrics.Maybe[metrics.Counters]{}, metrics.Source{}
	}
	equal(t, "vertices", job.Vertices, want)
	equal(t, "once it is wanted again", f.job().Vertices, measured.Vertices)
}
