package flinkrest_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/flinkscaler/flinkscaler/flinkrest"
	"github.com/flinkscaler/flinkscaler/flinkrest/endpoint"
	"github.com/flinkscaler/flinkscaler/flinkrest/flinktest"
)

func newClient(t *testing.T, config flinkrest.Config) *flinkrest.Client {
	t.Helper()
	client, err := flinkrest.New(config)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func TestRecordedRefusalsArePermanentAndShort(t *testing.T) {
	for _, version := range flinktest.Versions {
		for _, c := range []struct {
			reply   string
			status  int
			refusal error
			message string
		}{
			{"default-scheduler-requirements", 500, flinkrest.ErrNotAdaptive, "500: The DefaultScheduler does not support"},
			{"reactive-put", 500, flinkrest.ErrReactive, "running in reactive mode"},
			{"requirements-unknown-job", 500, flinkrest.ErrJobNotFound, "Could not find Flink job"},
			{"put-above-max", 400, nil, "400: The newly requested parallelism"},
		} {
			server := flinktest.New(t, version)
			server.Reply("GET "+server.Job+"/resource-requirements", c.status, flinktest.Recorded(t, version, c.reply))
			_, err := server.Client().Requirements(t.Context(), server.JobID)
			if !flinkrest.Permanent(err) || c.refusal != nil && !errors.Is(err, c.refusal) ||
				!strings.Contains(err.Error(), c.message) || strings.Contains(err.Error(), "\n") {
				t.Errorf("%s %s: %v", version, c.reply, err)
			}
		}
	}
}

func TestBadRepliesAreErrors(t *testing.T) {
	for _, c := range []struct {
		status    int
		body      string
		want      string
		permanent bool
	}{
		{503, `{"errors":["Service temporarily unavailable due to an ongoing leader election. Please refresh."]}`, "leader election", false},
		{500, `{"errors":["Internal server error.","<Exception on server side:\njava.util.concurrent.TimeoutException: slow\n\tat x"]}`, "500: slow", false},
		{429, "", "Too Many Requests", false},
		{401, "<html>bad token s3cret</html>", "401: Unauthorized", true},
		{200, "<html>Sign in</html>", "not Flink's JSON", false},
		{200, `{"jobs":[{"jid":"a"`, "not Flink's JSON", false},
		{200, `{}`, "no list of jobs", false},
		{200, strings.Repeat(" ", endpoint.MaxReplyBytes+1), "larger than 32 MiB", false},
	} {
		server := flinktest.New(t, "2.2.0")
		server.Reply("GET /jobs/overview", c.status, c.body)
		_, err := newClient(t, flinkrest.Config{URL: server.URL, Timeout: time.Minute}).Jobs(t.Context())
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "s3cret") || flinkrest.Permanent(err) != c.permanent {
			t.Errorf("want %q, permanent %t; got %v", c.want, c.permanent, err)
		}
	}
}

func TestSlowReplyTimesOut(t *testing.T) {
	server := flinktest.New(t, "2.2.0")
	server.Handle("GET /overview", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	_, err := newClient(t, flinkrest.Config{URL: server.URL, Timeout: 20 * time.Millisecond}).Overview(t.Context())
	if err == nil || flinkrest.Permanent(err) {
		t.Errorf("got %v", err)
	}
}

func TestRedirectedWriteIsAFailure(t *testing.T) {
	server := flinktest.New(t, "2.2.0")
	server.Handle("PUT "+server.Job+"/resource-requirements", http.RedirectHandler("/overview?token=s3cret", http.StatusFound).ServeHTTP)
	err := server.Client().SetUpperBounds(t.Context(), server.JobID, []flinkrest.Vertex{{ID: "a", MaxParallelism: 4}}, map[string]int{"a": 2})
	if err == nil || len(server.Requests()) != 1 || !strings.Contains(err.Error(), "redirect to "+server.URL) || strings.Contains(err.Error(), "s3cret") {
		t.Errorf("got %v", err)
	}
}

func TestURLWithPrefixAndPassword(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		fmt.Fprintf(w, `{"flink-version":"%s %s %s"}`, r.URL.Path, user, password)
	}))
	defer server.Close()
	client := newClient(t, flinkrest.Config{URL: "sre:s3%2Fcret@" + server.Listener.Addr().String() + "/flink/a/#/overview"})
	overview, err := client.Overview(t.Context())
	if err != nil || overview.Version != "/flink/a/overview sre s3/cret" || client.URL() != server.URL+"/flink/a" {
		t.Errorf("got %q from %s: %v", overview.Version, client.URL(), err)
	}
}

