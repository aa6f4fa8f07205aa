package telemetry

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"go.uber.org/zap/zaptest"

	"github.com/flinkscaler/flinkscaler/scaler"
	"github.com/flinkscaler/flinkscaler/scaler/decision"
)

func request(m *Metrics, path string) *httptest.ResponseRecorder {
	mux, reply := http.NewServeMux(), httptest.NewRecorder()
	m.Handle(mux)
	mux.ServeHTTP(reply, httptest.NewRequest(http.MethodGet, path, nil))
	return reply
}

func TestMetricsShowWhatIsKnown(t *testing.T) {
	view := &scaler.View{TickedAt: time.Now(), Writes: map[scaler.Write]int{{Kind: decision.SetBounds}: 2}, Jobs: []decision.JobStatus{
		{Name: "a\"b", ID: "1", LagSeconds: new(12.5), Vertices: []decision.VertexStatus{{ID: "v", Name: "work", Busy: new(0.5)}}},
		{Name: "a\"b", ID: "2", Size: decision.Size{Slots: 3}},
	}}
	m := NewMetrics(func() *scaler.View { return view })
	m.Decided(t.Context(), decision.Decision{Job: "a", Kind: decision.Rescale, Reason: decision.LagGuard})
	expect := func(lines map[string]bool) {
		t.Helper()
		text := request(m, "/metrics").Body.String()
		for line, want := range lines {
			if strings.Contains(text, "\n"+prefix+line) != want {
				t.Errorf("%s present: want %t", line, want)
			}
		}
	}
	expect(map[string]bool{
		`acting 1`: true, `fault{part="flink"} 0`: true, `writes_total{kind="bounds",result="ok"} 2`: true,
		`job_lag_seconds{job_id="1",job_name="a\"b"} 12.5`: true, `job_lag_seconds{job_id="2"`: false,
		`job_slots{job_id="2",job_name="a\"b"} 3`:                                       true,
		`vertex_busy_ratio{job_id="1",job_name="a\"b",vertex="work",vertex_id="v"} 0.5`: true,
		`rescales_total{job_name="a",reason="LagGuard"} 1`:                              true,
		`rescale_results_total{job_name="a",result="RescaleAbandoned"} 0`:               true,
	})

	view.Faults, view.Restraint.Reason = []scaler.Fault{{Part: scaler.PartFlink}}, decision.DryRun
	expect(map[string]bool{`acting 0`: true, `restraint{reason="DryRun"} 1`: true, `fault{part="flink"} 1`: true, `job_lag_seconds`: false})
}

func TestCountsOfGoneJobsAreDropped(t *testing.T) {
	view := &scaler.View{Jobs: []decision.JobStatus{{Name: "running"}}}
	m := NewMetrics(func() *scaler.View { return view })
	start := time.Now()
	for _, d := range []decision.Decision{
		{Job: "running", At: start}, {Job: "long gone", At: start}, {Job: "just gone", At: start.Add(30 * time.Hour)}, {Job: "new", At: start.Add(31 * time.Hour)},
	} {
		d.Kind, d.Reason = decision.Rescale, decision.LagGuard
		m.Decided(t.Context(), d)
	}
	text := request(m, "/metrics").Body.String()
	for name, want := range map[string]bool{"running": true, "long gone": false, "just gone": true, "new": true} {
		if strings.Contains(text, `job_name="`+name+`"`) != want {
			t.Errorf("counts of %q present: want %t", name, want)
		}
	}
}

func TestHealthFailsOnlyForAStuckLoop(t *testing.T) {
	for want, views := range map[int][]scaler.View{
		http.StatusOK:                 {{}, {TickedAt: time.Now(), Faults: []scaler.Fault{{Part: scaler.PartFlink}}}},
		http.StatusServiceUnavailable: {{TickedAt: time.Now().Add(-time.Hour)}},
	} {
		for _, view := range views {
			if got := request(NewMetrics(func() *scaler.View { return &view }), "/healthz").Code; got != want {
				t.Errorf("%+v: got %d", view, got)
			}
		}
	}
}

func TestTakenAddressIsLoggedAsAnError(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var first zapcore.Entry
	log := zaptest.NewLogger(t).WithOptions(zap.Hooks(func(entry zapcore.Entry) error {
		first = entry
		cancel()
		return nil
	}))
	Serve(ctx, taken.Addr().String(), http.NotFoundHandler(), log)
	if first.Level != zap.ErrorLevel || !strings.Contains(first.Message, "FLINKSCALER_LISTEN") {
		t.Errorf("logged %+v", first)
	}
}

func TestTheManualNamesExactlyTheMetrics(t *testing.T) {
	manual, err := os.ReadFile("../../docs/running.md")
	if err != nil {
		t.Fatal(err)
	}
	name := regexp.MustCompile(prefix + `\w+`)
	documented := map[string]bool{}
	for _, metric := range name.FindAllString(string(manual), -1) {
		documented[metric] = true
	}
	descriptions := make(chan *prometheus.Desc, 100)
	NewMetrics(nil).Describe(descriptions)
	close(descriptions)
	for description := range descriptions {
		metric := name.FindString(description.String())
		if !documented[metric] {
			t.Errorf("%s is not in docs/running.md", metric)
		}
		delete(documented, metric)
	}
	for metric := range documented {
		t.Errorf("docs/running.md names %s, which does not exist", metric)
	}
}
