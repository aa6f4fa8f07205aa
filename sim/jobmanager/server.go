// Package jobmanager lets a simulated cluster answer as a Flink JobManager over HTTP, in virtual time,
// with the quirks and error replies of the job model's Flink release.
package jobmanager

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/flinkscaler/flinkscaler/sim"
	"github.com/flinkscaler/flinkscaler/sim/cluster"
)

const (
	// maxTargetBytes is the longest path and query that Flink's HTTP server takes.
	maxTargetBytes = 4083
	// refreshInterval is how long Flink serves a job's details and checkpoint statistics from its cache.
	refreshInterval = 3 * time.Second
)

var (
	// ErrTraceEnded is what Sleep returns once there is no more input to simulate.
	ErrTraceEnded = errors.New("the trace has ended")
	// ErrKilled says that the JobManager has died, as a real one does, of an upper bound of -1.
	ErrKilled = errors.New("an upper bound of -1 has killed the JobManager")
)

// Server is an http.Handler, so a fault test can wrap it, and a clock for the live loop. It is safe for concurrent use.
type Server struct {
	mutex   sync.Mutex
	session *sim.Session
	cluster *cluster.Cluster
	graph   *cluster.Graph
	mux     *http.ServeMux

	// submitted is the parallelism that the job was started with.
	submitted   []int
	lowerBounds []int
	vertexIndex map[string]int
	catalogs    []catalog
	details     cached[jobDetails]
	statistics  cached[checkpointStatistics]
	// requests holds the checkpoints asked for, oldest first.
	requests []checkpointRequest
	killed   bool
}

// New serves a session. From then on the session must be touched only through the server.
func New(session *sim.Session) *Server {
	s := &Server{
		session: session, cluster: session.Cluster, graph: session.Cluster.Graph(), mux: http.NewServeMux(),
		submitted: session.Cluster.Parallelism(), vertexIndex: map[string]int{},
	}
	for i, v := range s.graph.Vertices {
		s.vertexIndex[v.ID] = i
		s.lowerBounds = append(s.lowerBounds, 1)
		s.catalogs = append(s.catalogs, newCatalog(s.graph, &v))
	}
	for pattern, handle := range map[string]handler{
		"GET /overview":                                      s.overview,
		"GET /config":                                        s.dashboardConfig,
		"GET /jobmanager/config":                             s.config,
		"GET /jobmanager/metrics":                            s.jobManagerMetrics,
		"GET /taskmanagers":                                  s.taskManagers,
		"GET /taskmanagers/metrics":                          s.taskManagerMetrics,
		"GET /jobs/overview":                                 s.jobs,
		"GET /jobs/{job}":                                    s.ofJob(s.job),
		"GET /jobs/{job}/config":                             s.ofJob(s.jobConfig),
		"GET /jobs/{job}/jobmanager/config":                  s.ofJob(s.config),
		"GET /jobs/{job}/metrics":                            s.jobMetrics,
		"GET /jobs/{job}/checkpoints":                        s.ofJob(s.checkpoints),
		"POST /jobs/{job}/checkpoints":                       s.ofJob(s.triggerCheckpoint),
		"GET /jobs/{job}/checkpoints/config":                 s.ofJob(s.checkpointConfig),
		"GET /jobs/{job}/checkpoints/{request}":              s.ofJob(s.checkpointRequest),
		"GET /jobs/{job}/resource-requirements":              s.requirements,
		"PUT /jobs/{job}/resource-requirements":              s.setRequirements,
		"GET /jobs/{job}/vertices/{vertex}":                  s.ofJob(s.vertex),
		"GET /jobs/{job}/vertices/{vertex}/metrics":          s.subtaskMetrics,
		"GET /jobs/{job}/vertices/{vertex}/subtasks/metrics": s.vertexMetrics,
	} {
		s.mux.Handle(pattern, s.locked(handle))
		s.mux.Handle(strings.Replace(pattern, " /", " /v1/", 1), s.locked(handle))
	}
	s.mux.Handle("/", s.locked(func(r *http.Request) reply {
		return failure(http.StatusNotFound, "Unable to load requested file "+r.URL.Path+".")
	}))
	return s
}

// ServeHTTP answers at the present virtual time.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if len(r.RequestURI) > maxTargetBytes {
		failure(http.StatusNotFound, "Unable to load requested file /bad-request.").write(w)
		return
	}
	s.mux.ServeHTTP(w, r)
}

// Do runs f between two requests, so that it may advance the session, read its result or change its world.
func (s *Server) Do(f func(*sim.Session)) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	f(s.session)
}

// Now is the virtual date.
func (s *Server) Now() time.Time {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.cluster.Now()
}

// Sleep lets virtual time pass, at once. It fails when the trace has ended or the JobManager has been killed.
func (s *Server) Sleep(ctx context.Context, d time.Duration) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.session.Advance(d)
	switch {
	case s.killed:
		return ErrKilled
	case s.session.Done():
		return ErrTraceEnded
	}
	return ctx.Err()
}

type handler func(*http.Request) reply

func (s *Server) locked(handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var answer reply
		s.Do(func(*sim.Session) {
			if s.killed {
				panic(http.ErrAbortHandler)
			}
			answer = handle(r)
		})
		answer.write(w)
	}
}

func (s *Server) ofJob(handle handler) handler {
	return func(r *http.Request) reply {
		if id := r.PathValue("job"); id != s.graph.ID {
			return notFound("Job " + id + " not found")
		}
		return handle(r)
	}
}