func TestBadURLIsRefusedWithoutQuotingIt(t *testing.T) {
	for _, address := range []string{
		"http://u:s3cret/x@host", "http://u:12/s3cret@host", "http://u:12#s3cret@host", "http://u:s3cret%@host",
		"ftp://u:s3cret@host", "http://u:s3cret@", "http://host?token=s3cret", "",
	} {
		if _, err := flinkrest.New(flinkrest.Config{URL: address}); err == nil || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%q: %v", address, err)
		}
	}
}

func TestOnlySafeBoundsAreSent(t *testing.T) {
	server := flinktest.New(t, "2.2.0")
	client := server.Client()
	rapid.Check(t, func(r *rapid.T) {
		maxA := rapid.SampledFrom([]int{-1, 1, 3, 128}).Draw(r, "max")
		upper := map[string]int{"a": 1, "b": 1}
		for _, id := range rapid.SliceOfN(rapid.SampledFrom([]string{"a", "a", "b", "c"}), 0, 2).Draw(r, "changed") {
			upper[id] = rapid.IntRange(-2, 5).Draw(r, "bound")
		}
		delete(upper, rapid.SampledFrom([]string{"", "", "", "b"}).Draw(r, "left out"))
		err := client.SetUpperBounds(t.Context(), server.JobID, []flinkrest.Vertex{{ID: "a", MaxParallelism: maxA}, {ID: "b", MaxParallelism: 4}}, upper)
		sent := server.Requests()
		if safe := len(upper) == 2 && upper["a"] >= 1 && upper["a"] <= maxA && upper["b"] >= 1 && upper["b"] <= 4; !safe {
			if !errors.Is(err, flinkrest.ErrUnsafeBounds) || len(sent) > 0 {
				r.Fatalf("sent %v: %v", sent, err)
			}
			return
		}
		want := fmt.Sprintf(`{"a":{"parallelism":{"lowerBound":1,"upperBound":%d}},"b":{"parallelism":{"lowerBound":1,"upperBound":%d}}}`, upper["a"], upper["b"])
		if err != nil || len(sent) != 1 || sent[0].Body != want {
			r.Fatalf("sent %v: %v", sent, err)
		}
	})
}

func TestLongListOfNamesIsSplitAndEscapedOnce(t *testing.T) {
	const name = `Source__a_(a/b)_[x]+"q"_50%_&;.pendingRecords`
	server := flinktest.New(t, "2.2.0")
	server.Handle("GET /prefix"+server.Job+"/vertices/v/metrics", func(w http.ResponseWriter, r *http.Request) {
		if len(r.RequestURI) > 4083 {
			t.Errorf("a request of %d bytes", len(r.RequestURI))
		}
		var reply []string
		for id := range strings.SplitSeq(r.URL.Query().Get("get"), ",") {
			reply = append(reply, fmt.Sprintf(`{"id":%q,"value":"7"}`, id))
		}
		_, _ = io.WriteString(w, "["+strings.Join(reply, ",")+"]")
	})
	values, err := newClient(t, flinkrest.Config{URL: server.URL + "/prefix"}).SubtaskMetrics(t.Context(), server.JobID, "v", 300, name)
	if err != nil || len(values) != 300 || values["299."+name].Value.Value != 7 {
		t.Errorf("got %d values: %v", len(values), err)
	}
}

func TestSettingsReadFlinksUnits(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"30 s": 30 * time.Second, "5min": 5 * time.Minute, "250": 250 * time.Millisecond, "0ms": 0, "2 Hours": 2 * time.Hour,
		"PT1M30S": 90 * time.Second, "P1D": 24 * time.Hour, "p2dt0.5s": 48*time.Hour + time.Second/2,
	} {
		if got, ok := (flinkrest.Settings{"old": text}).Duration("new", "old"); !ok || got != want {
			t.Errorf("%q: got %s, %t", text, got, ok)
		}
	}
	for text, want := range map[string]int64{"1728m": 1728 << 20, "2 GB": 2 << 30, "1.5 gb": 3 << 29, "12 bytes": 12} {
		if got, ok := (flinkrest.Settings{"key": text}).Bytes("key"); !ok || got != want {
			t.Errorf("%q: got %d, %t", text, got, ok)
		}
	}
	for _, text := range []string{"", "soon", "-1 s", "5 weeks", "9223372036854775807 d", "******", "P", "PT-5S", "P1W", "P999999D"} {
		if got, ok := (flinkrest.Settings{"key": text}).Duration("key"); ok {
			t.Errorf("%q: got %s", text, got)
		}
	}
}
