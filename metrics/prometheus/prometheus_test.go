package prometheus

import (
	"encoding/json"
	"errors"
	"math"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/prometheus/common/model"

	"github.com/flinkscaler/flinkscaler/flinkrest/endpoint"
	"github.com/flinkscaler/flinkscaler/metrics"
)

// These tests script the replies. That the PromQL gives such replies is tested on a real server, in e2e/sources.

var noon = time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC)

type mock struct {
	*Client
	mutex   sync.Mutex
	asked   []url.Values
	warning string
}

func serve(t *testing.T, answer func(form url.Values) model.Value) *mock {
	m := &mock{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.mutex.Lock()
		defer m.mutex.Unlock()
		user, password, _ := r.BasicAuth()
		if err := r.ParseForm(); err != nil || user != "me" || password != "s3cret" || r.Header.Get("X-Scope-OrgID") != "team" || !strings.HasPrefix(r.URL.Path, "/prom/api/v1/query") {
			t.Errorf("bad request for %s: %v", r.URL.Path, err)
		}
		m.asked = append(m.asked, r.Form)
		value := answer(r.Form)
		if value == nil {
			http.Error(w, "down", http.StatusServiceUnavailable)
			return
		}
		result, _ := json.Marshal(value)
		warnings, _ := json.Marshal(slices.DeleteFunc([]string{m.warning}, func(text string) bool { return text == "" }))
		_, _ = w.Write([]byte(`{"status":"success","warnings":` + string(warnings) + `,"data":{"resultType":"` + value.Type().String() + `","result":` + string(result) + `}}`))
	}))
	t.Cleanup(server.Close)
	var err error
	if m.Client, err = New(Config{URL: strings.Replace(server.URL, "://", "://me:s3cret@", 1) + "/prom/", Tenant: "team", Selector: `{env="prod"}`}); err != nil {
		t.Fatal(err)
	}
	return m
}

func labelled(pairs ...string) model.Metric {
	labels := model.Metric{}
	for pair := range slices.Chunk(pairs, 2) {
		labels[model.LabelName(pair[0])] = model.LabelValue(pair[1])
	}
	return labels
}

func sample(value float64, labels ...string) *model.Sample {
	return &model.Sample{Metric: labelled(labels...), Value: model.SampleValue(value), Timestamp: model.TimeFromUnix(noon.Unix())}
}

func job(uptime time.Duration) *metrics.Job {
	return &metrics.Job{ID: "id", Name: "orders-eu", Now: noon, RunningSince: noon.Add(-uptime), Vertices: []metrics.Vertex{
		{ID: "v", Name: "Source: orders -> parse", Parallelism: 2, Source: metrics.Source{Topics: []string{"a_b", "c"}}},
		{ID: "w", Name: "work", Parallelism: 2, Inputs: []metrics.Input{{}}},
	}}
}

