//go:build e2e

package sources

import (
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flinkscaler/flinkscaler/e2e/e2etest"
	"github.com/flinkscaler/flinkscaler/e2e/stack"
	"github.com/flinkscaler/flinkscaler/scaler/doctor"
	"github.com/flinkscaler/flinkscaler/sim/jobmodel"
	"github.com/flinkscaler/flinkscaler/sim/trace"
)

// A subtask with this cost takes 62 records a second.
const cost, overload, steadyRate = 16 * time.Millisecond, 150, 80

func TestSources(t *testing.T) {
	c := startCluster(t)
	for name, scenario := range map[string]func(*testing.T){
		"Prometheus alone": c.scaledFromPrometheus,
		"brokers":          c.scaledFromBrokers,
		"first look":       c.firstLook,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scenario(t)
		})
	}
}

func (c *cluster) scaledFromPrometheus(t *testing.T) {
	job := stack.Job{Name: "from-prometheus", SourceCost: cost}
	watch := c.submit(t, job, overload)
	blind := c.censored(t, func(path, _ string) string {
		if strings.Contains(path, "/vertices/") {
			t.Errorf("the sidecar asked Flink for %s", path)
		}
		return "[]"
	})
	sidecar := c.sidecar(t, job, blind, "FLINKSCALER_PROMETHEUS_URL="+c.prometheus, "FLINKSCALER_PROMETHEUS_METRICS=true")
	catchesUp(t, sidecar, job, watch)
	if source := watch.Current().Parallelism[0]; partitions%source != 0 {
		t.Errorf("the source runs at %d on %d partitions", source, partitions)
	}
}

// With Kafka's stock fetch sizes even pendingRecords would miss most of this job's backlog.
func (c *cluster) scaledFromBrokers(t *testing.T) {
	job := stack.Job{Name: "from-brokers", Topic: "bank.payment-in", WorkCost: cost, StockFetch: true}
	watch := c.submit(t, job, overload)
	hide := strings.NewReplacer("pendingRecords", "hidden", "records-lag-max", "hidden")
	withoutLag := c.censored(t, func(_, reply string) string { return hide.Replace(reply) })
	sidecar := c.sidecar(t, job, withoutLag, append(slices.Clone(c.secure), "FLINKSCALER_KAFKA_SASL_MECHANISM=SCRAM-SHA-512")...)
	catchesUp(t, sidecar, job, watch)
}

func catchesUp(t *testing.T, sidecar *stack.Sidecar, job stack.Job, watch *stack.Watch) {
	// More than the 10 s of records by which a stale position could err, so only the real backlog passes.
	awaitGauge(t, sidecar, "job_backlog_records", job, 12*overload, 30_000)
	awaitGauge(t, sidecar, "job_slots", job, 3, partitions)
	awaitGauge(t, sidecar, "job_arrival_rate", job, 0.9*overload, 1.1*overload)
	awaitGauge(t, sidecar, "job_lag_seconds", job, 0, 15)
	t.Log("runs:", watch.Runs())
	if rescales := len(watch.Runs()) - 1; rescales < 1 || rescales > 2 {
		t.Errorf("the job was rescaled %d times, want once or twice", rescales)
	}
	for _, line := range e2etest.Must(sidecar.Log())(t) {
		if line.Level == "error" {
			t.Errorf("the sidecar logged an error: %s", line.Msg)
		}
	}
}

func (c *cluster) firstLook(t *testing.T) {
	job := stack.Job{Name: "orders.eu-1", Topic: "orders", Parallelism: 4, SourceCost: cost, WorkCost: cost / 2}
	watch := c.submit(t, job, steadyRate)
	c.submit(t, stack.Job{Name: "no-checkpoints", NoCheckpoints: true}, 2)
	c.examine(t, job)

	_, code := c.flinkscaler(t, nil, "capture", "--job", job.Name, "--prometheus-url", c.prometheus, "--out", "captured", "--watch", "10s", "--step", "15s")
	if code != 0 {
		t.Fatal("capture failed")
	}
	model := e2etest.Must(jobmodel.Load(filepath.Join(c.stack.Dir, "captured", "job.yaml")))(t)
	rates := e2etest.Must(trace.Load(filepath.Join(c.stack.Dir, "captured", "trace.csv"), trace.Options{}))(t)
	near(t, "the source's capacity", model.Vertices[0].Capacity, 1/cost.Seconds(), 0.25)
	near(t, "the capacity of work", model.Vertices[1].Capacity, 2/cost.Seconds(), 0.25)
	near(t, "the partitions", float64(model.Vertices[0].Partitions), partitions, 0)
	near(t, "the trace's median", rates.Quantile(0.5), steadyRate, 0.1)
	for _, command := range []string{"simulate", "tune"} {
		if _, code := c.flinkscaler(t, nil, command, "--job", "captured/job.yaml", "--trace", "captured/trace.csv"); code != 0 {
			t.Errorf("%s failed on what was captured", command)
		}
	}
	if len(watch.Runs()) != 1 {
		t.Errorf("the job was restarted: %v", watch.Runs())
	}
}

func (c *cluster) examine(t *testing.T, job stack.Job) {
	proxy := e2etest.Must(c.stack.StartProxy(c.flink.URL))(t)
	text, code := c.flinkscaler(t, c.secure, "doctor", "--flink-url", proxy.URL)
	for _, want := range []string{`Job "no-checkpoints" cannot be scaled yet`, "set execution.checkpointing.interval", fmt.Sprintf("Job %q can be scaled\n", job.Name)} {
		if !strings.Contains(text, want) || code != 1 {
			t.Errorf("doctor exited with %d; want 1, and %q in its report", code, want)
		}
	}
	if writes := proxy.Writes(); len(writes) > 0 {
		t.Errorf("doctor wrote to Flink: %v", writes)
	}

	wrong := append(slices.Clone(c.secure), "FLINKSCALER_KAFKA_PASSWORD_FILE=", "FLINKSCALER_KAFKA_PASSWORD=wrong-"+password)
	if text, code = c.flinkscaler(t, wrong, "doctor", "--job", job.Name, "--watch", "0s"); code != 1 || !strings.Contains(text, "SASL") {
		t.Errorf("doctor exited with %d, and must name the refused password", code)
	}

	text, code = c.flinkscaler(t, nil, "doctor", "--job", job.Name, "--output", "json", "--watch", "10s", "--prometheus-url", c.prometheus, "--prometheus-metrics",
		"--prometheus-lag-query", `sum(flink_taskmanager_job_task_operator_pendingRecords{job_id="$job_id", task_id="$source_id"})`)
	var report doctor.Report
	e2etest.Check(t, json.Unmarshal([]byte(text), &report))
	if code != 0 || len(report.Jobs) != 1 || report.Jobs[0].ArrivalRate == nil || report.Jobs[0].Needed.Slots != 2 {
		t.Fatalf("doctor exited with %d; want 0, and one job that needs 2 slots", code)
	}
	near(t, "the arrival rate", *report.Jobs[0].ArrivalRate, steadyRate, 0.15)
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	t.Logf("%s is %.1f, against a true %.1f", what, got, want)
	if !(math.Abs(got-want) <= tolerance*want) {
		t.Errorf("%s is not within %.0f%%", what, 100*tolerance)
	}
}
