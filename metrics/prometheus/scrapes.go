package prometheus

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/prometheus/common/model"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/metrics/fanout"
)

const (
	// staleAfter is the age from which a scrape says nothing of the present.
	staleAfter = 150 * time.Second
	// lingering is well over the 5 minutes for which Prometheus serves a series that ended without a staleness marker.
	lingering = time.Hour
)

// Scrapes fills snapshots with what Prometheus has scraped from Flink's reporter. It is not safe for concurrent use.
type Scrapes struct {
	client *Client
	jobs   map[string]*reading
	load   metrics.TaskManagerLoad
}

// reading is one scrape of one run of a job.
type reading struct {
	run, at  time.Time
	vertices map[string]*vertexSeries
	restarts metrics.Maybe[int]
}

// NewScrapes returns a source that has not contacted Prometheus yet.
func NewScrapes(client *Client) *Scrapes { return &Scrapes{client: client} }

// Fill sets the counters and the lag of the given jobs. What it cannot read stays unknown, and the error says why.
func (s *Scrapes) Fill(ctx context.Context, cluster *metrics.Cluster, jobs []*metrics.Job, hurry bool) (err error) {
	jobs = slices.DeleteFunc(slices.Clone(jobs), func(job *metrics.Job) bool { return len(job.Vertices) == 0 })
	if !hurry {
		err = s.read(ctx, jobs, !cluster.Load.CPU.Known)
	}
	if !cluster.Load.CPU.Known {
		cluster.Load = s.load
	}
	for _, job := range jobs {
		last := s.jobs[job.ID]
		if last == nil || !last.run.Equal(job.RunningSince) {
			continue
		}
		if !job.Restarts.Known {
			job.Restarts = last.restarts
		}
		for i := range job.Vertices {
			if series := last.vertices[job.Vertices[i].ID]; series != nil {
				series.fill(&job.Vertices[i])
			}
		}
	}
	return err
}

func (s *Scrapes) read(ctx context.Context, jobs []*metrics.Job, withLoad bool) error {
	earlier := s.jobs
	s.jobs, s.load = map[string]*reading{}, metrics.TaskManagerLoad{}
	if len(jobs) == 0 {
		return nil
	}
	ids := make([]string, len(jobs))
	for i, job := range jobs {
		ids[i] = job.ID
	}
	tasks := s.client.series(idleTime, oneOf("job_id", ids...))
	// A partial answer does no harm to live metrics: it shows as subtasks that are missing.
	times, _, err := s.client.instant(ctx, "max by (job_id, tm_id) (timestamp("+tasks+"))", time.Time{})
	if err != nil {
		return err
	}
	byJob := map[string]model.Vector{}
	for _, sample := range times {
		id := string(sample.Metric["job_id"])
		byJob[id] = append(byJob[id], sample)
	}

	readings := make([]*reading, len(jobs))
	// The TaskManagers' load comes after the jobs, and is read beside them.
	errs := fanout.Each(len(jobs)+1, concurrentQueries+1, func(i int) (err error) {
		switch {
		case i < len(jobs):
			readings[i], err = s.readJob(ctx, jobs[i], byJob[jobs[i].ID], earlier[jobs[i].ID])
		case withLoad:
			s.load, err = s.readLoad(ctx, tasks)
		}
		return err
	})
	for i, job := range jobs {
		s.jobs[job.ID] = readings[i]
	}
	return metrics.FirstFault(errs)
}

func (s *Scrapes) readJob(ctx context.Context, job *metrics.Job, times model.Vector, earlier *reading) (*reading, error) {
	uptime := job.Now.Sub(job.RunningSince)
	at, age, found := beat(times, min(uptime, staleAfter))
	switch {
	case !found && uptime < staleAfter:
		return nil, nil // This run has not been scraped yet.
	case !found:
		return nil, fmt.Errorf("there is no recent %s in Prometheus for job %q; scrape the reporter of every TaskManager at least once a minute",
			s.client.series(idleTime, equals("job_id", job.ID)), job.Name)
	case earlier != nil && earlier.run.Equal(job.RunningSince) && earlier.at.Equal(at):
		return earlier, nil
	}
	samples, _, err := s.client.instant(ctx, s.jobQuery(job.ID, uptime-age), at)
	if err != nil {
		return nil, err
	}
	fresh := &reading{run: job.RunningSince, at: at, vertices: map[string]*vertexSeries{}}
	for _, sample := range samples {
		if sample.Metric["part"] == "restarts" {
			count := finite(sample.Value)
			fresh.restarts = metrics.Maybe[int]{Value: int(count.Value), Known: count.Known}
			continue
		}
		id := string(sample.Metric["task_id"])
		if fresh.vertices[id] == nil {
			fresh.vertices[id] = &vertexSeries{values: map[seriesKey]model.SampleValue{}, partitions: map[string]int{}}
		}
		fresh.vertices[id].add(sample)
	}
	return fresh, nil
}