func TestScrapes(t *testing.T) {
	age, down := 10.0, false
	server := serve(t, func(form url.Values) model.Value {
		switch query := form.Get("query"); {
		case down:
			return nil
		case strings.Contains(query, "timestamp("):
			at := float64(noon.Unix())
			return model.Vector{sample(at-age+3, "job_id", "id", "tm_id", "tm_2"), sample(at-age, "job_id", "id", "tm_id", "tm_1"), sample(at-290, "job_id", "id", "tm_id", "tm_0")}
		case strings.Contains(query, "JVM"):
			return model.Vector{sample(0.5, "part", "cpu"), sample(-1, "part", "heap")}
		}
		// A legacy source: no busy time, no records in, no pendingRecords.
		reply := model.Vector{
			sample(3, "part", "restarts"), sample(900, "part", "sum", "__name__", operatorOut, "task_id", "v", "operator_id", "v"),
			sample(5, "part", "sum", "__name__", operatorIn, "task_id", "v", "operator_id", "chained"),
			sample(2500, "part", "max", "__name__", emitLag, "task_id", "v", "operator_id", "v"),
			sample(70, "part", "sum", "__name__", legacyWorstLag, "task_id", "v", "operator_id", "v"),
		}
		for name, sum := range map[string]float64{busyTime: math.NaN(), idleTime: 10, backpressuredTime: 20, taskIn: 0, taskOut: 800} {
			reply = append(reply, sample(sum, "part", "sum", "__name__", name, "task_id", "v"), sample(2, "part", "count", "__name__", name, "task_id", "v"))
		}
		return reply
	})
	scrapes, cluster := NewScrapes(server.Client), metrics.Cluster{}
	fill := func(uptime time.Duration, hurry bool) (*metrics.Job, error) {
		filled := job(uptime)
		server.asked = nil
		return filled, scrapes.Fill(t.Context(), &cluster, []*metrics.Job{filled}, hurry)
	}

	got, err := fill(time.Hour, false)
	want := job(time.Hour)
	want.Restarts, want.Vertices[0].Source.Pending = metrics.Some(3), metrics.Some(70.0)
	want.Vertices[0].Source.EmitLagSeconds = metrics.Some(2.5)
	want.Vertices[0].Counters = metrics.Some(metrics.Counters{Subtasks: 2, RecordsIn: 900, RecordsOut: 800, IdleMs: 10, BackpressuredMs: 20})
	if diff := cmp.Diff(want, got); diff != "" || err != nil || cluster.Load != (metrics.TaskManagerLoad{CPU: metrics.Some(0.5)}) {
		t.Fatalf("%v, load %v\n%s", err, cluster.Load, diff)
	}
	if !slices.ContainsFunc(server.asked, func(form url.Values) bool { return form.Get("time") == strconv.FormatInt(noon.Unix()-10, 10) }) {
		t.Errorf("the job was not read at the last scrape of its first live TaskManager: %v", server.asked)
	}
	for hurry, queries := range map[bool]int{false: 1, true: 0} {
		if got, _ = fill(time.Hour, hurry); !cmp.Equal(want, got) || len(server.asked) != queries {
			t.Errorf("repeating a scrape (hurry %t) took %d queries, and gave %+v", hurry, len(server.asked), got)
		}
	}
	for _, hurry := range []bool{true, false} {
		if got, err = fill(5*time.Second, hurry); err != nil || got.Vertices[0].Counters.Known {
			t.Errorf("a scrape from before the restart gave %+v, %v", got.Vertices[0].Counters, err)
		}
	}
	age = 200
	if got, err = fill(time.Hour, false); err == nil || !strings.Contains(err.Error(), `env="prod"`) || got.Vertices[0].Counters.Known {
		t.Errorf("a stale scrape gave %+v, %v", got.Vertices[0].Counters, err)
	}
	down = true
	if got, err = fill(time.Hour, false); err == nil || strings.Contains(err.Error(), "s3cret") || got.Vertices[0].Counters.Known {
		t.Errorf("an outage gave %+v, %v", got.Vertices[0].Counters, err)
	}
}

func TestTemplatesKeepNamesAsText(t *testing.T) {
	hostile := job(0)
	hostile.Name = `a"} or up{x="$job_id\.`
	for template, want := range map[string]string{
		`lag{group="app-${job}",id="$job_id"}`:  `lag{group="app-a\"} or up{x=\"$job_id\\.",id="id"}`,
		`lag{group =~ "$job.*"}`:                `lag{group =~ "a\"\\} or up\\{x=\"\\$job_id\\\\\\..*"}`,
		`lag{topic=~"$topics",v="$source_id"}`:  `lag{topic=~"(a[^a-zA-Z0-9]b|c)",v="v"}`,
		`label_replace(x, "a", "$1", "b", "$")`: `label_replace(x, "a", "$1", "b", "$")`,
	} {
		parsed, err := ParseTemplate(template)
		if got := parsed.expand(hostile, &hostile.Vertices[0]); got != want || err != nil {
			t.Errorf("%s gave %s, %v; want %s", template, got, err, want)
		}
	}
	if got := Template(`lag{topic=~"$topics"}`).expand(hostile, &hostile.Vertices[1]); got != "" {
		t.Errorf("without topics the query is %s", got)
	}
	for template, cause := range map[string]string{
		`lag{group=$job}`: "double quotes", `lag{group='$job'}`: "double quotes", "lag{a=`\"$job\"`}": "double quotes", `lag{a='"$job"'}`: "double quotes",
		`lag{group="$jobs"}`: "not one of", `lag{topic="$topics"}`: "regular expression",
	} {
		if _, err := ParseTemplate(template); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s gave %v, want an error about %q", template, err, cause)
		}
	}
}

