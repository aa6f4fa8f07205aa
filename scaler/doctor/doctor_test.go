package doctor_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flinkscaler/flinkscaler/flinkrest"
	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/metrics/flink"
	"github.com/flinkscaler/flinkscaler/policies"
	"github.com/flinkscaler/flinkscaler/scaler"
	"github.com/flinkscaler/flinkscaler/scaler/doctor"
	"github.com/flinkscaler/flinkscaler/scaler/outside"
	"github.com/flinkscaler/flinkscaler/sim"
	"github.com/flinkscaler/flinkscaler/sim/cluster"
	"github.com/flinkscaler/flinkscaler/sim/jobmanager"
	"github.com/flinkscaler/flinkscaler/sim/jobmodel"
	"github.com/flinkscaler/flinkscaler/sim/trace"
)

// At 1,000 records a second, count needs 4 subtasks to stay under 90% busy.
const healthy = `apiVersion: flinkscaler/v1
name: orders
flink: "1.20"
deployment: native
taskManager: {slots: 2, cpu: 4, memory: 8Gi, startTime: 60s}
checkpoint: {interval: 60s, duration: 2s}
restartTime: 10s
vertices:
  - {name: "Source: orders", partitions: 12, capacity: 2000, parallelism: 2, cpu: 0.2}
  - {name: count, inputs: [{from: "Source: orders", ship: hash}], capacity: 330, parallelism: 8, maxParallelism: 120, cpu: 0.2}
`

// setting is a departure from a healthy cluster.
type setting struct {
	model    []string // pairs of old and new text
	settings []string // pairs of key and value
	policy   string
	replies  map[string]string // by the end of the path
	edit     func(*metrics.Cluster, *metrics.Job)
	prepare  func(*doctor.Doctor)
}

// history is a Prometheus with a rate for each hour.
type history struct {
	rates []float64
	err   error
}

func (h history) Arrivals(context.Context, metrics.Job) (scaler.Arrivals, error) {
	return scaler.Arrivals{Step: time.Hour, Rates: h.rates}, h.err
}

func (h history) setting() setting { return setting{prepare: func(d *doctor.Doctor) { d.History = h }} }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (s setting) examine(t testing.TB) (*doctor.Report, error) {
	c := &sim.Case{
		Job:   must(jobmodel.Parse("job", []byte(strings.NewReplacer(s.model...).Replace(healthy)))),
		Trace: trace.FromPoints(trace.DefaultStart, trace.Point{Rate: 1000}, trace.Point{At: time.Hour, Rate: 1000}), Policy: policies.Default(),
	}
	session := must(sim.NewSession(c, cluster.Start{}))
	session.Advance(5 * time.Minute)
	jobManager := jobmanager.New(session)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			t.Errorf("doctor sent %s %s", r.Method, r.URL.Path)
		}
		recorded := httptest.NewRecorder()
		jobManager.ServeHTTP(recorded, r)
		status, body := recorded.Code, recorded.Body.String()
		if strings.HasSuffix(r.URL.Path, "/exceptions") {
			status, body = http.StatusOK, "{}"
		}
		for pair := range slices.Chunk(s.settings, 2) {
			if r.URL.Path == "/jobmanager/config" {
				body = strings.TrimSuffix(body, "]") + fmt.Sprintf(`,{"key":%q,"value":%q}]`, pair[0], pair[1])
			}
		}
		for end, reply := range s.replies {
			if strings.HasSuffix(r.URL.Path, end) {
				status, body = http.StatusOK, reply
			}
		}
		w.WriteHeader(status)
		_, _ = w.Write([]byte(body))
	}))
	defer server.Close()

	client := must(flinkrest.New(flinkrest.Config{URL: server.URL, Timeout: time.Minute}))
	d := doctor.Doctor{Client: client, Watch: doctor.Watch{
		Source: flink.New(client, flink.Options{Now: jobManager.Now, JobTimeout: time.Minute}), Clock: jobManager, For: doctor.DefaultWatch,
		Policy: must(policies.Parse("policy", []byte("apiVersion: flinkscaler/v1\n"+map[bool]string{true: "taskManagers: {max: 9}", false: s.policy}[s.policy == ""]))),
	}}
	if s.edit != nil {
		d.Enrichers = []scaler.Enricher{outside.Enricher(func(_ context.Context, c *metrics.Cluster, jobs []*metrics.Job, _ bool) error {
			s.edit(c, jobs[0])
			return nil
		})}
	}
	if s.prepare != nil {
		s.prepare(&d)
	}
	return d.Examine(t.Context())
}