// beat is the time of the last scrape of one fixed TaskManager of a job. TaskManagers are scraped at different moments;
// only from one such time to the next has each been scraped equally often, which comparing subtasks relies on.
func beat(times model.Vector, youngerThan time.Duration) (at time.Time, age time.Duration, found bool) {
	var chosen model.LabelValue
	for _, sample := range times {
		scraped := time.UnixMilli(int64(float64(sample.Value)*1000 + 0.5))
		// Both times are the server's, so no two clocks are compared.
		since := sample.Timestamp.Time().Sub(scraped)
		if id := sample.Metric["tm_id"]; since < youngerThan && (!found || id < chosen) {
			chosen, at, age, found = id, scraped, since, true
		}
	}
	return at, age, found
}

// jobQuery aggregates on the server, so that the reply does not grow with the parallelism.
func (s *Scrapes) jobQuery(id string, uptime time.Duration) string {
	series, job := s.client.series, equals("job_id", id)
	// The series of an attempt that ended can linger. They are the ones that were there before this run began.
	// Where the label of the attempt has been dropped, none is taken to have ended.
	unlessEnded := ""
	if uptime < lingering {
		unlessEnded = fmt.Sprintf(" unless on (task_attempt_id) %s offset %ds", series(idleTime, job, `task_attempt_id!=""`), int(uptime.Seconds())+1)
	}
	current := func(names ...string) string {
		return series("", oneOf("__name__", names...), job, `operator_name=~"|Source:.*"`) + unlessEnded
	}
	aggregate := func(how string, names ...string) string {
		// The inner max drops the copies that two scrape jobs, or two Prometheus replicas, make.
		return tagged(how, fmt.Sprintf("%s by (__name__, task_id, operator_id) (max by (__name__, task_id, operator_id, subtask_index) (%s))", how, current(names...)))
	}
	return aggregate("sum", busyTime, idleTime, backpressuredTime, busyNow, taskIn, taskOut, operatorIn, operatorOut, pendingRecords, worstLag, legacyWorstLag) +
		" or " + aggregate("count", busyTime, idleTime, backpressuredTime, taskIn, taskOut, pendingRecords) +
		" or " + aggregate("max", busyTime, busyNow, emitLag) +
		" or " + tagged("partitions", "count by (task_id, topic) (count by (task_id, topic, partition) ("+current(offset, legacyOffset)+"))") +
		" or " + tagged("restarts", "max("+series("flink_jobmanager_job_numRestarts", job)+")")
}

// readLoad looks at the TaskManagers that run the tasks, since their own series name no cluster.
func (s *Scrapes) readLoad(ctx context.Context, tasks string) (metrics.TaskManagerLoad, error) {
	jvm := func(name string) string {
		return s.client.series("flink_taskmanager_Status_JVM_"+name, `tm_id!=""`)
	}
	most := func(part, expression string) string {
		return tagged(part, "max("+expression+" and on (tm_id) "+tasks+")")
	}
	samples, _, err := s.client.instant(ctx, most("cpu", jvm("CPU_Load"))+
		" or "+most("heap", jvm("Memory_Heap_Used")+" / "+jvm("Memory_Heap_Max"))+
		" or "+most("gc", jvm("GarbageCollector_All_TimeMsPerSecond")+" / 1000"), time.Time{})
	var load metrics.TaskManagerLoad
	for _, sample := range samples {
		switch value := metrics.Share(finite(sample.Value), 1); sample.Metric["part"] {
		case "cpu":
			load.CPU = value
		case "heap":
			load.Heap = value
		case "gc":
			load.GC = value
		}
	}
	return load, err
}
