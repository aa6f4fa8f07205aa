package core

import (
	"fmt"
	"math"
	"time"

	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/scaler/words"
)

const (
	// reactionTime, in seconds, covers stale metrics and the next few ticks.
	reactionTime = 60.0
	// lagMargin is the part of maxLag that the guard lets a rescale use up.
	lagMargin = 0.8
	// outlookSeconds is how long a climb is assumed to go on, and an overload when asking whether it will breach maxLag at all.
	outlookSeconds = 300.0
	// spikeLag is the seconds of lag past which an overload is no longer taken for a spike that can be ridden out.
	// A third of it will do when the load is half again the capacity.
	spikeLag = 30.0
	// blindDrain is how long a job that was grown without a backlog gauge gets to catch up before it is grown again.
	blindDrain = 5 * time.Minute
	// hotTooLong is how long a job may run above what is tolerated.
	hotTooLong = 30 * time.Minute
)

// urge is the load that a new size must meet. With a reason, the present size will not do.
type urge struct {
	reason decision.Reason
	// rate is the arrival rate expected by the end of a rescale, and backlog the records waiting now.
	rate, backlog float64
	lag           float64
	// wait and outage are as in model.Costs.
	wait, outage float64
	// blind is set when the job cannot keep up and shows no backlog to tell by how much.
	blind bool
	// vertex is the one outside its limits, for PolicyLimit.
	vertex int
}

// urgeToMove runs on every tick, and so is cheap.
func (j *job) urgeToMove(t *tick) urge {
	reading, costs := j.reading(), j.memory.Model.Costs
	u := urge{
		wait: costs.WaitSeconds(t.pool.startsTaskManagers), outage: costs.OutageSeconds(),
		backlog: reading.Backlog + j.memory.Model.Buffered(j.live, j.nodes, &j.meter, j.mix),
	}
	u.rate = reading.Rate + reading.Climb*min(u.wait+u.outage, outlookSeconds)
	if u.lag = reading.LagSeconds; u.rate > 0 {
		u.lag = max(u.lag, u.backlog/max(u.rate, reading.ReadRate))
	}
	if u.blind = !reading.LagKnown && j.heldUpTooLong(t); u.blind {
		u.rate = max(u.rate, 2*j.capacity*j.rules.MaxUtilization)
	}
	switch vertex, outside := j.outsideLimits(); {
	case (u.blind || j.lagInDanger(&u)) && !j.doubtsRate(t, u.lag):
		u.reason = decision.LagGuard
	case outside:
		u.reason, u.vertex = decision.PolicyLimit, vertex
	case heldFor(t.now, j.hotSince, hotTooLong):
		u.reason = decision.Overloaded
	}
	return u
}

// heldUpTooLong reports whether the job has had no time to spare for a minute, and for longer than its last restart explains.
func (j *job) heldUpTooLong(t *tick) bool {
	reading, drain := j.reading(), j.rules.CatchUp
	if j.lastReason() == decision.LagGuard {
		drain = min(drain, blindDrain)
	}
	if j.calmAt.Before(j.memory.EndedAt) && within(t.now, j.memory.EndedAt, drain) {
		return false
	}
	busiest := &j.meter.Vertices[reading.Busiest]
	return !math.IsInf(j.capacity, 1) && busiest.FullMinute() && busiest.Minute.Saturated() &&
		(j.nodes[reading.Busiest].Source || reading.HeldUp())
}

func (j *job) lagInDanger(u *urge) bool {
	reading, maxLag := j.reading(), j.rules.MaxLag.Seconds()
	if math.IsInf(j.capacity, 1) || !reading.Saturated() && reading.LagSeconds < 10 {
		return false
	}
	// A larger size would begin to drain the backlog only once its TaskManagers are there.
	catchUp := j.rules.CatchUp.Seconds()
	if u.lag > maxLag && u.backlog > (j.capacity-reading.Rate)*(catchUp+max(catchUp/2, u.wait)) {
		return true
	}
	// A backlog that is draining is not endangered by a climb alone: the measured rate wavers as each source catches up.
	if max(reading.Rate, reading.Latest) < j.rules.MaxUtilization*j.capacity {
		return false
	}
	growth := u.lagGrowth(j.capacity)
	lastChance := u.lag+growth*(u.wait+reactionTime)+u.outage > lagMargin*maxLag
	noSpike := u.lag > spikeLag || u.lag > spikeLag/3 && growth > 1.0/3
	return growth > 0 && (lastChance || noSpike) && u.lag+growth*(u.wait+outlookSeconds) > maxLag
}

// lagGrowth is the seconds of lag that each second adds at a capacity.
func (u *urge) lagGrowth(capacity float64) float64 {
	if u.rate <= capacity {
		return 0
	}
	return 1 - capacity/u.rate
}

// capacityToCatchUp drains, within catchUp, the backlog that there will be after a rescale.
func (j *job) capacityToCatchUp(u *urge) float64 {
	backlog := u.backlog + max(u.rate-j.capacity, 0)*u.wait + u.rate*u.outage
	return u.rate + backlog/j.rules.CatchUp.Seconds()
}

// cause puts an urge into words.
func (j *job) cause(u *urge) string {
	switch {
	case u.reason == decision.PolicyLimit:
		vertex := &j.live.Vertices[u.vertex]
		least, most := j.writtenLimits(u.vertex)
		if vertex.Parallelism < least {
			return fmt.Sprintf("%q runs at %d, and the policy asks for at least %d", vertex.Name, vertex.Parallelism, least)
		}
		return fmt.Sprintf("%q runs at %d, and the policy allows at most %d", vertex.Name, vertex.Parallelism, most)
	case u.blind:
		return fmt.Sprintf("%q is fully busy, and the sources report no backlog to tell by how much", j.live.Vertices[j.reading().Busiest].Name)
	case u.reason == decision.Overloaded:
		return fmt.Sprintf("%s, and has been over %.0f%% for %s", j.loadInWords(), 100*j.tolerated(), words.Duration(hotTooLong))
	}
	return fmt.Sprintf("%s records/s arrive and %q can take %s; lag is %s against a maxLag of %s",
		words.Amount(j.reading().Rate), j.live.Vertices[j.bottleneck].Name, words.Amount(j.capacity), words.Seconds(u.lag), words.Duration(j.rules.MaxLag))
}
