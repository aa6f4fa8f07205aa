package core

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/scaler/forecast"
	"github.com/flinkscaler/flinkscaler/scaler/words"
)

// whyStay names what keeps the job at its size. The message is a clause that explain adds to the present numbers.
func (j *job) whyStay(t *tick, u *urge) proposal {
	rungs, paid := j.ladder.Rungs, j.ladder.Paid(j.held())
	atTop := rungs[len(rungs)-1].Capacity < leastGain*j.capacity
	if atTop && (u.reason == decision.LagGuard || u.rate > j.rules.MaxUtilization*j.capacity) {
		return hold(j.ladder.Limit.Reason, "it cannot grow, as "+j.limitInWords(t))
	}
	smaller := rungs[j.ladder.Carrying(u.rate, 0)]
	if smaller.Slots >= paid {
		return hold(decision.Steady, "")
	}
	fewest, tooFew := j.fewestSlots(t)
	why := j.doubtsShrinking(t)
	switch {
	case why.reason != "":
	case fewest > smaller.Slots:
		why = tooFew
	case smaller.Capacity*j.tolerated() < j.plannedFloor:
		why = hold(decision.ScaleDownDelay, fmt.Sprintf("the load reached %s records/s within scaleDown.delay (%s)", words.Amount(j.plannedFloor), words.Duration(j.rules.ScaleDownDelay)))
	default:
		why = hold(decision.NotWorthIt, "with the load expected, that would not pay for its restarts")
	}
	why.message = fmt.Sprintf("%s would do now, but %s", slotsInWords(smaller.Slots), why.message)
	why.holdsUpTo = smaller.Capacity
	return why
}

// explain gives the last plan's verdict with this tick's numbers.
func (j *job) explain(t *tick) proposal {
	verdict, reading := j.verdict, j.reading()
	if verdict.moves() {
		return verdict
	}
	if verdict.holdsUpTo > 0 && min(reading.Rate, reading.MinuteRate) > verdict.holdsUpTo {
		verdict = hold(decision.Steady, "")
	}
	switch {
	case verdict.reason != "" && verdict.reason != decision.Steady:
	case within(t.now, j.memory.OutsideAt, handsOffNotice) || within(t.now, t.memory.Fleet.OutsideAt, handsOffNotice):
		verdict = hold(decision.OutsideChange, handsOffMessage)
	case reading.Rate > j.capacity && (j.justStarted() || !j.risingSince.IsZero()):
		verdict = hold(decision.Overloaded, "waiting a moment to see how high the load goes, so that one rescale will do")
	case reading.Rate > j.capacity:
		verdict = hold(decision.Overloaded, "lag is not about to pass maxLag yet, so this may be a spike to ride out")
	case j.strainedAt.Equal(t.now) && (reading.LagSeconds >= 1 || !reading.LagKnown):
		verdict = hold(decision.CatchingUp, "")
	case verdict.reason == "":
		verdict.reason = decision.Measuring
	}
	message := j.loadInWords()
	if verdict.message != "" {
		message += "; " + verdict.message
	}
	return hold(verdict.reason, message)
}

const handsOffMessage = "someone else changed the size, which is left alone for 30 minutes"

// handsOffNotice is how long an outside change is the reason given, when there is nothing else to say.
const handsOffNotice = 5 * time.Minute

func (j *job) loadInWords() string {
	reading, lag := j.reading(), "unknown"
	if reading.LagKnown {
		lag = words.Seconds(reading.LagSeconds)
	}
	text := words.Amount(reading.MinuteRate) + " records/s"
	if !math.IsInf(j.capacity, 1) {
		text += " is " + words.Percent(reading.MinuteRate/j.capacity) + " of capacity"
	}
	return text + ", lag " + lag
}

func (j *job) outlookInWords() string {
	end := j.plan[0].End
	return fmt.Sprintf("%s; up to %s records/s are expected in the next %s",
		j.loadInWords(), words.Amount(slices.Max(j.forecast.Rates[:end])), words.Duration(time.Duration(end)*forecast.Step))
}

// limitInWords says why the ladder ends, and what would lengthen it.
func (j *job) limitInWords(t *tick) string {
	limit := j.ladder.Limit
	vertex, learned := &j.vertices[limit.Vertex], &j.memory.Model.Vertices[limit.Vertex]
	switch limit.Reason {
	case decision.BudgetLimit:
		return fmt.Sprintf("the policy's budget is %d TaskManagers", t.pool.maxTaskManagers)
	case decision.PartitionLimit:
		return fmt.Sprintf("%q has only %d partitions", learned.Name, vertex.Split)
	case decision.HotKey:
		return fmt.Sprintf("a hot key or partition puts %s of the records of %q on one subtask", words.Percent(learned.BusiestShare()), learned.Name)
	case decision.OutsideLimit:
		return fmt.Sprintf("%q did not pass %s records/s with more subtasks, so something outside Flink limits it", learned.Name, words.Amount(learned.Ceiling.Rate))
	case decision.FailedSize:
		return fmt.Sprintf("the job kept failing with %q above %d", learned.Name, vertex.Max)
	}
	if vertex.Max == vertex.KeyGroups {
		return fmt.Sprintf("%q is at its maxParallelism of %d in Flink", learned.Name, vertex.Max)
	}
	return fmt.Sprintf("the policy allows %q a parallelism of %d at most", learned.Name, vertex.Max)
}
