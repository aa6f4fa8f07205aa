package jobmanager

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/flinkscaler/flinkscaler/sim/cluster"
)

const (
	created      = "CREATED"
	initializing = "INITIALIZING"
	running      = "RUNNING"
)

// taskCounts counts tasks or vertices by state.
type taskCounts struct {
	Created      int `json:"CREATED"`
	Scheduled    int `json:"SCHEDULED"`
	Deploying    int `json:"DEPLOYING"`
	Initializing int `json:"INITIALIZING"`
	Running      int `json:"RUNNING"`
	Finished     int `json:"FINISHED"`
	Canceling    int `json:"CANCELING"`
	Canceled     int `json:"CANCELED"`
	Failed       int `json:"FAILED"`
	Reconciling  int `json:"RECONCILING"`
}

// states gives the state of the job and that of all its tasks.
func states(view *cluster.View) (job, tasks string) {
	switch {
	case !view.Running:
		return created, created
	case view.Restoring:
		return running, initializing
	}
	return running, running
}

func countTasks(state string, count int) taskCounts {
	switch state {
	case created:
		return taskCounts{Created: count}
	case initializing:
		return taskCounts{Initializing: count}
	}
	return taskCounts{Running: count}
}

// span is how long something has existed. Nothing in a simulation ends.
type span struct {
	Start    int64 `json:"start-time"`
	End      int64 `json:"end-time"`
	Duration int64 `json:"duration"`
}

func spanSince(start int64, view *cluster.View) span {
	if start == 0 {
		return span{-1, -1, -1}
	}
	return span{start, -1, millis(view.Now) - start}
}

func (s *Server) jobs(*http.Request) reply {
	type tasks struct {
		Total        int `json:"total"`
		Created      int `json:"created"`
		Initializing int `json:"initializing"`
		Running      int `json:"running"`
		Finished     int `json:"finished"`
	}
	type summary struct {
		ID    string `json:"jid"`
		Name  string `json:"name"`
		State string `json:"state"`
		span
		Modified int64 `json:"last-modification"`
		Tasks    tasks `json:"tasks"`
	}
	view, total := s.cluster.Poll(), 0
	for _, v := range view.Vertices {
		total += v.Parallelism
	}
	state, taskState := states(view)
	counts := countTasks(taskState, total)
	return ok(struct {
		Jobs []summary `json:"jobs"`
	}{[]summary{{
		s.graph.ID, s.graph.Name, state, spanSince(millis(view.StartedAt), view), cmp.Or(millis(view.RunningSince), millis(view.Now)),
		tasks{Total: total, Created: counts.Created, Initializing: counts.Initializing, Running: counts.Running},
	}}})
}

type jobDetails struct {
	ID        string `json:"jid"`
	Name      string `json:"name"`
	Stoppable bool   `json:"isStoppable"`
	State     string `json:"state"`
	Type      string `json:"job-type,omitempty"`
	span
	MaxParallelism int   `json:"maxParallelism"`
	Now            int64 `json:"now"`
	Timestamps     struct {
		Initializing int64 `json:"INITIALIZING"`
		Created      int64 `json:"CREATED"`
		Running      int64 `json:"RUNNING"`
		Restarting   int64 `json:"RESTARTING"`
	} `json:"timestamps"`
	Vertices     []vertexDetails `json:"vertices"`
	StatusCounts taskCounts      `json:"status-counts"`
	Plan         plan            `json:"plan"`
}

type vertexDetails struct {
	ID             string `json:"id"`
	SlotGroup      string `json:"slotSharingGroupId,omitempty"`
	Name           string `json:"name"`
	MaxParallelism int    `json:"maxParallelism"`
	Parallelism    int    `json:"parallelism"`
	Status         string `json:"status"`
	span
	Tasks   taskCounts `json:"tasks"`
	Metrics ioMetrics  `json:"metrics"`
}