func text(report *doctor.Report) string {
	var out strings.Builder
	_ = report.WriteText(&out)
	return out.String()
}

func TestHealthyJobPassesAndIsSized(t *testing.T) {
	for _, release := range []string{"1.18", "1.20", "2.2"} {
		report := must(setting{model: []string{"1.20", release}}.examine(t))
		if report.Err() != nil || report.Count(doctor.Warn) > 0 || !strings.Contains(text(report), "needs 4 slots (2 TaskManagers); the job has 8 (4)") {
			t.Errorf("Flink %s: want no failure, no warning and 4 slots in\n%s", release, text(report))
		}
		var encoded strings.Builder
		var decoded doctor.Report
		_ = report.WriteJSON(&encoded)
		if err := json.Unmarshal([]byte(encoded.String()), &decoded); err != nil || text(&decoded) != text(report) {
			t.Errorf("the JSON does not hold the whole report: %v", err)
		}
	}
}

func TestJobThatIsOffIsNotCalledScalable(t *testing.T) {
	report := must(setting{policy: "taskManagers: {max: 9}\ndefaults: {mode: off}", replies: map[string]string{"/exceptions": "<html>"}}.examine(t))
	if got := text(report); !strings.Contains(got, "is left alone") || len(report.Jobs[0].Checks) != 1 {
		t.Errorf("want no verdict and no finding but the mode in\n%s", got)
	}
}

