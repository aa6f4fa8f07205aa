// Package flinktest is a mock JobManager for tests. It serves replies that were recorded from real Flink.
package flinktest

import (
	"embed"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/flinkscaler/flinkscaler/flinkrest"
)

// Versions are the releases whose replies were recorded.
var Versions = []string{"1.18.1", "1.20.1", "2.2.0"}

// The vertices of the recorded job, orders-pipeline: Source =REBALANCE=> Work =HASH=> Sink, each at 2 of at most 120.
const (
	Source = "f362c87ffabe89c8a91fa7d0a523ba6c"
	Work   = "674df9b0384c0348e0b9d1034a44c46c"
	Sink   = "b71731f1c0df9c3076c4a455334d0ad6"
)

//go:embed testdata
var recordings embed.FS

// Recorded returns the reply testdata/folder/name.json.
func Recorded(t testing.TB, folder, name string) string {
	t.Helper()
	data, err := recordings.ReadFile("testdata/" + folder + "/" + name + ".json")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// Request is one that the server has received.
type Request struct{ Method, Path, Query, Body string }

// Server answers by method and path.
type Server struct {
	URL string
	// JobID is the recorded job's id, and Job its path.
	JobID, Job string

	t        testing.TB
	mutex    sync.Mutex
	handlers map[string]http.HandlerFunc
	requests []Request
}

// New serves a session cluster of that version, with the recorded job running on it.
func New(t testing.TB, version string) *Server {
	s := &Server{t: t, handlers: map[string]http.HandlerFunc{}}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	recorded := func(name string) string { return Recorded(t, version, name) }
	var job flinkrest.Job
	s.decode(recorded("job"), &job)
	s.URL, s.JobID, s.Job = server.URL, job.ID, "/jobs/"+job.ID

	s.Get("/overview", recorded("overview"))
	s.Get("/jobmanager/config", recorded("jobmanager-config"))
	s.Get("/taskmanagers", recorded("taskmanagers"))
	s.Get("/taskmanagers/metrics", recorded("taskmanagers-metrics"))
	s.List(job.ID)
	s.Get(s.Job, recorded("job"))
	s.Get(s.Job+"/config", recorded("job-config"))
	s.Get(s.Job+"/metrics", `[{"id":"numRestarts","value":"4"}]`)
	s.Get(s.Job+"/checkpoints", recorded("checkpoints-after-rescale"))
	s.Get(s.Job+"/checkpoints/config", recorded("checkpoints-config"))
	s.Get(s.Job+"/resource-requirements", strings.ReplaceAll(
		fmt.Sprintf(`{%q:B,%q:B,%q:B}`, Source, Work, Sink), "B", `{"parallelism":{"lowerBound":1,"upperBound":2}}`))
	s.Reply("PUT "+s.Job+"/resource-requirements", http.StatusOK, "{}")
	s.Reply("POST "+s.Job+"/checkpoints", http.StatusAccepted, `{"request-id":"r1"}`)
	s.Metrics(s.Job, Source, recorded("source-metric-names"), recorded("source-metrics"))
	s.Get(s.Job+"/vertices/"+Source+"/metrics", "[]")
	s.Metrics(s.Job, Work, "[]", recorded("vertex-metrics"))
	s.Metrics(s.Job, Sink, "[]", recorded("vertex-metrics"))
	return s
}

func (s *Server) decode(text string, into any) {
	if err := json.Unmarshal([]byte(text), into); err != nil {
		s.t.Fatal(err)
	}
}

// Client returns a client of this server.
func (s *Server) Client() *flinkrest.Client {
	client, err := flinkrest.New(flinkrest.Config{URL: s.URL})
	if err != nil {
		s.t.Fatal(err)
	}
	return client
}

// Handle sets the handler of a route such as "GET /overview".
func (s *Server) Handle(route string, handler http.HandlerFunc) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.handlers[route] = handler
}

// Reply sets a fixed answer for a route.
func (s *Server) Reply(route string, status int, body string) {
	s.Handle(route, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	})
}

// Get sets the successful answer for a path.
func (s *Server) Get(path, body string) { s.Reply("GET "+path, http.StatusOK, body) }

// List sets the running jobs of /jobs/overview, and adds one that has ended.
func (s *Server) List(ids ...string) {
	entries := []string{`{"jid":"ended","name":"old","state":"CANCELED"}`}
	for _, id := range ids {
		entries = append(entries, fmt.Sprintf(`{"jid":%q,"name":"orders-pipeline","state":"RUNNING","start-time":1,"tasks":{"total":6}}`, id))
	}
	s.Get("/jobs/overview", `{"jobs":[`+strings.Join(entries, ",")+`]}`)
}

// Metrics sets a vertex's list of names and its aggregates. As in Flink, a name that is in neither empties the reply.
func (s *Server) Metrics(jobPath, vertex, names, aggregates string) {
	var listed, described []struct{ ID string }
	var values []json.RawMessage
	s.decode(names, &listed)
	s.decode(aggregates, &described)
	s.decode(aggregates, &values)
	s.Handle("GET "+jobPath+"/vertices/"+vertex+"/subtasks/metrics", func(w http.ResponseWriter, r *http.Request) {
		if !r.URL.Query().Has("get") {
			_, _ = io.WriteString(w, names)
			return
		}
		var reply []string
		for name := range strings.SplitSeq(r.URL.Query().Get("get"), ",") {
			if i := slices.Index(described, struct{ ID string }{name}); i >= 0 {
				reply = append(reply, string(values[i]))
			} else if !slices.Contains(listed, struct{ ID string }{name}) {
				reply = nil
				break
			}
		}
		fmt.Fprintf(w, "[%s]", strings.Join(reply, ","))
	})
}

// Requests returns those received since it was last called.
func (s *Server) Requests() []Request {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	requests := s.requests
	s.requests = nil
	return requests
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	s.mutex.Lock()
	s.requests = append(s.requests, Request{r.Method, r.URL.Path, r.URL.RawQuery, string(body)})
	handler := s.handlers[r.Method+" "+r.URL.Path]
	s.mutex.Unlock()
	if handler == nil {
		http.Error(w, `{"errors":["Not found: `+r.URL.Path+`"]}`, http.StatusNotFound)
		return
	}
	handler(w, r)
}
