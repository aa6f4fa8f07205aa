// Package telemetry exposes the sidecar's own state: Prometheus metrics and a health check.
package telemetry

import (
	"context"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/flinkscaler/flinkscaler/scaler"
	"github.com/flinkscaler/flinkscaler/scaler/decision"
)

const prefix = "flinkscaler_"

// countsLast is the least time for which the counts of a job that is gone outlast its last rescale.
const countsLast = 24 * time.Hour

// The label is job_name, as in Flink's own metrics, since Prometheus takes "job" for the scrape.
var (
	jobLabels    = []string{"job_name", "job_id"}
	vertexLabels = slices.Concat(jobLabels, []string{"vertex", "vertex_id"})
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(prefix+name, help, labels, nil)
}

var (
	acting         = describe("acting", "1 when this process may write, 0 when it only advises.")
	restraint      = describe("restraint", "1 for the reason why this process only advises.", "reason")
	fault          = describe("fault", "1 while a part does not work.", "part")
	lastTick       = describe("last_tick_timestamp_seconds", "When the last tick ended.")
	lastObserved   = describe("last_observed_timestamp_seconds", "When the JobManager was last read.")
	tickDuration   = describe("tick_duration_seconds", "How long the last tick took.")
	writes         = describe("writes_total", "Writes to Flink and to the TaskManager target.", "kind", "result")
	taskManagers   = describe("taskmanagers", "Registered TaskManagers.")
	targetReplicas = describe("target_replicas", "TaskManagers asked of the target.")
	jobDecision    = describe("job_decision", "1 for the job's latest decision.", slices.Concat(jobLabels, []string{"kind", "reason"})...)
)

// gauge reads one number of a job or a vertex; nil is unknown, and has no sample.
type gauge[Subject any] struct {
	desc *prometheus.Desc
	read func(*Subject) *float64
}

type (
	job    = decision.JobStatus
	vertex = decision.VertexStatus
)

var jobGauges = []gauge[job]{
	{describe("job_slots", "Slots that the job uses.", jobLabels...), func(j *job) *float64 { return count(j.Size.Slots) }},
	{describe("job_taskmanagers", "TaskManagers that those slots fill.", jobLabels...), func(j *job) *float64 { return count(j.Size.TaskManagers) }},
	{describe("job_needed_slots", "Fewest slots that carry the present load.", jobLabels...), func(j *job) *float64 { return count(j.Needed.Slots) }},
	{describe("job_arrival_rate", "Records a second arriving at the job's sources.", jobLabels...), func(j *job) *float64 { return j.ArrivalRate }},
	{describe("job_capacity", "Records a second that the job could read at its size.", jobLabels...), func(j *job) *float64 { return j.Capacity }},
	{describe("job_backlog_records", "Unread records.", jobLabels...), func(j *job) *float64 { return j.Backlog }},
	{describe("job_lag_seconds", "Age of the oldest unread record.", jobLabels...), func(j *job) *float64 { return j.LagSeconds }},
	{describe("job_max_lag_seconds", "The policy's maxLag.", jobLabels...), func(j *job) *float64 { return &j.MaxLagSeconds }},
	{describe("job_forecast_rate", "Records a second forecast for the next stretch of the plan.", jobLabels...), func(j *job) *float64 {
		if len(j.Plan) == 0 {
			return nil
		}
		return &j.Plan[0].ArrivalRate
	}},
}

var vertexGauges = []gauge[vertex]{
	{describe("vertex_parallelism", "Subtasks of the vertex.", vertexLabels...), func(v *vertex) *float64 { return count(v.Parallelism) }},
	{describe("vertex_busy_ratio", "Mean busy share of its subtasks.", vertexLabels...), func(v *vertex) *float64 { return v.Busy }},
	{describe("vertex_busiest_ratio", "Busy share of its busiest subtask.", vertexLabels...), func(v *vertex) *float64 { return v.Busiest }},
	{describe("vertex_backpressured_ratio", "Mean backpressured share of its subtasks.", vertexLabels...), func(v *vertex) *float64 { return v.Backpressured }},
}

// count takes a size of zero for unknown: nothing runs on no slot.
func count(n int) *float64 {
	if n == 0 {
		return nil
	}
	return new(float64(n))
}

// Metrics is a Prometheus collector over the loop's view. As a listener of the loop it also counts rescales.
type Metrics struct {
	view              func() *scaler.View
	rescales, results *prometheus.CounterVec
	// countedAt is when each job name was last counted. Only Decided uses it.
	countedAt map[string]time.Time
}

// NewMetrics reads the view at each scrape.
func NewMetrics(view func() *scaler.View) *Metrics {
	counter := func(name, help, label string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: prefix + name, Help: help}, []string{"job_name", label})
	}
	return &Metrics{
		view:      view,
		countedAt: map[string]time.Time{},
		rescales:  counter("rescales_total", "Rescales begun.", "reason"),
		results:   counter("rescale_results_total", "Rescales ended.", "result"),
	}
}

