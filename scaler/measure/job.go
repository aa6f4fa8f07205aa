package measure

import (
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
)

// Job measures a job. Vertices and Sources are indexed like the job's vertices.
type Job struct {
	Vertices []Vertex
	Sources  []Source
	Reading  Reading

	ids          []string
	runningSince time.Time
	observedAt   time.Time
}

// Reading sums up a job's load. Rates are in records a second, over all sources.
type Reading struct {
	// Known is set when every running vertex has fresh spans. Nothing else is valid without it.
	Known bool
	// Unmeasured is the first vertex that has none.
	Unmeasured int
	// Seconds is how long the job has been measured since its restart, up to a minute.
	Seconds float64
	// Rate, Latest and Climb are the sums of the sources' Now, Latest and Climb; MinuteRate is the mean of a minute.
	Rate, Latest, Climb, MinuteRate float64
	// least is the sum of the sources' lowest rates in their last three intervals.
	least float64
	// ReadRate is what the sources read in the last 20 s, and MinuteReadRate in the last minute.
	ReadRate, MinuteReadRate float64
	Backlog                  float64
	// LagSeconds is the age of the oldest unread record.
	LagSeconds float64
	// LagKnown is set when every source reports a backlog. Without it, rates and backlog are lower limits.
	LagKnown bool
	// LagComplete is set when every subtask that has partitions does.
	LagComplete bool
	// Trimmed is set just after a start, while a rise of the load cannot be told from old backlog coming into view.
	Trimmed bool
	// Busiest is the vertex with the busiest subtask in the last 20 s, and Busy is that subtask's share.
	Busiest int
	Busy    float64
	// Backpressured is the largest share among the sources.
	Backpressured float64
}

// Saturated reports whether some subtask has no time to spare.
func (r *Reading) Saturated() bool { return r.Busy >= saturatedShare }

// HeldUp reports whether some source spends time waiting for the vertices after it.
func (r *Reading) HeldUp() bool { return r.Backpressured > 0.1 }

// Observe takes in one tick of a job.
func (j *Job) Observe(job *metrics.Job, now time.Time) {
	j.Reading = Reading{}
	if job.State != metrics.JobRunning || len(job.Vertices) == 0 {
		return
	}
	j.follow(job)
	j.observedAt = now
	uptime := job.Now.Sub(job.RunningSince).Seconds()
	for i := range job.Vertices {
		vertex := &job.Vertices[i]
		if j.Vertices[i].observe(vertex, now, uptime) && len(vertex.Inputs) == 0 {
			j.Sources[i].observe(vertex, &j.Vertices[i], now)
		}
	}
	j.read(job, now)
}

// follow starts afresh after a restart. Arrivals are kept unless the graph changed, since they do not depend on the job.
func (j *Job) follow(job *metrics.Job) {
	sameGraph := len(j.ids) == len(job.Vertices)
	for i := 0; sameGraph && i < len(j.ids); i++ {
		sameGraph = j.ids[i] == job.Vertices[i].ID
	}
	if !sameGraph {
		j.Vertices, j.Sources, j.ids = make([]Vertex, len(job.Vertices)), make([]Source, len(job.Vertices)), j.ids[:0]
		for i := range job.Vertices {
			j.ids = append(j.ids, job.Vertices[i].ID)
		}
	}
	if !job.RunningSince.Equal(j.runningSince) {
		j.runningSince = job.RunningSince
		for i := range j.Vertices {
			j.Vertices[i].reset()
			j.Sources[i].restart()
		}
	}
}

func (j *Job) read(job *metrics.Job, now time.Time) {
	reading := Reading{Known: true, LagKnown: true, LagComplete: true, Seconds: minuteWindow}
	for i := range job.Vertices {
		vertex, source := &j.Vertices[i], &j.Sources[i]
		isSource := len(job.Vertices[i].Inputs) == 0
		if job.Vertices[i].State == metrics.VertexFinished {
			continue
		}
		if !vertex.Known(now) || isSource && !source.known(now) {
			j.Reading = Reading{Unmeasured: i}
			return
		}
		reading.Seconds = min(reading.Seconds, vertex.Minute.Seconds)
		if busy := vertex.Recent.Share(vertex.Recent.Busiest); busy > reading.Busy {
			reading.Busiest, reading.Busy = i, busy
		}
		if isSource {
			reading.addSource(source, vertex)
		}
	}
	j.Reading = reading
}

func (r *Reading) addSource(source *Source, vertex *Vertex) {
	r.Rate += source.Now()
	r.Latest += source.Latest()
	r.least += source.least()
	r.Climb += source.Climb()
	r.MinuteRate += source.Mean(60)
	r.ReadRate += vertex.Recent.Rate()
	r.MinuteReadRate += vertex.Minute.Rate()
	r.Backpressured = max(r.Backpressured, vertex.Recent.Share(vertex.Recent.Backpressured))
	r.LagKnown = r.LagKnown && source.Backlog.Known
	r.LagComplete = r.LagComplete && source.Complete
	r.Trimmed = r.Trimmed || source.trimmed
	r.Backlog += source.Backlog.Value
	r.LagSeconds = max(r.LagSeconds, source.age(source.Backlog.Value, vertex.Minute.Rate()))
}

// MeanRate is the arrival rate over the last seconds, up to about five minutes.
func (j *Job) MeanRate(seconds float64) float64 { return j.sum((*Source).Mean, seconds) }

// Level is MeanRate without a lone burst.
func (j *Job) Level(seconds float64) float64 { return j.sum((*Source).level, seconds) }

func (j *Job) sum(rateOf func(*Source, float64) float64, seconds float64) float64 {
	var rate float64
	for i := range j.Sources {
		if j.Sources[i].known(j.observedAt) {
			rate += rateOf(&j.Sources[i], seconds)
		}
	}
	return rate
}
