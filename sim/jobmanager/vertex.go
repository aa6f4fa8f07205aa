package jobmanager

import (
	"net/http"

	"github.com/flinkscaler/flinkscaler/sim/cluster"
)

type ioMetrics struct {
	ReadBytes            int64   `json:"read-bytes"`
	ReadBytesComplete    bool    `json:"read-bytes-complete"`
	WriteBytes           int64   `json:"write-bytes"`
	WriteBytesComplete   bool    `json:"write-bytes-complete"`
	ReadRecords          int64   `json:"read-records"`
	ReadRecordsComplete  bool    `json:"read-records-complete"`
	WriteRecords         int64   `json:"write-records"`
	WriteRecordsComplete bool    `json:"write-records-complete"`
	BackpressuredMs      int64   `json:"accumulated-backpressured-time"`
	IdleMs               int64   `json:"accumulated-idle-time"`
	BusyMs               float64 `json:"accumulated-busy-time"`
}

// counters are zero and incomplete until the running attempt has been fetched.
func (s *Server) counters(vertex int, view *cluster.VertexView, part func(reading) float64) ioMetrics {
	if !view.Current {
		return ioMetrics{}
	}
	read := func(name string) float64 { return part(s.catalogs[vertex].read(name, view.Sample)) }
	return ioMetrics{
		ReadBytesComplete: true, WriteBytesComplete: true, ReadRecordsComplete: true, WriteRecordsComplete: true,
		ReadRecords: int64(read(recordsIn)), WriteRecords: int64(read(recordsOut)),
		BackpressuredMs: int64(read(backpressuredTime)), IdleMs: int64(read(idleTime)), BusyMs: read(busyTime),
	}
}

func (s *Server) vertex(r *http.Request) reply {
	type subtask struct {
		Index       int       `json:"subtask"`
		Status      string    `json:"status"`
		Attempt     int       `json:"attempt"`
		TaskManager string    `json:"taskmanager-id"`
		Metrics     ioMetrics `json:"metrics"`
	}
	index, known := s.vertexIndex[r.PathValue("vertex")]
	if !known {
		return notFound("JobVertex " + r.PathValue("vertex") + " not found")
	}
	view, v := s.cluster.Poll(), &s.graph.Vertices[index]
	_, state := states(view)
	subtasks := []subtask{}
	for i, host := range s.hosts(view, index) {
		counters := s.counters(index, &view.Vertices[index], func(r reading) float64 { return r.of(i) })
		subtasks = append(subtasks, subtask{i, state, view.Restarts, host, counters})
	}
	return ok(struct {
		ID             string    `json:"id"`
		Name           string    `json:"name"`
		Parallelism    int       `json:"parallelism"`
		MaxParallelism int       `json:"maxParallelism"`
		Now            int64     `json:"now"`
		Subtasks       []subtask `json:"subtasks"`
	}{v.ID, v.Name, view.Vertices[index].Parallelism, v.MaxParallelism, millis(view.Now), subtasks})
}

// hosts gives the TaskManager of each subtask. The simulator packs the slot sharing groups, in order, on the oldest.
func (s *Server) hosts(view *cluster.View, vertex int) []string {
	if !view.Running {
		return nil
	}
	earlierGroups := make([]int, len(view.Vertices))
	for i, v := range s.graph.Vertices {
		if v.Group < s.graph.Vertices[vertex].Group {
			earlierGroups[i] = view.Vertices[i].Parallelism
		}
	}
	firstSlot := s.graph.SlotsFor(earlierGroups)
	hosts := make([]string, view.Vertices[vertex].Parallelism)
	for i := range hosts {
		hosts[i] = view.TaskManagers[(firstSlot+i)/s.graph.TaskManager.Slots].ID
	}
	return hosts
}
