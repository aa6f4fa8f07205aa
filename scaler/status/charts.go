package status

import (
	"fmt"
	"html/template"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/flinkscaler/flinkscaler/scaler/chart"
	"github.com/flinkscaler/flinkscaler/scaler/decision"
)

// longestStep is the most time between two past points that are joined by a line. They come every five minutes
// while the job is measured.
const longestStep = 8 * time.Minute

// charts share one time axis, on which the present lies at NowPercent.
type charts struct {
	Load, Size, Lag template.HTML
	NowPercent      float64
}

func chartsOf(job *Job, now time.Time) charts {
	frame := chart.Chart{From: now.Add(-time.Hour), To: now}
	if len(job.Past) > 0 && job.Past[0].At.Before(frame.From) {
		frame.From = slices.MaxFunc([]time.Time{job.Past[0].At.UTC(), now.Add(-25 * time.Hour)}, time.Time.Compare)
	}
	// A young history would be a sliver beside the whole plan.
	if n := len(job.Plan); n > 0 && job.Plan[n-1].At.After(now) {
		frame.To = now.Add(min(job.Plan[n-1].At.Sub(now), now.Sub(frame.From)))
	}
	past := func(value func(decision.PastPoint) float64, present *float64) []chart.Point {
		return pastPoints(job.Past, value, now, present)
	}
	planned := func(value func(decision.PlanPoint) float64) []chart.Point { return planPoints(job.Plan, value, now) }

	load, size, lag := frame, frame, frame
	load.Title, load.Height, load.Lines = "Records a second", 170, []chart.Line{
		{Label: "load", Color: chart.Blue, Filled: true, Points: past(func(p decision.PastPoint) float64 { return p.ArrivalRate }, job.ArrivalRate)},
		{Label: "forecast", Color: chart.Blue, Dashed: true, Points: planned(func(p decision.PlanPoint) float64 { return p.ArrivalRate })},
		{Label: "upper estimate", Color: chart.Grey, Dashed: true, Points: planned(func(p decision.PlanPoint) float64 { return p.High })},
		{Label: "capacity", Color: chart.Green, Steps: true, Points: past(func(p decision.PastPoint) float64 { return positive(p.Capacity) }, job.Capacity)},
		{Label: "planned", Color: chart.Green, Steps: true, Dashed: true, Points: planned(func(p decision.PlanPoint) float64 { return positive(p.Capacity) })},
	}
	// While the forecast is young, its upper estimate would flatten all else.
	load.Max = 1.05 * highest(slices.Delete(slices.Clone(load.Lines), 2, 3), frame.To)
	size.Title, size.Height, size.Unit, size.Lines = "Slots", 84, chart.Count, []chart.Line{
		{Label: "used", Color: chart.Purple, Steps: true, Filled: true, Points: past(func(p decision.PastPoint) float64 { return positive(float64(p.Slots)) }, new(positive(float64(job.Slots))))},
		{Label: "planned", Color: chart.Purple, Steps: true, Dashed: true, Points: planned(func(p decision.PlanPoint) float64 { return float64(p.Slots) })},
	}
	for _, rescale := range job.Rescales {
		size.Marks = append(size.Marks, chart.Mark{At: rescale.At, Color: chart.Purple, Label: fmt.Sprintf("%s %s: %s", clock(rescale.At), rescale.Reason, rescale.Message)})
	}
	lag.Title, lag.Height, lag.Unit, lag.Goal, lag.GoalLabel = "Lag", 84, chart.Seconds, job.MaxLagSeconds, "maxLag"
	lag.Lines = []chart.Line{{Label: "lag", Color: chart.Orange, Filled: true, Points: past(knownLag, job.LagSeconds)}}
	return charts{load.HTML(), size.HTML(), lag.HTML(), 100 * now.Sub(frame.From).Seconds() / frame.To.Sub(frame.From).Seconds()}
}

func highest(lines []chart.Line, until time.Time) float64 {
	var top float64
	for _, line := range lines {
		for _, point := range line.Points {
			if point.Value > top && !point.At.After(until) {
				top = point.Value
			}
		}
	}
	return top
}

// pastPoints ends in the present, and has a gap wherever the job was not measured.
func pastPoints(past []decision.PastPoint, value func(decision.PastPoint) float64, now time.Time, present *float64) []chart.Point {
	var points []chart.Point
	add := func(point chart.Point) {
		if n := len(points); n > 0 && point.At.Sub(points[n-1].At) > longestStep {
			points = append(points, chart.Point{At: points[n-1].At, Value: math.NaN()})
		}
		points = append(points, point)
	}
	for _, p := range past {
		add(chart.Point{At: p.At, Value: value(p)})
	}
	if present != nil {
		add(chart.Point{At: now, Value: *present})
	}
	return points
}

// planPoints begins in the present, though the plan was made some minutes ago.
func planPoints(plan []decision.PlanPoint, value func(decision.PlanPoint) float64, now time.Time) []chart.Point {
	var points []chart.Point
	for _, p := range plan {
		if !p.At.After(now) {
			points, p.At = points[:0], now
		}
		points = append(points, chart.Point{At: p.At, Value: value(p)})
	}
	return points
}

// knownLag makes a gap of an unknown lag, which must not look like a job that keeps up.
func knownLag(p decision.PastPoint) float64 {
	if p.LagUnknown {
		return math.NaN()
	}
	return p.LagSeconds
}

// positive makes a gap of a capacity or size of 0, which stands for unknown.
func positive(value float64) float64 {
	if value <= 0 {
		return math.NaN()
	}
	return value
}

// spark is the outline of a job's recent load, in a box of 48 by 20.
func spark(job Summary) string {
	const columns, height = 48, 20
	peaks := make([]float64, min(columns, len(job.past)))
	for i, p := range job.past {
		column := i * len(peaks) / len(job.past)
		peaks[column] = max(peaks[column], p.ArrivalRate)
	}
	if len(peaks) == 0 || !(slices.Max(peaks) > 0) {
		return ""
	}
	var points strings.Builder
	top := slices.Max(peaks)
	for i, peak := range peaks {
		fmt.Fprintf(&points, "%d,%.1f ", columns-len(peaks)+i, height*(1-peak/top))
	}
	return points.String()
}
