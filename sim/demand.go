package sim

import (
	"math"

	"github.com/flinkscaler/flinkscaler/sim/cluster"
	"github.com/flinkscaler/flinkscaler/sim/jobmodel"
	"github.com/flinkscaler/flinkscaler/sim/trace"
)

// Demand reads the rates that a trace asks of each vertex.
type Demand struct {
	job     *jobmodel.Job
	cursors []trace.Cursor
	rates   []float64
}

// NewDemand starts a walk over a cluster's arrivals.
func NewDemand(config *cluster.Config) *Demand {
	d := &Demand{job: config.Job, cursors: make([]trace.Cursor, len(config.Arrivals)), rates: make([]float64, len(config.Arrivals))}
	for i, series := range config.Arrivals {
		if series != nil {
			d.cursors[i] = series.Cursor()
		}
	}
	return d
}

// Mean gives each vertex's mean input rate between two times in seconds, and the sum over the sources.
// The slice is valid until the next call.
func (d *Demand) Mean(from, to float64) (rates []float64, total float64) {
	for i := range d.rates {
		if d.job.Vertices[i].IsSource() {
			before := d.cursors[i].Records(from)
			d.rates[i] = max(d.cursors[i].Records(to)-before, 0) / (to - from)
			total += d.rates[i]
		}
	}
	cluster.InputRates(d.job, d.rates)
	return d.rates, total
}

// NeededSlotSeconds adds up, from the start to the given second, the fractional parallelism that would keep
// the most demanding vertex of each slot sharing group exactly fully busy.
func NeededSlotSeconds(config *cluster.Config, seconds float64) float64 {
	// The need is nearly linear in the rate, so a minute's mean loses nothing that shows in a score.
	stride := min(max(seconds/2000, 1), 60)
	graph, demand := cluster.NewGraph(config.Job, "", 0), NewDemand(config)
	widths := make([]float64, graph.Groups)
	var needed float64
	for from := 0.0; from < seconds; from += stride {
		to := min(from+stride, seconds)
		rates, _ := demand.Mean(from, to)
		clear(widths)
		for i, rate := range rates {
			v, group := &config.Job.Vertices[i], graph.Vertices[i].Group
			widths[group] = max(widths[group], math.Pow(rate/v.Capacity, 1/v.Scaling))
		}
		for _, width := range widths {
			needed += width * (to - from)
		}
	}
	return needed
}