// Decided implements scaler.Listener.
func (m *Metrics) Decided(_ context.Context, d decision.Decision) {
	switch d.Kind {
	case decision.Rescale:
		m.rescales.WithLabelValues(d.Job, string(d.Reason)).Inc()
		// A series that begins at 1 shows no increase, and an alert would miss the first failure.
		for _, result := range []decision.Reason{decision.Rescaled, decision.RescaledPartly, decision.RescaleAbandoned} {
			m.results.WithLabelValues(d.Job, string(result))
		}
		for _, undo := range []decision.Reason{decision.UndoNoGain, decision.UndoFailing} {
			m.rescales.WithLabelValues(d.Job, string(undo))
		}
	case decision.Done:
		m.results.WithLabelValues(d.Job, string(d.Reason)).Inc()
	default:
		return
	}
	m.countedAt[d.Job] = d.At
	m.forgetGoneJobs(d.At)
}

// forgetGoneJobs bounds the series of a cluster whose jobs get a new name at each deploy.
func (m *Metrics) forgetGoneJobs(now time.Time) {
	jobs := m.view().Jobs
	for name, at := range m.countedAt {
		if now.Sub(at) > countsLast && !slices.ContainsFunc(jobs, func(j job) bool { return j.Name == name }) {
			m.rescales.DeletePartialMatch(prometheus.Labels{"job_name": name})
			m.results.DeletePartialMatch(prometheus.Labels{"job_name": name})
			delete(m.countedAt, name)
		}
	}
}

// Describe implements prometheus.Collector.
func (m *Metrics) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{acting, restraint, fault, lastTick, lastObserved, tickDuration, writes, taskManagers, targetReplicas, jobDecision} {
		out <- desc
	}
	for _, g := range jobGauges {
		out <- g.desc
	}
	for _, g := range vertexGauges {
		out <- g.desc
	}
	m.rescales.Describe(out)
	m.results.Describe(out)
}

// Collect implements prometheus.Collector.
func (m *Metrics) Collect(out chan<- prometheus.Metric) {
	m.rescales.Collect(out)
	m.results.Collect(out)
	view := m.view()
	if view.TickedAt.IsZero() {
		return
	}
	samples(out).loop(view)
	// Without the JobManager, the last readings of its jobs would pass for present ones.
	if !hasFault(view, scaler.PartFlink) {
		samples(out).cluster(view)
	}
}

type samples chan<- prometheus.Metric

func (s samples) add(desc *prometheus.Desc, kind prometheus.ValueType, value float64, labels ...string) {
	metric, err := prometheus.NewConstMetric(desc, kind, value, labels...)
	if err != nil {
		metric = prometheus.NewInvalidMetric(desc, err)
	}
	s <- metric
}

func (s samples) gauge(desc *prometheus.Desc, value float64, labels ...string) {
	s.add(desc, prometheus.GaugeValue, value, labels...)
}

func (s samples) loop(view *scaler.View) {
	s.gauge(acting, flag(view.Restraint.Reason == ""))
	if view.Restraint.Reason != "" {
		s.gauge(restraint, 1, string(view.Restraint.Reason))
	}
	for _, part := range scaler.Parts {
		s.gauge(fault, flag(hasFault(view, part)), string(part))
	}
	s.gauge(lastTick, unixSeconds(view.TickedAt))
	s.gauge(lastObserved, unixSeconds(view.ObservedAt))
	s.gauge(tickDuration, view.TickDuration.Seconds())
	for _, kind := range []decision.ActionKind{decision.TriggerCheckpoint, decision.SetBounds, decision.SetReplicas} {
		s.add(writes, prometheus.CounterValue, float64(view.Writes[scaler.Write{Kind: kind}]), string(kind), "ok")
		s.add(writes, prometheus.CounterValue, float64(view.Writes[scaler.Write{Kind: kind, Failed: true}]), string(kind), "failed")
	}
}

func (s samples) cluster(view *scaler.View) {
	s.gauge(taskManagers, float64(len(view.Cluster.TaskManagers)))
	if replicas, known := view.Cluster.Target.Replicas.Get(); known {
		s.gauge(targetReplicas, float64(replicas))
	}
	for i := range view.Jobs {
		j := &view.Jobs[i]
		s.gauge(jobDecision, 1, j.Name, j.ID, string(j.Latest.Kind), string(j.Latest.Reason))
		addGauges(s, jobGauges, j, j.Name, j.ID)
		for k := range j.Vertices {
			v := &j.Vertices[k]
			addGauges(s, vertexGauges, v, j.Name, j.ID, v.Name, v.ID)
		}
	}
}

func addGauges[Subject any](s samples, gauges []gauge[Subject], subject *Subject, labels ...string) {
	for _, g := range gauges {
		if value := g.read(subject); value != nil {
			s.gauge(g.desc, *value, labels...)
		}
	}
}

func hasFault(view *scaler.View, part scaler.Part) bool {
	return slices.ContainsFunc(view.Faults, func(f scaler.Fault) bool { return f.Part == part })
}

func flag(set bool) float64 {
	if set {
		return 1
	}
	return 0
}

func unixSeconds(t time.Time) float64 {
	if t.IsZero() {
		return 0
	}
	return float64(t.UnixMilli()) / 1000
}
