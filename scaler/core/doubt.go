package core

import (
	"math"
	"time"

	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/scaler/words"
)

const (
	// settleWithin is how long the guard waits for a leaping rate to level off, so as to meet a step in one rescale.
	// A rate that climbs for longer is taken to go on climbing.
	settleWithin = 80 * time.Second
	// strainShows is how long the end of a catch-up stays in the busy time of the last minute.
	strainShows   = 80 * time.Second
	riseMayBeLate = 30 * time.Minute
	// declineLasts is the multiple of scaleDown.delay for which a shrink waits after another, to meet the rest of a decline in one move.
	declineLasts = 3
)

// doubtsRate reports whether the arrival rate is still too uncertain to size a growth by. Each doubt passes within a minute or two.
func (j *job) doubtsRate(t *tick, lag float64) bool {
	maxLag := j.rules.MaxLag.Seconds()
	switch {
	case j.reading().Trimmed:
		// Acting on it would restart the job, and so trim the next: it would grow by a staircase.
		return true
	case j.justStarted() && lag <= maxLag:
		return true
	}
	// A leaping rate gets time to level off, but only once: an uneven ramp would get it again and again.
	return within(t.now, j.risingSince, settleWithin) && j.plannedUrge != decision.LagGuard && lag < max(maxLag/2, 1.5*spikeLag)
}

// justStarted reports whether the samples may still understate the load, because the source's reader is filling up.
func (j *job) justStarted() bool { return j.reading().Seconds < 25 }

// caughtUpUnseen reports whether the busy times still hold a catch-up that ended before the first arrival rate was known.
func (j *job) caughtUpUnseen(t *tick) bool {
	reading := j.reading()
	return j.upFor(t) < warmUp+strainShows && reading.MinuteReadRate > 1.25*reading.MinuteRate
}

// shrinkFloor is the rate that a smaller size must carry. It is +Inf while there is doubt or a backlog.
func (j *job) shrinkFloor(t *tick) float64 {
	if j.doubtsShrinking(t).reason != "" {
		return math.Inf(1)
	}
	return j.peak.Max()
}

// doubtsShrinking says why the load is not shown to allow a smaller size, if it is not.
func (j *job) doubtsShrinking(t *tick) proposal {
	switch reading := j.reading(); {
	case !reading.LagKnown && reading.ReadRate == 0, !reading.LagComplete && reading.HeldUp():
		return hold(decision.MetricsUnknown, "the sources report no backlog, so the job is not shown to be keeping up")
	case j.partitionsFalling():
		return hold(decision.Measuring, "a source shows fewer partitions than before, and may not have shown them all yet")
	case within(t.now, j.strainedAt, strainShows), j.caughtUpUnseen(t):
		return hold(decision.CatchingUp, "it has had a backlog, or no time to spare, within the last "+words.Duration(strainShows))
	case j.memory.Model.CPUPerRecord == 0 && !t.pool.shared && t.cluster.Load.CPU.Value > 0.5 && j.upFor(t) < warmUp+time.Minute:
		return hold(decision.ScaleDownDelay, "the CPU that it needs has not been measured yet")
	case j.peak.Covered() < j.rules.ScaleDownDelay:
		return hold(decision.ScaleDownDelay, "the load has not been watched for scaleDown.delay yet")
	case within(t.now, j.memory.EndedAt, j.rules.ScaleDownDelay):
		return hold(decision.ScaleDownDelay, "the last rescale was less than scaleDown.delay ago")
	case j.lastReason() == decision.Underused && within(t.now, j.memory.EndedAt, declineLasts*j.rules.ScaleDownDelay):
		return hold(decision.ScaleDownDelay, "it has only just shrunk, and the load may fall further")
	case reading.MinuteRate < 0.85*j.level():
		return hold(decision.ScaleDownDelay, "the load is still falling")
	case within(t.now, j.memory.EndedAt, riseMayBeLate) && j.lastReason() == decision.ForecastRise:
		return hold(decision.ScaleDownDelay, "the rise that it was grown for may still come")
	}
	return proposal{}
}