func TestEachFaultIsNamedWithItsCure(t *testing.T) {
	const adaptive = "jobmanager.adaptive-scheduler."
	job := func(edit func(*metrics.Job)) setting {
		return setting{edit: func(_ *metrics.Cluster, job *metrics.Job) { edit(job) }}
	}
	load := func(load metrics.TaskManagerLoad) setting {
		return setting{edit: func(c *metrics.Cluster, _ *metrics.Job) { c.Load = load }}
	}
	failure := func(stack string) setting {
		reply := fmt.Sprintf(`{"exceptionHistory":{"entries":[{"timestamp":%d,"stacktrace":%q}]}}`, trace.DefaultStart.UnixMilli(), stack)
		return setting{replies: map[string]string{"/exceptions": reply}}
	}
	// Each key is a regular expression for the report, in which a line break is a space.
	for want, s := range map[string]setting{
		`FAIL settings .*-increase is 4.* -> set jobmanager.adaptive-scheduler.min-parallelism-increase: 1`: {settings: []string{adaptive + "min-parallelism-increase", "4"}},
		`WARN settings .* until .*scaling-interval.max \(10m0s\)`:                                           {settings: []string{adaptive + "min-parallelism-increase", "4", adaptive + "scaling-interval.max", "10 min"}},
		`pass settings`: {model: []string{"1.20", "2.2"}, settings: []string{adaptive + "min-parallelism-increase", "4"}},
		`WARN settings .* -> set \S+scaling-interval.min: 30 s`:             {model: []string{"1.20", "2.2"}, settings: []string{adaptive + "scaling-interval.min", "10min"}},
		`WARN settings .* -> set \S+cooldown-after-rescaling: 30 s`:         {model: []string{"1.20", "2.2"}, settings: []string{adaptive + "executing.cooldown-after-rescaling", "5 min"}},
		`WARN settings heartbeat.timeout is 3m0s.* heartbeat.timeout: 50 s`: {settings: []string{"heartbeat.timeout", "180000"}},
		`WARN taskmanagers .* taskmanager.load-balance.mode: NONE`:          {settings: []string{"taskmanager.load-balance.mode", "SLOTS"}},
		`WARN taskmanagers tasks are spread`:                                {model: []string{"1.20", "2.2"}, settings: []string{"taskmanager.load-balance.mode", "Tasks"}},
		`WARN settings slotmanager.taskmanager-timeout is 1h`:               {settings: []string{"slotmanager.taskmanager-timeout", "3600000"}},
		`WARN settings rest.cache.checkpoint-statistics.timeout is 1m`:      {settings: []string{"rest.cache.checkpoint-statistics.timeout", "1 min"}},
		`WARN settings web.checkpoints.history is 0`:                        {settings: []string{"web.checkpoints.history", "0"}},
		`note taskmanagers there is no target`:                              {model: []string{"native", "standalone"}},
		`WARN budget .* taskManagers.max`:                                   {policy: "defaults: {maxLag: 1m}"},
		`FAIL budget .* taskManagers.max`:                                   {policy: "defaults: {maxLag: 1m}", edit: func(c *metrics.Cluster, _ *metrics.Job) { c.Target.Configured = true }},
		`WARN history .* from nothing: unexpected EOF`:                      history{err: io.ErrUnexpectedEOF}.setting(),
		`note history Prometheus has no arrivals`:                           history{}.setting(),
		`pass history Prometheus has 2h of the arrivals of "orders"`:        history{rates: []float64{1, math.NaN(), 0}}.setting(),
		`FAIL permissions get leases`: {prepare: func(d *doctor.Doctor) {
			d.Permissions = func(context.Context) (string, bool, error) { return "get leases", true, nil }
		}},
		`FAIL scheduler .* jobmanager.scheduler: adaptive FAIL checkpoints .* execution.checkpointing.interval`: job(func(j *metrics.Job) {
			j.Setup.Scheduler, j.Setup.CheckpointInterval = metrics.SchedulerDefault, metrics.Some(time.Duration(0))
		}),
		`FAIL scheduler .* FLINKSCALER_TASKMANAGERS .* FAIL restart strategy .* exponential-delay`: {model: []string{"native", "reactive", "parallelism: 2", "parallelism: 8"}, settings: []string{"restart-strategy.type", "none"}},
		`WARN restart strategy`:                                                     {settings: []string{"restart-strategy.type", "failure-rate"}},
		`FAIL checkpoints .*failing.*unaligned.enabled`:                             job(func(j *metrics.Job) { j.Checkpoints.Value.Failing = true }),
		`FAIL other autoscaler .* job.autoscaler.enabled`:                           {settings: []string{"job.autoscaler.enabled", "true"}},
		`note duplicates .* 1m0s \(60k records\)`:                                   {},
		`WARN duplicates .* EXACTLY_ONCE`:                                           {replies: map[string]string{"/checkpoints/config": `{"interval":60000,"mode":"at_least_once"}`}},
		`WARN lag metrics .*no pendingRecords.* -> .*KAFKA_BROKERS`:                 job(func(j *metrics.Job) { j.Vertices[0].Source.Pending.Known = false }),
		`FAIL lag metrics .* no metrics at all`:                                     {replies: map[string]string{"/subtasks/metrics": "[]"}},
		`WARN partitions .* after 1 its next size is 13 -> set alignment: balanced`: {model: []string{"partitions: 12", "partitions: 13"}},
		`pass partitions`:                {model: []string{"partitions: 12", "partitions: 13"}, policy: "defaults: {alignment: balanced}"},
		`WARN partitions .* cannot grow`: {model: []string{"partitions: 12, capacity: 2000", "partitions: 2, capacity: 600"}},
		`WARN key groups .* 10 key groups .* pipeline.max-parallelism: 720`: {model: []string{"maxParallelism: 120", "maxParallelism: 10"}},
		`WARN skew .*"count" does 2.\d times .* hot key`:                    {model: []string{"capacity: 330", "capacity: 330, hotKeyShare: 0.2"}},
		`WARN size .* needs at least`:                                       {model: []string{"parallelism: 8", "parallelism: 2"}},
		`WARN memory .* 93% full.* taskmanager.memory.process.size`:         load(metrics.TaskManagerLoad{Heap: metrics.Some(0.93)}),
		`WARN memory .* 30% of its time collecting`:                         load(metrics.TaskManagerLoad{GC: metrics.Some(0.3)}),
		`WARN memory .* lack of network buffers .*network.fraction`:         failure("java.io.IOException: Insufficient number of network buffers: required 9"),
		`WARN memory .* lack of direct memory`:                              failure("java.lang.OutOfMemoryError: Cannot reserve 4194304 bytes of direct buffer memory"),
		`WARN memory .* 90% of its network buffers`:                         {replies: map[string]string{"/taskmanagers/metrics": `[{"id":"Status.Shuffle.Netty.UsedMemorySegments","max":90},{"id":"Status.Shuffle.Netty.TotalMemorySegments","max":100}]`}},
		`FAIL policy the vertex pattern "cuont"`:                            {policy: `jobs: [{match: orders, vertices: [{match: cuont, parallelism: {max: 4}}]}]`},
		`note size .* not measured`:                                         {prepare: func(d *doctor.Doctor) { d.For = 0 }},
		`Job "a\\x1b\[2J" .* 8 4 b\\x1b\[2J`:                                job(func(j *metrics.Job) { j.Name, j.Vertices[1].Name = "a\x1b[2J", "b\x1b[2J" }),
	} {
		report := must(s.examine(t))
		if got := text(report); !regexp.MustCompile(want).MatchString(strings.Join(strings.Fields(got), " ")) || (report.Err() != nil) != strings.Contains(want, "FAIL") {
			t.Errorf("want %s in\n%s", want, got)
		}
	}
}

