package flink

import (
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/flinkscaler/flinkscaler/flinkrest"
	"github.com/flinkscaler/flinkscaler/flinkrest/flinktest"
	"github.com/flinkscaler/flinkscaler/metrics"
)

// rewriting puts a filter between the fixture's JobManager and its collector.
func (f *fixture) rewriting(rewrite func(reply string) string) *fixture {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reply := httptest.NewRecorder()
		f.ServeHTTP(reply, r)
		w.WriteHeader(reply.Code)
		_, _ = io.WriteString(w, rewrite(reply.Body.String()))
	}))
	f.t.Cleanup(server.Close)
	client, err := flinkrest.New(flinkrest.Config{URL: server.URL})
	if err != nil {
		f.t.Fatal(err)
	}
	f.Collector = New(client, f.options)
	return f
}

func TestFieldsThatAReleaseAddsOrDropsChangeNothing(t *testing.T) {
	unread := regexp.MustCompile(`"(isStoppable|duration|end-time|dataPort|jmxPort|flink-commit|operator_strategy|exchange)":("[^"]*"|[^,{}]*),`)
	for name, rewrite := range map[string]func(string) string{
		"added": func(reply string) string {
			return strings.ReplaceAll(reply, `{"`, `{"added-later":{"list":[1,null]},"`)
		},
		"dropped": func(reply string) string { return unread.ReplaceAllString(reply, "") },
	} {
		for _, version := range flinktest.Versions {
			f := newFixture(t, version)
			if job := f.recorded("job"); rewrite(job) == job {
				t.Fatalf("%s, %s: the reply is unchanged", name, version)
			}
			equal(t, name+", "+version, f.rewriting(rewrite).snapshot(metrics.Request{}), newFixture(t, version).snapshot(metrics.Request{}))
		}
	}
}

func TestAJobWithAnEmptyPlanIsUnreadableUntilItHasOne(t *testing.T) {
	f := newFixture(t, "2.2.0")
	f.Get(f.Job, strings.Replace(f.recorded("job"), `"nodes":`, `"nodes":[],"others":`, 1))
	if job := f.snapshot(metrics.Request{}).Jobs[0]; !strings.Contains(job.Unreadable, "its plan has 0") || job.Vertices != nil {
		t.Errorf("got %+v", job)
	}
	f.Get(f.Job, f.recorded("job"))
	equal(t, "vertices", len(f.job().Vertices), 3)
}