type plan struct {
	ID    string     `json:"jid,omitempty"`
	Name  string     `json:"name,omitempty"`
	Type  string     `json:"type,omitempty"`
	Nodes []planNode `json:"nodes,omitzero"`
}

type planNode struct {
	ID          string      `json:"id"`
	Parallelism int         `json:"parallelism"`
	Description string      `json:"description"`
	Inputs      []planInput `json:"inputs,omitempty"`
}

type planInput struct {
	Number int    `json:"num"`
	ID     string `json:"id"`
	Ship   string `json:"ship_strategy"`
}

func (s *Server) job(*http.Request) reply {
	view := s.cluster.Poll()
	details := s.details.get(s.cluster.Elapsed(), func() jobDetails { return s.describeJob(view) })
	details.Now = millis(view.Now)
	return ok(details)
}

func (s *Server) describeJob(view *cluster.View) jobDetails {
	state, taskState := states(view)
	started, runningSince := millis(view.StartedAt), millis(view.RunningSince)
	job := jobDetails{
		ID: s.graph.ID, Name: s.graph.Name, State: state, span: spanSince(started, view), MaxParallelism: -1,
		StatusCounts: countTasks(taskState, len(view.Vertices)),
	}
	job.Timestamps.Initializing, job.Timestamps.Created, job.Timestamps.Running = started, runningSince, runningSince
	for i, v := range s.graph.Vertices {
		vertex := vertexDetails{
			ID: v.ID, Name: v.Name, MaxParallelism: v.MaxParallelism, Parallelism: s.submitted[i],
			Status: taskState, span: spanSince(runningSince, view),
		}
		if s.graph.Flink.AtLeast(1, 19) {
			job.Type, vertex.SlotGroup = "STREAMING", v.GroupID
		}
		if view.Running {
			vertex.Parallelism = view.Vertices[i].Parallelism
			vertex.Tasks = countTasks(taskState, vertex.Parallelism)
			vertex.Metrics = s.counters(i, &view.Vertices[i], func(r reading) float64 { return r.sum })
		}
		job.Vertices = append(job.Vertices, vertex)
	}
	if view.Running {
		job.Plan = s.plan(view)
		return job
	}
	// While it waits for slots the job is a placeholder: the submitted sizes, in another order, and no plan.
	slices.Reverse(job.Vertices)
	if s.graph.Flink.AtLeast(2, 0) {
		job.Plan.Nodes = []planNode{}
	}
	return job
}

func (s *Server) plan(view *cluster.View) plan {
	p := plan{ID: s.graph.ID, Name: s.graph.Name, Type: "STREAMING"}
	for i, v := range s.graph.Vertices {
		node := planNode{ID: v.ID, Parallelism: view.Vertices[i].Parallelism, Description: v.Name}
		for number, input := range v.Inputs {
			node.Inputs = append(node.Inputs, planInput{number, s.graph.Vertices[input.From].ID, strings.ToUpper(string(input.Ship))})
		}
		p.Nodes = append(p.Nodes, node)
	}
	return p
}

func (s *Server) jobConfig(*http.Request) reply {
	type execution struct {
		RestartStrategy string `json:"restart-strategy"`
		Parallelism     int    `json:"job-parallelism"`
	}
	return ok(struct {
		ID        string    `json:"jid"`
		Name      string    `json:"name"`
		Execution execution `json:"execution-config"`
	}{s.graph.ID, s.graph.Name, execution{"Cluster level default restart strategy", slices.Max(s.submitted)}})
}

func (s *Server) jobMetrics(r *http.Request) reply {
	if r.PathValue("job") != s.graph.ID {
		return plainMetrics(r, nil)
	}
	view := s.cluster.Poll()
	uptime := max(spanSince(millis(view.RunningSince), view).Duration, 0)
	return plainMetrics(r, []metricValue{{"numRestarts", strconv.Itoa(view.Restarts)}, {"uptime", strconv.FormatInt(uptime, 10)}})
}
