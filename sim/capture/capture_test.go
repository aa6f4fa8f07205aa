package capture

import (
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/flinkscaler/flinkscaler/flinkrest"
	"github.com/flinkscaler/flinkscaler/metrics/flink"
	"github.com/flinkscaler/flinkscaler/metrics/prometheus"
	"github.com/flinkscaler/flinkscaler/policies"
	"github.com/flinkscaler/flinkscaler/scaler/doctor"
	"github.com/flinkscaler/flinkscaler/sim"
	"github.com/flinkscaler/flinkscaler/sim/cluster"
	"github.com/flinkscaler/flinkscaler/sim/jobmanager"
	"github.com/flinkscaler/flinkscaler/sim/jobmodel"
	"github.com/flinkscaler/flinkscaler/sim/trace"
)

const original = `apiVersion: flinkscaler/v1
name: "=orders: #1"
flink: "1.20"
deployment: native
taskManager: {slots: 4, cpu: 4, memory: 8Gi, startTime: 60s}
checkpoint: {interval: 30s, duration: 2s}
restartTime: 10s
vertices:
  - {name: "Source: orders", partitions: 12, share: 0.75, capacity: 2000, selectivity: 0.8, parallelism: 2, cpu: 0.1}
  - {name: "Source: refunds", partitions: 6, share: 0.25, capacity: 900, parallelism: 2, cpu: 0.1}
  - name: join
    inputs: [{from: "Source: orders", ship: hash}, {from: "Source: refunds", ship: hash}]
    capacity: 500
    selectivity: 0.5
    hotKeyShare: 0.2
    maxParallelism: 120
    parallelism: 6
    cpu: 0.1
  - {name: alerts, inputs: [{from: join, ship: rebalance, share: 0.1}], capacity: 100, slotGroup: own, parallelism: 1, cpu: 0.1}
  - {name: store, inputs: [{from: join, ship: forward}], capacity: 300, parallelism: 6, cpu: 0.1}
`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// history has both sources at a steady rate for the given time, but for one hour.
func history(end time.Time, kept time.Duration) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("step") == "" {
			_, _ = io.WriteString(w, `{"status":"success","data":{"resultType":"scalar","result":[0,"15"]}}`)
			return
		}
		number := func(key string) int64 { return must(strconv.ParseInt(r.FormValue(key), 10, 64)) }
		var series []string
		for source, rate := range map[string]int{"orders": 750, "refunds": 250} {
			var points []string
			for at := number("start"); at <= number("end"); at += number("step") {
				if ago := end.Sub(time.Unix(at, 0)); ago <= kept && ago/time.Hour != 5 {
					points = append(points, fmt.Sprintf(`[%d,"%d"]`, at, rate))
				}
			}
			series = append(series, fmt.Sprintf(`{"metric":{"part":"read","operator_name":"Source:_%s"},"values":[%s]}`, source, strings.Join(points, ",")))
		}
		fmt.Fprintf(w, `{"status":"success","data":{"resultType":"matrix","result":[%s]}}`, strings.Join(series, ","))
	}
}

func request(t *testing.T, job *jobmodel.Job, kept time.Duration) Request {
	load := trace.FromPoints(trace.DefaultStart, trace.Point{Rate: 1000}, trace.Point{At: time.Hour, Rate: 1000})
	session := must(sim.NewSession(&sim.Case{Job: job, Trace: load, Policy: policies.Default()}, cluster.Start{}))
	session.Advance(10 * time.Minute)
	jobManager := jobmanager.New(session)
	flinkServer, prometheusServer := httptest.NewServer(jobManager), httptest.NewServer(history(jobManager.Now(), kept))
	t.Cleanup(flinkServer.Close)
	t.Cleanup(prometheusServer.Close)
	client := must(flinkrest.New(flinkrest.Config{URL: flinkServer.URL, Timeout: time.Minute}))
	return Request{
		Watch:      doctor.Watch{Source: flink.New(client, flink.Options{Now: jobManager.Now, JobTimeout: time.Minute}), Clock: jobManager, For: doctor.DefaultWatch},
		Prometheus: must(prometheus.New(prometheus.Config{URL: prometheusServer.URL})),
		History:    prometheus.HistoryQuery{Span: 4 * 24 * time.Hour, Step: time.Minute}, Folder: filepath.Join(t.TempDir(), "new"),
	}
}

