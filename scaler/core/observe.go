package core

import (
	"math"
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/scaler/forecast"
	"github.com/flinkscaler/flinkscaler/scaler/rescale"
)

const (
	// longestGap is the most that measurements may pause, as for a restart, and still count as unbroken.
	longestGap = 5 * time.Minute
	// longestPause is the most that a job may go unread while a rescale is timed.
	longestPause = 90 * time.Second
	cpuWindow    = time.Minute
	heapWindow   = 10 * time.Minute
	// warmUp is how long a restarted JVM spends CPU on compiling and restoring.
	warmUp   = 2 * time.Minute
	keptPast = 288
	// replayedPerTick is the history of 15 jobs.
	replayedPerTick = 15 * forecast.ReplayedSteps
)

// observe measures the job and learns from it.
func (j *job) observe(t *tick) {
	live := j.live
	if live.Unreadable == "" {
		if pause := t.now.Sub(j.readAt); pause < 0 || pause > longestPause {
			j.watchedSince = t.now
		}
		j.readAt = t.now
	}
	if live.Unreadable == "" && !rescale.AllRunning(live) {
		j.startingAt = t.now
	}
	j.followDeployment(t)
	if len(live.Vertices) > 0 {
		j.followGraph(t)
	} else {
		j.followRules(t, false)
	}
	j.advice = j.whyAdviceOnly(t)
	j.meter.Observe(live, t.now)
	if len(live.Vertices) == 0 || live.State != metrics.JobRunning {
		return
	}
	j.followBounds(t)
	if j.forecaster == nil {
		j.forecaster = forecast.New(&j.memory.Arrivals, j.rules.TimeZones())
	}
	j.memory.Model.Learn(live, j.nodes, &j.meter, t.now)
	if j.reading().Known {
		j.assessCapacity(t)
		j.recordLoad(t)
	}
}

// recordLoad feeds the forecast and the windows that hold back a rescale.
func (j *job) recordLoad(t *tick) {
	reading := j.reading()
	seconds := min(t.now.Sub(j.measuredAt).Abs(), 30*time.Second).Seconds()
	j.measuredAt = t.now
	if reading.LagKnown {
		j.stepLag = metrics.Some(max(j.stepLag.Value, reading.LagSeconds))
	}
	strained := reading.Saturated() || j.behind()
	switch {
	case strained:
		j.strainedAt = t.now
	case reading.Seconds > 50 && !within(t.now, j.strainedAt, time.Minute):
		j.calmAt = t.now
	}
	// Without a backlog gauge, a job that is flat out shows its capacity and not its load.
	showsLoad := reading.LagKnown || j.calmAt.Equal(t.now)
	if !showsLoad {
		seconds = 0
	}
	j.catchUpForecast(t)
	if j.forecaster.Observe(t.now, reading.Latest, seconds) {
		j.planDue = true
		j.recordPast(t)
	}
	j.catchUpForecast(t) // The rate may have changed the past.
	// A job that reads nothing and shows no backlog may be cut off from its brokers.
	if reading.LagKnown || showsLoad && reading.ReadRate > 0 {
		j.peak.Add(t.now, reading.MinuteRate, j.rules.ScaleDownDelay, longestGap)
	}
	j.hotSince = sinceTrue(j.hotSince, t.now, reading.MinuteRate > j.tolerated()*j.capacity)
	j.risingSince = sinceTrue(j.risingSince, t.now, reading.Latest > 1.08*reading.Rate || 60*reading.Climb > 0.15*reading.Rate || reading.Leaping())

	load := &t.cluster.Load
	if heap, ok := load.Heap.Get(); ok {
		j.heapRoom.Add(t.now, 1-heap, heapWindow, longestGap)
	}
	if cpu, ok := load.CPU.Get(); ok && !t.pool.shared && j.upFor(t) > warmUp {
		j.cpuRoom.Add(t.now, 1-cpu, cpuWindow, longestGap)
		j.memory.Model.LearnCPU(cpu, float64(j.held())/float64(t.pool.slotsPerTaskManager), reading.ReadRate)
	}
}

// catchUpForecast spreads the rebuilding of many jobs' forecasts over ticks. Until its turn a job plans only for an urge.
func (j *job) catchUpForecast(t *tick) {
	t.replayed += j.forecaster.CatchUp(replayedPerTick - t.replayed)
}

// sinceTrue keeps the time from which a condition has held.
func sinceTrue(since, now time.Time, holds bool) time.Time {
	switch {
	case !holds:
		return time.Time{}
	case since.IsZero() || since.After(now):
		return now
	}
	return since
}

// heldFor reports whether a condition that sinceTrue follows has held for a span.
func heldFor(now, since time.Time, span time.Duration) bool {
	return !since.IsZero() && now.Sub(since) >= span
}

// tolerated is how busy a running job may stay. It lies above maxUtilization, or a job sized right at that would flap.
func (j *job) tolerated() float64 { return (1 + j.rules.MaxUtilization) / 2 }

func (j *job) recordPast(t *tick) {
	if len(j.past) == keptPast {
		j.past = append(j.past[:0], j.past[1:]...)
	}
	j.past = append(j.past, decision.PastPoint{
		At: t.now, ArrivalRate: j.meter.MeanRate(forecast.Step.Seconds()), Capacity: finite(j.capacity), Slots: j.held(),
		LagSeconds: j.stepLag.Value, LagUnknown: !j.stepLag.Known,
	})
	j.stepLag = metrics.Maybe[float64]{}
}

func finite(value float64) float64 {
	if math.IsInf(value, 0) {
		return 0
	}
	return value
}
