package forecast

import (
	"cmp"
	"math"
	"slices"
	"time"
)

const (
	// smoothing is the steps on each side of a time that count towards its usual rate.
	smoothing = 2
	// usualQuantile lies just below the median, so that of two days that disagree the quieter one is believed.
	usualQuantile = 0.45
)

// referenceDays are the days back that make up the usual rate: the last week, and the same part of the two weeks before.
var referenceDays = [...]int64{1, 2, 3, 4, 5, 6, 7, 8, 13, 14, 21}

// recency weighs each of the referenceDays.
var recency = func() (weights [len(referenceDays)]float64) {
	for i, days := range referenceDays {
		weights[i] = math.Pow(0.9, float64(days))
	}
	return weights
}()

// band is the usual rate at a time of day. Low and high differ only while a change of daylight saving time
// leaves it open which clock the load follows. Both are NaN without a past day to go by.
type band struct{ low, high float64 }

func (b band) known() bool { return b.high >= 0 }

func (b band) nearest(rate float64) float64 { return min(max(rate, b.low), b.high) }

type vote struct{ rate, weight float64 }

// usual gives the band of a step from the same time on earlier days.
func (h *History) usual(step int64, zones []*time.Location) band {
	result := band{math.Inf(1), math.Inf(-1)}
	unshiftedDone := false
	for _, zone := range zones {
		shifted := offsetSteps(step, zone) != offsetSteps(step-keptSteps, zone)
		if !shifted && unshiftedDone {
			continue
		}
		unshiftedDone = unshiftedDone || !shifted
		if rate := h.usualIn(step, zone, shifted, offsetSteps(step, zones[0])); rate >= 0 {
			result = band{min(result.low, rate), max(result.high, rate)}
		}
	}
	if !result.known() {
		return band{math.NaN(), math.NaN()}
	}
	return result
}

// usualIn is a weighted median, which keeps sharp edges sharp and ignores a day that was out of the ordinary.
func (h *History) usualIn(step int64, zone *time.Location, shifted bool, weekOffset int64) float64 {
	var buffer [len(referenceDays)]vote
	votes, total := buffer[:0], 0.0
	for i, days := range referenceDays {
		then := step - days*perDay
		weight := recency[i]
		switch {
		case days%7 == 0:
			weight *= 3
		case weekend(then+weekOffset) != weekend(step+weekOffset):
			weight *= 0.15
		}
		if shifted {
			then += offsetSteps(step, zone) - offsetSteps(then, zone)
		}
		if rate := h.around(then); rate >= 0 {
			votes, total = append(votes, vote{rate, weight}), total+weight
		}
	}
	slices.SortFunc(votes, func(a, b vote) int { return cmp.Compare(a.rate, b.rate) })
	remaining := usualQuantile * total
	for _, v := range votes {
		if remaining -= v.weight; remaining <= 0 {
			return v.rate
		}
	}
	return math.NaN()
}

// around is the median rate of the steps near one, or NaN.
func (h *History) around(step int64) float64 {
	var buffer [2*smoothing + 1]float64
	rates := buffer[:0]
	for near := step - smoothing; near <= step+smoothing; near++ {
		if rate := h.at(near); rate >= 0 {
			rates = append(rates, rate)
		}
	}
	if len(rates) == 0 {
		return math.NaN()
	}
	return median(rates)
}

func offsetSteps(step int64, zone *time.Location) int64 {
	_, seconds := timeOf(step).In(zone).Zone()
	return int64(seconds) / stepSeconds
}

// weekend counts from the Unix epoch, which fell on a Thursday.
func weekend(step int64) bool {
	day := step / perDay % 7
	return day == 2 || day == 3
}