func TestQueries(t *testing.T) {
	replies := map[string]model.Value{
		"lag":  model.Vector{sample(1, "flink_job", "other"), sample(2, "flink_source", "Source: order"), sample(40, "flink_source", "Source: orders")},
		"rate": &model.Scalar{Value: 5},
	}
	queries := NewQueries(serve(t, func(form url.Values) model.Value { return replies[form.Get("query")] }).Client, "lag", "rate")
	fill := func(seconds time.Duration) (metrics.Source, error) {
		filled := job(time.Hour)
		filled.Now, filled.Vertices[0].Source = noon.Add(seconds*time.Second), metrics.Source{Pending: metrics.Some(7.0), Arrived: metrics.Some(1e9)}
		err := queries.Fill(t.Context(), nil, []*metrics.Job{filled}, false)
		return filled.Vertices[0].Source, err
	}
	if got, err := fill(0); err != nil || got.Pending.Value != 40 || got.PendingSubtasks != 2 || !got.Queried || got.Arrived != metrics.Some(0.0) {
		t.Errorf("got %+v, %v", got, err)
	}
	replies["lag"], replies["rate"] = model.Vector{}, model.Vector{sample(math.NaN())}
	if got, err := fill(10); err != nil || got.Pending.Value != 7 || got.Arrived.Known {
		t.Errorf("without results got %+v, %v; want Flink's own lag, and no other count of arrivals", got, err)
	}
	replies["lag"], replies["rate"] = model.Vector{sample(1, "p", "0"), sample(1, "p", "1")}, model.Vector{sample(5)}
	if got, err := fill(20); err == nil || !strings.Contains(err.Error(), "sum()") || got.Pending.Value != 7 || got.Arrived.Value != 100 {
		t.Errorf("got %+v, %v; want an error about the lag, and arrivals that cover the gap", got, err)
	}
}

func TestOneQueryForManySourcesIsSentOnce(t *testing.T) {
	server := serve(t, func(url.Values) model.Value {
		return model.Vector{sample(1, "flink_job", "a"), sample(2, "flink_job", "b", "flink_source", "Source: orders")}
	})
	a, b := job(time.Hour), job(time.Hour)
	a.Name, b.Name, b.ID, b.Vertices[0].Name = "a", "b", "other", "[vertex-0]Source: orders -> parse"
	err := NewQueries(server.Client, "lag", "").Fill(t.Context(), nil, []*metrics.Job{a, b}, false)
	if lags := [2]float64{a.Vertices[0].Source.Pending.Value, b.Vertices[0].Source.Pending.Value}; err != nil || lags != [2]float64{1, 2} || len(server.asked) != 1 {
		t.Errorf("got %v, %v from %d queries", lags, err, len(server.asked))
	}
}

func TestPartialAnswersAreRefused(t *testing.T) {
	for warning, partial := range map[string]bool{"receive series from store-1: connection refused": true, "PromQL info: metric might not be a counter": false} {
		server := serve(t, func(form url.Values) model.Value {
			if form.Has("step") {
				return model.Matrix{{Metric: model.Metric{}, Values: []model.SamplePair{{Timestamp: model.TimeFromUnix(noon.Unix()), Value: 5}}}}
			}
			return model.Vector{sample(5)}
		})
		server.warning = warning
		filled := job(time.Hour)
		queryErr := NewQueries(server.Client, "lag", "").Fill(t.Context(), nil, []*metrics.Job{filled}, false)
		_, historyErr := server.History(t.Context(), filled, HistoryQuery{Until: noon, Span: time.Hour, Rate: "rate"})
		if (queryErr != nil) != partial || (historyErr != nil) != partial || filled.Vertices[0].Source.Pending.Known == partial {
			t.Errorf("%q gave %+v, %v and %v", warning, filled.Vertices[0].Source.Pending, queryErr, historyErr)
		}
	}
}

func TestRepliesThatAreNotRead(t *testing.T) {
	for cause, handler := range map[string]http.HandlerFunc{
		"larger than 32 MiB": func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, endpoint.MaxReplyBytes+1)) },
		"redirect":           http.RedirectHandler("/login?token=s3cret", http.StatusFound).ServeHTTP,
	} {
		server := httptest.NewServer(handler)
		client, err := New(Config{URL: server.URL})
		if err == nil {
			_, _, err = client.instant(t.Context(), "lag", noon)
		}
		if server.Close(); err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("got %v, want an error with %q", err, cause)
		}
	}
}