func TestCaptureRecoversASimulatedJob(t *testing.T) {
	want := must(jobmodel.Parse("original", []byte(original)))
	r := request(t, want, 3*24*time.Hour)
	var summary strings.Builder
	if err := r.Run(t.Context(), &summary); err != nil {
		t.Fatal(err)
	}
	t.Logf("%s\n%s", &summary, must(os.ReadFile(filepath.Join(r.Folder, JobFile))))
	got := must(jobmodel.Load(filepath.Join(r.Folder, JobFile)))
	if got.Name != want.Name || got.Flink != want.Flink || got.Deployment != want.Deployment || got.TaskManager != want.TaskManager || got.Checkpoint.Interval != want.Checkpoint.Interval {
		t.Errorf("got %+v", got)
	}
	for i, v := range want.Vertices {
		g := got.Vertices[i]
		figures := [][2]float64{{g.Capacity, v.Capacity}, {g.Selectivity, v.Selectivity}, {g.Share, v.Share}}
		if v.Name != "store" { // It inherits the hot key through its forward edge.
			figures = append(figures, [2]float64{g.HotKeyShare, v.HotKeyShare})
		}
		for k, input := range v.Inputs {
			figures = append(figures, [2]float64{g.Inputs[k].Share, input.Share})
			if g.Inputs[k].From != input.From || g.Inputs[k].Ship != input.Ship {
				t.Errorf("%s has the input %+v", v.Name, g.Inputs[k])
			}
		}
		for _, figure := range figures {
			if math.Abs(figure[0]-figure[1]) > 0.03*figure[1] {
				t.Errorf("%s has %v in place of %v", v.Name, figure[0], figure[1])
			}
		}
		if g.Name != v.Name || g.Partitions != v.Partitions || g.MaxParallelism != v.MaxParallelism || (g.SlotGroup == "default") != (v.SlotGroup == "default") {
			t.Errorf("got %+v, want %+v", g, v)
		}
	}

	rates := must(trace.Load(filepath.Join(r.Folder, TraceFile), trace.Options{}))
	if _, err := got.Arrivals(rates); err != nil || rates.Duration().Round(time.Hour) != 72*time.Hour || rates.Quantile(0) != 1000 || rates.Column("Source: refunds").Rates[0] != 250 {
		t.Errorf("%v; the trace is %s long, and its lowest rate %v", err, rates.Duration(), rates.Quantile(0))
	}
	for _, told := range []string{"1h2m are missing", "no pendingRecords", "restartTime", "flinkscaler simulate --job"} {
		if !strings.Contains(summary.String(), told) {
			t.Errorf("the summary does not say %q", told)
		}
	}

	if err := r.Run(t.Context(), io.Discard); err == nil || !strings.Contains(err.Error(), "--force") {
		t.Errorf("a second capture gave %v", err)
	}
	r.Overwrite = true
	if err := r.Run(t.Context(), io.Discard); err != nil {
		t.Error(err)
	}
}

func TestTooLittleHistoryWritesNothing(t *testing.T) {
	r := request(t, must(jobmodel.Parse("original", []byte(original))), time.Minute)
	if err := r.Run(t.Context(), io.Discard); err == nil || !strings.Contains(err.Error(), "try again in 3m") {
		t.Errorf("got %v", err)
	}
	if _, err := os.Stat(r.Folder); err == nil {
		t.Error("the folder was made")
	}
}

func TestModelAloneWithAnIdleSourceAndNamesakes(t *testing.T) {
	job := must(jobmodel.Parse("original", []byte(original)))
	job.Vertices[0].Share, job.Vertices[1].Share = 1, 0
	r := request(t, job, 0)
	r.Prometheus = nil
	var summary strings.Builder
	if err := r.Run(t.Context(), &summary); err != nil || !strings.Contains(summary.String(), "it has seen none") || !strings.Contains(summary.String(), "no trace") {
		t.Errorf("%v\n%s", err, &summary)
	}
	named := Capture{Job: job}
	if name := named.uniqueName("Join\n"); name != "Join #2" {
		t.Errorf("a namesake is called %q", name)
	}
}

// The simulated JobManager, like a slow real one, has no metrics for the first look.
func TestRateQueryIsAskedOnceTheTopicsAreKnown(t *testing.T) {
	r := request(t, must(jobmodel.Parse("original", []byte(original))), time.Hour)
	flinks := history(r.Watch.Clock.Now(), time.Hour)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if !strings.HasPrefix(request.FormValue("query"), "written{") {
			flinks(w, request)
			return
		}
		end := must(strconv.ParseInt(request.FormValue("end"), 10, 64))
		fmt.Fprintf(w, `{"status":"success","data":{"resultType":"matrix","result":[{"metric":{},"values":[[%d,"7"],[%d,"7"]]}]}}`, end-60, end)
	}))
	defer server.Close()
	r.Prometheus, r.History.Rate = must(prometheus.New(prometheus.Config{URL: server.URL})), `written{topic=~"$topics"}`
	if peak := must(r.take(t.Context())).Trace.Quantile(1); peak != 14 {
		t.Errorf("the trace peaks at %v; want 7 from each of the two sources", peak)
	}
}
