package model

import (
	"math"
	"slices"
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/scaler/measure"
)

// shownIdleAfter is how many seconds without a record make a vertex safe to shrink, though its speed is unknown.
const shownIdleAfter = 1800.0

// Job is what has been learned about a job. Vertices is indexed like the running job's.
type Job struct {
	Vertices []Vertex `json:"vertices"`
	Costs    Costs    `json:"costs,omitzero"`
	// CPUPerRecord is the share of one TaskManager's CPU that one record a second takes; 0 if unknown.
	CPUPerRecord float64    `json:"cpuPerRecord,omitempty"`
	Starvation   Starvation `json:"starvation,omitzero"`
	Yield        Yield      `json:"yield,omitzero"`
}

// Adopt lines the vertices up with a job's. Editing SQL changes vertex ids, so a name is the second choice.
func (j *Job) Adopt(vertices []metrics.Vertex) {
	known := j.Vertices
	j.Vertices = make([]Vertex, len(vertices))
	for i := range vertices {
		vertex := &vertices[i]
		match := slices.IndexFunc(known, func(v Vertex) bool { return v.ID == vertex.ID })
		if match < 0 {
			match = slices.IndexFunc(known, func(v Vertex) bool { return v.Name == vertex.Name })
		}
		if match >= 0 {
			j.Vertices[i] = known[match]
		}
		if j.Vertices[i].ID, j.Vertices[i].Name = vertex.ID, vertex.Name; len(known) != len(vertices) {
			// Records flow differently through another graph.
			j.Vertices[i].Flow = Flow{}
		}
	}
}

// Doubt keeps the speeds as guesses only, for when the job's code may have changed.
func (j *Job) Doubt() {
	j.CPUPerRecord, j.Starvation, j.Yield = 0, Starvation{}, Yield{}
	for i := range j.Vertices {
		j.Vertices[i].doubt()
	}
}

// Learn takes in the samples of one tick.
func (j *Job) Learn(job *metrics.Job, nodes []Node, measured *measure.Job, now time.Time) {
	for i := range job.Vertices {
		vertex, learned, meter := &job.Vertices[i], &j.Vertices[i], &measured.Vertices[i]
		if !meter.Fresh {
			continue
		}
		if learned.Parallelism != vertex.Parallelism {
			learned.resize(vertex.Parallelism, nodes[i].Split)
		}
		learned.learnSpeed(meter, nodes[i].Split, now)
		offered, buffersFull := 0.0, false
		for _, input := range vertex.Inputs {
			if from := &measured.Vertices[input.From]; from.Last.Seconds > 0 {
				offered += from.Last.Out / from.Last.Seconds * meter.Last.Seconds
				buffersFull = buffersFull || from.StaysBackpressured()
			}
		}
		learned.Flow.learn(meter, offered, nodes[i].soleReader, buffersFull)
		if nodes[i].Source && Unhindered(measured, i) && measured.Sources[i].Mean(60) > meter.Minute.Rate() {
			learned.learnFetchSpeed(meter.Minute.Rate()*dueShare(nodes[i].Split, vertex.Parallelism), now)
		}
	}
}

// Unhindered reports whether a source is behind though nothing holds it up: time spent fetching is not busy time.
func Unhindered(measured *measure.Job, source int) bool {
	meter := &measured.Vertices[source]
	minute := meter.Minute
	return measured.Reading.Known && measured.Reading.Busy < 0.8 && meter.FullMinute() && meter.Total().Seconds > 80 &&
		minute.In > 0 && minute.Share(minute.Backpressured) < 0.1 && minute.Share(minute.Busiest) < 0.8 &&
		measured.Sources[source].Backlog.Or(0) > 30*minute.Rate()
}

// Curves gives each vertex's curve in records a second of the whole job, reusing the slice.
// A curve's Speed is 0 when the vertex is not understood yet. mix gives each source's share of the job's records.
func (j *Job) Curves(curves []Curve, job *metrics.Job, nodes []Node, mix []float64, now time.Time) []Curve {
	curves = curves[:0]
	// Vertices are in topological order, so mix can be extended in place into every vertex's input.
	for i := range job.Vertices {
		learned := &j.Vertices[i]
		if !nodes[i].Source {
			var offered float64
			for _, input := range job.Vertices[i].Inputs {
				offered += mix[input.From] * j.Vertices[input.From].Flow.Selectivity()
			}
			mix[i] = offered * learned.Flow.taken()
		}
		curve := Curve{Parallelism: job.Vertices[i].Parallelism, Split: nodes[i].Split, Uneven: 1, Ceiling: math.Inf(1)}
		switch {
		case job.Vertices[i].State == metrics.VertexFinished:
			curve.Speed = math.Inf(1)
		case learned.Measured() && mix[i] > 0:
			curve = learned.curve(nodes[i].Split, now)
			curve.Speed, curve.Ceiling = curve.Speed/mix[i], curve.Ceiling/mix[i]
		case learned.IdleSeconds > shownIdleAfter && !nodes[i].Source:
			curve.Speed = math.Inf(1)
		}
		curves = append(curves, curve)
	}
	return curves
}

// Buffered is the records, counted at the sources, that wait in the network buffers before a saturated vertex.
// mix must have been through Curves.
func (j *Job) Buffered(job *metrics.Job, nodes []Node, measured *measure.Job, mix []float64) float64 {
	i := measured.Reading.Busiest
	if !measured.Reading.Saturated() || nodes[i].Source || !nodes[i].soleReader || mix[i] <= 0 || j.Vertices[i].Flow.taken() < 0.95 {
		return 0
	}
	own := measured.Vertices[i].Total()
	waiting := -own.In
	for _, input := range job.Vertices[i].Inputs {
		from := &measured.Vertices[input.From]
		if from.Last.Seconds == 0 {
			return 0
		}
		// The two samples can be a fetch apart.
		waiting += from.Total().Out + (own.Seconds-from.Total().Seconds)*from.Last.Out/from.Last.Seconds
	}
	// A count that two vertices keep differently drifts apart without end; no buffer holds more than a few minutes.
	return min(max(waiting, 0), 180*measured.Vertices[i].Recent.Rate()) / mix[i]
}
