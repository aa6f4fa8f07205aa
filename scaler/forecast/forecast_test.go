package forecast_test

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/flinkscaler/flinkscaler/scaler/forecast"
)

const day = 24 * time.Hour

var (
	monday = time.Date(2025, time.June, 2, 0, 0, 0, 0, time.UTC)
	utc    = []*time.Location{time.UTC}
)

type load func(at time.Time) float64

// watch feeds a forecaster, with 2% noise, and returns its forecast at the end.
func watch(f *forecast.Forecaster, rate load, from time.Time, length time.Duration) *forecast.Forecast {
	noise := rand.New(rand.NewPCG(1, 2))
	end := from.Add(length)
	for at := from; !at.After(end); at = at.Add(time.Minute) {
		f.Observe(at, rate(at)*(1+0.02*noise.NormFloat64()), 60)
	}
	var result forecast.Forecast
	f.Predict(rate(end.Add(-time.Minute)), &result)
	return &result
}

func fresh() *forecast.Forecaster { return forecast.New(&forecast.History{}, utc) }

func expect(t *testing.T, f *forecast.Forecast, ahead time.Duration, want float64) {
	t.Helper()
	if got := f.Rates[ahead/forecast.Step]; math.Abs(got-want) > 0.1*want {
		t.Errorf("%s ahead of %s: forecast %.0f, want about %.0f", ahead, f.From, got, want)
	}
}

func officeHours(zone *time.Location) load {
	return func(at time.Time) float64 {
		if hour := at.In(zone).Hour(); hour >= 9 && hour < 17 {
			return 3000
		}
		return 1000
	}
}

func TestWithoutHistoryTheLevelStays(t *testing.T) {
	f := watch(fresh(), func(time.Time) float64 { return 500 }, monday, 3*time.Minute)
	expect(t, f, 0, 500)
	expect(t, f, 11*time.Hour, 500)
}

func TestADailyRiseIsForeseen(t *testing.T) {
	f := watch(fresh(), officeHours(time.UTC), monday, 2*day+8*time.Hour)
	expect(t, f, 45*time.Minute, 1000)
	expect(t, f, 65*time.Minute, 3000)
	expect(t, f, 10*time.Hour, 1000)
}

func TestWeekendsDifferFromWeekdays(t *testing.T) {
	weekdays := func(at time.Time) float64 {
		if at.Weekday() == time.Saturday || at.Weekday() == time.Sunday {
			return 1000
		}
		return officeHours(time.UTC)(at)
	}
	expect(t, watch(fresh(), weekdays, monday, 12*day+8*time.Hour), 2*time.Hour, 1000)
	expect(t, watch(fresh(), weekdays, monday, 14*day+8*time.Hour), 2*time.Hour, 3000)
}

func TestAWrittenZoneIsFollowedAcrossDaylightSavingTime(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	start := time.Date(2025, time.March, 25, 0, 0, 0, 0, time.UTC)
	f := watch(forecast.New(&forecast.History{}, []*time.Location{berlin}), officeHours(berlin), start, 6*day+6*time.Hour)
	expect(t, f, 45*time.Minute, 1000)
	expect(t, f, 65*time.Minute, 3000)
}

func TestAStepNeverSeenBeforeIsTakenToLast(t *testing.T) {
	stepAt := monday.Add(3 * day)
	f := watch(fresh(), func(at time.Time) float64 {
		if at.Before(stepAt) {
			return 1000
		}
		return 5000
	}, monday, 3*day+10*time.Minute)
	expect(t, f, 4*time.Hour, 5000)
}

func TestAnOutageAndItsFloodAreForgotten(t *testing.T) {
	outage := func(at time.Time) float64 {
		switch since := at.Sub(monday) - 12*time.Hour; {
		case since >= 0 && since < time.Hour:
			return 0
		case since >= time.Hour && since < 80*time.Minute:
			return 4000
		}
		return 1000
	}
	f := watch(fresh(), outage, monday, day+11*time.Hour)
	for ahead := time.Duration(0); ahead < 4*time.Hour; ahead += forecast.Step {
		expect(t, f, ahead, 1000)
	}
}

func TestHeadroomFollowsTheMeasuredError(t *testing.T) {
	jumps := rand.New(rand.NewPCG(3, 4))
	level := 1000.0
	jumpy := watch(fresh(), func(at time.Time) float64 {
		if at.Minute()%20 == 0 {
			level = 500 + 1000*jumps.Float64()
		}
		return level
	}, monday, 3*day)
	calm := watch(fresh(), func(time.Time) float64 { return 1000 }, monday, 3*day)
	if calm.High(24) > 1050 || jumpy.High(24) < 1150 {
		t.Errorf("high forecasts: %.0f for a calm load and %.0f for a jumpy one", calm.High(24), jumpy.High(24))
	}
}

func TestStoredHistoryGivesTheSameForecast(t *testing.T) {
	var history, stored forecast.History
	before := watch(forecast.New(&history, utc), officeHours(time.UTC), monday, 4*day+7*time.Hour)
	encoded, err := json.Marshal(&history)
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(encoded, &stored); err != nil {
		t.Fatal(err)
	}
	var after forecast.Forecast
	forecast.New(&stored, utc).Predict(1000, &after)
	if before.Rates != after.Rates || *before.Misses != *after.Misses {
		t.Error("the forecast changed")
	}
}

func TestHistoryIsBoundedAndSurvivesClockJumps(t *testing.T) {
	var history forecast.History
	f := forecast.New(&history, utc)
	watch(f, officeHours(time.UTC), monday, 30*day)
	if days := time.Duration(len(history.Levels)) * forecast.Step / day; days < 22 || days > 23 {
		t.Errorf("%d days are kept", days)
	}
	expect(t, watch(f, officeHours(time.UTC), monday.Add(29*day), 8*time.Hour), 2*time.Hour, 3000)
}

func TestWarmingGivesAHeadStart(t *testing.T) {
	var rates []float64
	for at := monday; at.Before(monday.Add(3 * day)); at = at.Add(15 * time.Minute) {
		rates = append(rates, officeHours(time.UTC)(at))
	}
	f := fresh()
	f.Warm(monday, 15*time.Minute, rates)
	expect(t, watch(f, officeHours(time.UTC), monday.Add(3*day), 10*time.Minute), 10*time.Hour, 3000)
}

func TestCatchingUpLateGivesTheSameForecast(t *testing.T) {
	var history forecast.History
	watch(forecast.New(&history, utc), officeHours(time.UTC), monday, 3*day)
	copied := history
	copied.Levels = slices.Clone(history.Levels)
	prompt, late := forecast.New(&history, utc), forecast.New(&copied, utc)
	if all, some := prompt.CatchUp(math.MaxInt), late.CatchUp(100); all != 3*288 || some != 100 || !prompt.Ready() || late.Ready() {
		t.Fatalf("took %d and %d steps", all, some)
	}
	want, got := watch(prompt, officeHours(time.UTC), monday.Add(3*day), time.Hour), watch(late, officeHours(time.UTC), monday.Add(3*day), time.Hour)
	if got.Rates != want.Rates || *got.Misses != *want.Misses || got.Typical != want.Typical {
		t.Error("the forecast changed")
	}
}