func TestTheWatchIsNoLongerThanItMustBe(t *testing.T) {
	down := func(_ *metrics.Cluster, job *metrics.Job) { job.State, job.Vertices = metrics.JobStarting, nil }
	for name, c := range map[string]struct {
		setting
		seconds int
	}{
		"no metrics":     {setting{replies: map[string]string{"/subtasks/metrics": "[]"}}, 31},
		"long down":      {setting{edit: down}, 31},
		"just submitted": {setting{edit: func(c *metrics.Cluster, job *metrics.Job) { down(c, job); job.StartedAt = job.Now }}, 94},
	} {
		var watched time.Duration
		c.prepare = func(d *doctor.Doctor) {
			d.Sized = true
			watched, d.For = must(d.Run(t.Context())).Watched, 0
		}
		if must(c.examine(t)); int(watched.Seconds()) != c.seconds {
			t.Errorf("%s: watched for %s", name, watched)
		}
	}
}

func TestWhatCannotBeExaminedIsAnError(t *testing.T) {
	for cause, s := range map[string]setting{
		`the running jobs are ["orders"]`: {prepare: func(d *doctor.Doctor) { d.Job = "order" }},
		"--flink-url":                     {replies: map[string]string{"/jobs/overview": "<html>"}},
	} {
		if _, err := s.examine(t); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want an error with %s", err, cause)
		}
	}
}

func BenchmarkTwoHundredVertices(b *testing.B) {
	var chain strings.Builder
	for i := range 198 {
		fmt.Fprintf(&chain, "  - {name: v%d, inputs: [{from: \"Source: orders\", ship: hash}], capacity: 330, parallelism: 8, cpu: 0.001}\n", i)
	}
	wide := setting{model: []string{"  - {name: count", chain.String() + "  - {name: count"}}
	for b.Loop() {
		must(wide.examine(b))
	}
}
