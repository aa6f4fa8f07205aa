package status

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/flinkscaler/flinkscaler/scaler"
	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/scaler/words"
)

// The words that the page and the text share.

const unknown = "–"

var stateWords = map[State]string{
	Late: "Past its lag goal", Attention: "Needs attention", Unknown: "Unknown", Rescaling: "Rescaling", Advised: "Advice only", OK: "OK", Off: "Off",
}

var faultWords = map[scaler.Part]string{
	scaler.PartFlink:    "The JobManager cannot be read",
	scaler.PartPolicy:   "The policy file is not valid",
	scaler.PartTarget:   "The TaskManager target cannot be read",
	scaler.PartState:    "The state store does not work",
	scaler.PartEnricher: "Kafka, Prometheus or Kubernetes cannot be read",
	scaler.PartCore:     "There was an internal error",
}

func amount(value *float64) string {
	if value == nil {
		return unknown
	}
	return words.Amount(*value)
}

func seconds(value *float64) string {
	if value == nil {
		return unknown
	}
	return words.Seconds(*value)
}

func percent(share *float64) string {
	if share == nil {
		return unknown
	}
	return words.Percent(*share)
}

func clock(at time.Time) string { return at.UTC().Format("Mon 2 Jan 15:04") }

// sentence capitalises one of the core's messages.
func sentence(message string) string {
	first, size := utf8.DecodeRuneInString(message)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + message[size:]
}

// roughly drops the seconds after the first minute, so that the text does not change with every refresh.
func roughly(d time.Duration) string {
	if d = d.Abs(); d >= time.Minute {
		d = d.Truncate(time.Minute)
	}
	return words.Period(d)
}

// Since is the time from then to the report's.
func (r *Report) Since(then time.Time) string { return roughly(r.Now.Sub(then)) }

// Until says how soon something planned is due.
func (r *Report) Until(then time.Time) string {
	if then.Sub(r.Now) < time.Minute {
		return "now"
	}
	return "in " + roughly(then.Sub(r.Now))
}

// Warnings lists what is wrong with the sidecar as a whole.
func (r *Report) Warnings() []string {
	var warnings []string
	for _, fault := range r.Faults {
		warnings = append(warnings, fmt.Sprintf("%s (for %s): %s", faultWords[fault.Part], r.Since(fault.Since), fault.Message))
	}
	if r.Stale && !r.ObservedAt.IsZero() {
		warnings = append(warnings, fmt.Sprintf("The figures below are %s old. This sidecar has changed nothing since.", r.Since(r.ObservedAt)))
	}
	return warnings
}

// Utilization is the load's share of the capacity.
func (s Summary) Utilization() *float64 {
	if s.ArrivalRate == nil || s.Capacity == nil || *s.Capacity <= 0 {
		return nil
	}
	return new(*s.ArrivalRate / *s.Capacity)
}

// LagShare is the lag's share of its goal.
func (s Summary) LagShare() *float64 {
	if s.LagSeconds == nil || s.MaxLagSeconds <= 0 {
		return nil
	}
	return new(*s.LagSeconds / s.MaxLagSeconds)
}

// Goal is the policy's maxLag.
func (s Summary) Goal() string { return words.Seconds(s.MaxLagSeconds) }

// Outcome says how the rescale ended.
func (r Rescale) Outcome() string {
	if r.Result == "" {
		return "under way"
	}
	return string(r.Result) + ": " + r.ResultMessage
}

// Outcome says how the rescale ended.
func (r FlinkRescale) Outcome() string {
	if r.End.IsZero() {
		return "under way"
	}
	return fmt.Sprintf("%s after %s: %s", r.State, words.Duration(r.End.Sub(r.Start)), r.Reason)
}

// Slots gives the slots before and after, as far as Flink knows them.
func (r FlinkRescale) Slots() string { return orUnknown(r.FromSlots) + " → " + orUnknown(r.ToSlots) }

// orUnknown takes a size of zero for unknown: nothing runs on no slot.
func orUnknown(size int) string {
	if size == 0 {
		return unknown
	}
	return strconv.Itoa(size)
}

func trailInWords(trail []decision.Step) string {
	steps := make([]string, len(trail))
	for i, step := range trail {
		steps[i] = fmt.Sprintf("%s %d → %d", step.Reason, step.From, step.To)
	}
	return strings.Join(steps, ", ")
}