func TestArrivals(t *testing.T) {
	gap := math.NaN()
	for name, c := range map[string]struct{ read, pending, want []float64 }{
		"a backlog counts when it came":    {[]float64{10, 10, 10, 10}, []float64{0, 100, 50, 0}, []float64{20, 5, 5}},
		"lag is missing for a moment":      {[]float64{10, 10, 10, 10}, []float64{0, gap, 100, 100}, []float64{15, 15, 10}},
		"a source without lag":             {[]float64{10, 20, 30}, nil, []float64{20, 30}},
		"an outage is a gap, not a zero":   {[]float64{9, 9, 4, gap, 4, 9}, []float64{0, 0, 0, gap, 500, 500}, []float64{9, gap, gap, gap, 9}},
		"lag that vanishes and comes back": {[]float64{10, 10, 10, 10}, []float64{900, 0, 900, 900}, []float64{gap, gap, 10}},
	} {
		if got := arrivals(c.read, c.pending, 10); !cmp.Equal(got, c.want, cmpopts.EquateNaNs()) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestHistoryPagesAndFollowsRedeploys(t *testing.T) {
	const span = 30 * 24 * time.Hour
	redeploy, empty := noon.Add(-span/2).Unix(), false
	server := serve(t, func(form url.Values) model.Value {
		if !form.Has("step") {
			return model.Vector{sample(15.2)}
		}
		number := func(key string) int64 { n, _ := strconv.ParseInt(form.Get(key), 10, 64); return n }
		if points := (number("end") - number("start")) / number("step"); points > 11_000 || !strings.Contains(form.Get("query"), `job_name=~"orders-eu|orders_eu"`) {
			t.Errorf("asked for %d points of %s", points, form.Get("query"))
		}
		earlier := &model.SampleStream{Metric: labelled("part", "read", "job_id", "old", "task_id", "other id", "operator_name", "Source:_orders")}
		live := &model.SampleStream{Metric: labelled("part", "read", "job_id", "id", "task_id", "v", "operator_name", "Source:_orders")}
		for at := number("start"); at <= number("end") && !empty; at += number("step") {
			if at < redeploy+3600 {
				earlier.Values = append(earlier.Values, model.SamplePair{Timestamp: model.TimeFromUnix(at), Value: 10})
			}
			if at >= redeploy {
				live.Values = append(live.Values, model.SamplePair{Timestamp: model.TimeFromUnix(at), Value: 20})
			}
		}
		return slices.DeleteFunc(model.Matrix{live, earlier}, func(s *model.SampleStream) bool { return len(s.Values) == 0 })
	})
	query := HistoryQuery{Until: noon, Span: span, Step: time.Second}
	history, err := server.History(t.Context(), job(0), query)
	if err != nil {
		t.Fatal(err)
	}
	half := int(span / 2 / history.Step)
	if want := slices.Concat(slices.Repeat([]float64{10}, half), slices.Repeat([]float64{20}, half)); !slices.Equal(history.Total(), want) ||
		history.Step != 45*time.Second || !history.Start.Equal(noon.Add(-span)) || !history.Overlap || !history.ReadOnly {
		t.Errorf("got %d steps of %s from %s, overlap %t, read only %t", len(history.Total()), history.Step, history.Start, history.Overlap, history.ReadOnly)
	}
	empty = true
	if _, err := server.History(t.Context(), job(0), query); !errors.Is(err, ErrNoHistory) {
		t.Errorf("an empty server gave %v", err)
	}
	query.Span *= 100
	if _, err := server.History(t.Context(), job(0), query); err == nil || !strings.Contains(err.Error(), "steps") {
		t.Errorf("eight years gave %v", err)
	}
}

func TestMistakesInTheSettings(t *testing.T) {
	for _, config := range []Config{
		{URL: "http://me:s3cret/x@host"}, {URL: "ftp://me:s3cret@host"}, {URL: "http://host/?token=s3cret"}, {URL: "host", Selector: "namespace=prod"},
		{URL: "host", Selector: `a="b"} or up{c="d"`},
	} {
		if _, err := New(config); err == nil || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%+v gave %v", config, err)
		}
	}
}
