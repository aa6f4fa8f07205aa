package jobmodel

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/sim/trace"
)

const join = `apiVersion: flinkscaler/v1
name: join
flink: 1.20
deployment: Native
peakRate: 1000
taskManager: {slots: 4, cpu: 2, memory: 16Gi, startTime: 90s}
checkpoint: {interval: 3 min, duration: 20s}
restartTime: 1m30s
vertices:
  - {name: "Source: a", partitions: 48, share: 75%, capacity: 12000, selectivity: 0}
  - {name: "Source: b", partitions: 16, capacity: 9000}
  - name: Join
    inputs: [{from: "Source: a", ship: hash}, {from: "Source: b", ship: HASH, share: 0.5}]
    capacity: 3500
    scaling: 0.88
    maxParallelism: 360
    hotKeyShare: 0.1
    limit: 5000
    cpu: 0.6
    slotGroup: heavy
    parallelism: 8
`

func mustParse(t testing.TB, text string) *Job {
	t.Helper()
	job, err := Parse("job.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return job
}

func TestParseAppliesDefaults(t *testing.T) {
	want := &Job{
		Name: "join", Flink: metrics.Version{Major: 1, Minor: 20}, Deployment: Native, PeakRate: 1000,
		TaskManager: TaskManager{4, 2, 16 << 30, 90 * time.Second},
		Checkpoint:  Checkpoint{3 * time.Minute, 20 * time.Second}, RestartTime: 90 * time.Second,
		Vertices: []Vertex{
			{Name: "Source: a", Partitions: 48, Share: 0.75, Capacity: 12000, Scaling: 1, MaxParallelism: 128, CPU: 0.9, SlotGroup: "default"},
			{Name: "Source: b", Partitions: 16, Share: 0.25, Capacity: 9000, Selectivity: 1, Scaling: 1, MaxParallelism: 128, CPU: 0.9, SlotGroup: "default"},
			{
				Name: "Join", Inputs: []Input{{0, Hash, 1}, {1, Hash, 0.5}}, Capacity: 3500, Selectivity: 1, Scaling: 0.88,
				MaxParallelism: 360, HotKeyShare: 0.1, Limit: 5000, CPU: 0.6, SlotGroup: "heavy", Parallelism: 8,
			},
		},
	}
	for _, text := range []string{join, "\uFEFF" + strings.ReplaceAll(join, "\n", "\r\n")} {
		if diff := cmp.Diff(want, mustParse(t, text)); diff != "" {
			t.Error(diff)
		}
	}
	if units := want.TaskManager.ComputeUnits(); units != 4 {
		t.Errorf("2 cores and 16 GiB are %v compute units, want 4", units)
	}
}

func TestEachMistakeIsReportedOnceAtItsLine(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"flink: 1.20", "flink: 1.2", "3:8: flink: the simulator models 1.18 and later"},
		{"flinkscaler/v1", "v2", "1:13: apiVersion must be"},
		{"slots: 4", "slots: 0", "6:22: slots must be from 1 to 1024, not 0"},
		{"memory: 16Gi, ", "", "6:14: memory is missing"},
		{"1m30s", "90", "8:14: restartTime: 90 needs a unit"},
		{"capacity: 3500", "capacty: 3500", `14:5: unknown key "capacty"; did you mean capacity?`},
		{"capacity: 3500", "capacity: -1", "14:15: capacity must be from"},
		{"partitions: 16, ", "", "11:5: the vertex needs partitions"},
		{"partitions: 16", "partitions: many", "11:37: partitions:"},
		{"partitions: 16", "partitions: 16, share: 0.5", "10:48: the sources' shares add up to 1.25"},
		{"75%", "1", "10:48: the shares add up to 1, which leaves nothing"},
		{`from: "Source: a"`, `from: "source a"`, `13:21: no vertex is named "source a"; did you mean "Source: a"?`},
		{`from: "Source: a"`, "from: Join", "13:21: a vertex cannot be its own input"},
		{": 8\n", ": 8\n  - {name: X, capacity: 1, inputs: [{from: Y, ship: hash}]}\n  - {name: Y, capacity: 1, inputs: [{from: Join, ship: hash}]}\n", `22:44: "Y" is defined below, on line 23`},
		{"name: Join", `name: "Source: b"`, `12:11: the name "Source: b" is already used on line 11`},
		{"ship: hash", "ship: keyBy", "13:40: ship:"},
		{"parallelism: 8", "parallelism: 400", "21:18: parallelism 400 is above maxParallelism"},
		{"limit: 5000", "share: 0.5", "18:12: only a source has a share"},
	} {
		text := strings.Replace(join, c.old, c.new, 1)
		_, err := Parse("job.yaml", []byte(text))
		if err == nil || !strings.HasPrefix(err.Error(), "job.yaml:"+c.want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s: got %v, want %s", c.new, err, c.want)
		}
	}
}

func TestAllMistakesAreReportedTogether(t *testing.T) {
	text := strings.NewReplacer("slots: 4", "slots: 0", "0.88", "88", "Native", "k8s").Replace(join)
	if _, err := Parse("job.yaml", []byte(text)); err == nil || strings.Count(err.Error(), "job.yaml:") != 3 {
		t.Errorf("want three mistakes, got %v", err)
	}
}

func TestWriteRefusesAnInvalidJob(t *testing.T) {
	job := Builtin()
	job.Vertices[1].Capacity = 0
	var out bytes.Buffer
	if err := Write(&out, job); err == nil || out.Len() > 0 {
		t.Errorf("got error %v and %d bytes", err, out.Len())
	}
}

func TestArrivals(t *testing.T) {
	columns := func(names ...string) *trace.Trace {
		tr := &trace.Trace{Seconds: []float64{0, 60}}
		for i, name := range names {
			tr.Columns = append(tr.Columns, trace.Column{Name: name, Rates: []float64{float64(1 + 3*i), float64(1 + 3*i)}})
		}
		return tr
	}
	for _, c := range []struct {
		trace   *trace.Trace
		a, b    float64
		mistake string
	}{
		{trace: columns("value"), a: 750, b: 250},
		{trace: columns("source: B", "Source: a"), a: 800, b: 200},
		{trace: columns("Source: a"), mistake: `none is named after the source "Source: b"`},
		{trace: columns("Source: a", "other"), mistake: `none is named after the source "Source: b"`},
		{trace: columns("Source: a", "Source: b", "other"), mistake: `column "other" is named after no source`},
		{trace: trace.Constant(0, time.Hour), mistake: "cannot be scaled to peakRate"},
	} {
		arrivals, err := mustParse(t, join).Arrivals(c.trace)
		if err != nil || c.mistake != "" {
			if err == nil || c.mistake == "" || !strings.Contains(err.Error(), c.mistake) {
				t.Errorf("got %v, want %q", err, c.mistake)
			}
			continue
		}
		a, b := arrivals[0].Cursor(), arrivals[1].Cursor()
		if a.Rate(30) != c.a || b.Rate(30) != c.b || arrivals[2] != nil {
			t.Errorf("got %v and %v, want %v and %v", a.Rate(30), b.Rate(30), c.a, c.b)
		}
	}
}

// Whatever is accepted can be written, and reads back the same.
func FuzzParse(f *testing.F) {
	f.Add([]byte(join))
	f.Add(builtin)
	f.Fuzz(func(t *testing.T, data []byte) {
		job, err := Parse("job.yaml", data)
		if err != nil {
			return
		}
		var out bytes.Buffer
		if err := Write(&out, job); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(job, mustParse(t, out.String()), cmpopts.EquateApprox(1e-9, 0)); diff != "" {
			t.Error(diff)
		}
	})
}
