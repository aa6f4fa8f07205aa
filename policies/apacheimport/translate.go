package apacheimport

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/flinkscaler/flinkscaler/policies"
	"github.com/flinkscaler/flinkscaler/policies/yamlfile"
)

// translation is what the settings of the cluster, or of one session job, become.
type translation struct {
	settings []setting
	// cluster is nil unless this is a session job.
	cluster *translation
	rule    rule
	budget  budget
	switches

	carried, needed, dropped []string
	mistakes                 yamlfile.Mistakes
}

// switches decide the mode, and pass from a cluster to its session jobs.
type switches struct {
	enabled, scaling *bool
	// unguarded is set when a setting that held the Apache autoscaler back could not be carried over.
	unguarded bool
}

// counterparts holds, by the option's current name, the function that carries its value over and leaves a note.
var counterparts = map[string]func(t *translation, s setting) error{
	"enabled":                            func(t *translation, s setting) error { return t.flag(s, &t.enabled) },
	"scaling.enabled":                    func(t *translation, s setting) error { return t.flag(s, &t.scaling) },
	"utilization.target":                 (*translation).utilization,
	"catch-up.duration":                  (*translation).catchUp,
	"scaling.parallelism-alignment.mode": (*translation).alignment,
	"excluded.periods":                   (*translation).periods,
	"vertex.exclude.ids":                 (*translation).excludedVertices,
	"quota.cpu":                          (*translation).quota,
	"quota.memory":                       (*translation).quota,
	"backlog-processing.lag-threshold": func(t *translation, s setting) error {
		return t.duration(s, &t.rule.MaxLag, "maxLag, the nearest match. Set it to the lag that you can really accept")
	},
	"scale-down.interval": func(t *translation, s setting) error {
		return t.duration(s, &t.rule.ScaleDown.Delay, "scaleDown.delay. A long one is seldom needed, as a dip that would soon be undone is skipped")
	},
	"vertex.min-parallelism": func(t *translation, s setting) error {
		return t.limit(s, &t.rule.Parallelism.Min, "parallelism.min. Here it also raises a vertex that runs below it")
	},
	"vertex.max-parallelism": func(t *translation, s setting) error {
		return t.limit(s, &t.rule.Parallelism.Max, "parallelism.max. Here it also lowers a vertex that runs above it")
	},
}

func translate(name string, settings []setting, cluster *translation) *translation {
	t := &translation{settings: settings, cluster: cluster}
	if cluster != nil {
		t.switches = cluster.switches
	}
	for _, s := range settings {
		carry := counterparts[s.current]
		switch {
		case s.beatenBy > 0:
			note(&t.dropped, s, "line %d overrides the value on line %d", s.beatenBy, s.at.Line)
		case carry == nil:
			// The value is left out: a plugin's parameter may be a secret.
			note(&t.dropped, s, "%s", whyDropped(s.current))
		default:
			if err := t.apply(carry, s); err != nil {
				t.mistakes = append(t.mistakes, yamlfile.MistakeAt(name, s.at, "%s: %v", s.short, err)...)
			}
		}
	}
	t.rule.Mode = new(t.mode())
	return t
}

// apply carries one setting over, and takes it back if the policy would be invalid with it.
func (t *translation) apply(carry func(*translation, setting) error, s setting) error {
	before := *t
	s.value = strings.TrimSpace(s.value)
	err := carry(t, s)
	if err == nil {
		_, err = document{TaskManagers: t.budget, Defaults: t.rule}.check()
	}
	if invalid, ok := errors.AsType[yamlfile.Mistakes](err); ok {
		err = fmt.Errorf("as a policy, %s", invalid[0].Message)
	}
	if err != nil {
		*t = before
	}
	return err
}

func (t *translation) mode() policies.Mode {
	switch {
	case t.enabled == nil:
		t.needed = append(t.needed, "job.autoscaler.enabled is not set, so mode is advise. Write active to let flinkscaler act.")
		return policies.ModeAdvise
	case !*t.enabled:
		t.needed = append(t.needed, "job.autoscaler.enabled is false, so mode is off. Write advise or active to start.")
		return policies.ModeOff
	case t.unguarded:
		t.needed = append(t.needed, "An exclusion could not be carried over, so mode is advise. Write active once you have replaced it.")
		return policies.ModeAdvise
	case t.scaling != nil && !*t.scaling:
		return policies.ModeAdvise
	}
	return policies.ModeActive
}

func (t *translation) flag(s setting, into **bool) error {
	if value := strings.ToLower(s.value); value != "true" && value != "false" {
		return fmt.Errorf("%.40q is neither true nor false", s.value)
	}
	*into = new(strings.EqualFold(s.value, "true"))
	note(&t.carried, s, "mode")
	return nil
}

func (t *translation) utilization(s setting) error {
	t.rule.MaxUtilization = new(policies.Fraction)
	note(&t.carried, s, "maxUtilization. Remove it to save the most: the default is %v, and headroom follows the forecast's error",
		policies.Default().Job("").MaxUtilization)
	return t.rule.MaxUtilization.UnmarshalText([]byte(s.value))
}

func (t *translation) catchUp(s setting) error {
	if d, err := flinkDuration(s.value); err == nil && d == 0 {
		note(&t.dropped, s, "draining a backlog cannot be turned off; a long catchUp makes it gentle")
		return nil
	}
	return t.duration(s, &t.rule.CatchUp, "catchUp")
}

func (t *translation) duration(s setting, into **time.Duration, became string) error {
	d, err := flinkDuration(s.value)
	*into = &d
	note(&t.carried, s, "%s", became)
	return err
}

// flinkDuration takes a bare number for milliseconds, as Flink does.
func flinkDuration(text string) (time.Duration, error) {
	if _, err := strconv.Atoi(text); err == nil {
		text += "ms"
	}
	return yamlfile.ParseDuration(text)
}

func (t *translation) limit(s setting, into *int, became string) error {
	limit, err := strconv.Atoi(s.value)
	if err != nil || limit < 1 {
		return fmt.Errorf("%.40q is not a whole number above 0", s.value)
	}
	*into = min(limit, policies.MaxParallelism)
	note(&t.carried, s, "%s", became)
	return nil
}

func (t *translation) alignment(s setting) error {
	switch strings.ToUpper(s.value) {
	case "EVENLY_SPREAD":
		t.rule.Alignment = new(policies.AlignDivisors)
	case "BALANCED", "MAXIMIZE_UTILISATION", "OFF":
		t.rule.Alignment = new(policies.AlignBalanced)
	default:
		note(&t.dropped, s, "%s", noPlugins)
		return nil
	}
	note(&t.carried, s, "alignment")
	return nil
}

func (t *translation) quota(s setting) (err error) {
	if t.cluster != nil {
		note(&t.needed, s, "a budget holds for the whole cluster; limit this job by parallelism.max")
		return nil
	}
	if s.current == "quota.cpu" {
		note(&t.carried, s, "taskManagers.maxCores, which counts the JobManager too")
		if t.budget.MaxCores, err = yamlfile.ParseNumber(s.value); err == nil && t.budget.MaxCores == 0 {
			return errors.New("a quota must be above 0")
		}
		return err
	}
	note(&t.carried, s, "taskManagers.maxMemory, which counts the JobManager too")
	// Flink's units are binary in either letter case, and a bare number is bytes.
	size := strings.ToLower(s.value)
	if _, err := strconv.Atoi(size); err == nil {
		size += "b"
	}
	if err = t.budget.MaxMemory.UnmarshalText([]byte(size)); err == nil && t.budget.MaxMemory == 0 {
		return errors.New("a quota must be above 0")
	}
	return err
}

func (t *translation) excludedVertices(s setting) error {
	if s.value != "" {
		t.unguarded = true
		note(&t.needed, s, `ids change when a job is edited, so pin %.200q by name: vertices: [{match: "NAME", parallelism: {pin: N}}]`, s.value)
	}
	return nil
}

func (t *translation) periods(s setting) error {
	const mostPeriods = 100
	if strings.Count(s.value, ";") >= mostPeriods {
		return fmt.Errorf("more than %d periods", mostPeriods)
	}
	for period := range strings.SplitSeq(s.value, ";") {
		if period = strings.Trim(period, ` '"`); period == "" {
			continue
		}
		freezes, err := freezesOf(period)
		if err != nil {
			t.unguarded = true
			note(&t.needed, s, "write a freeze for %.80q: %v", period, err)
		}
		t.rule.Freezes = append(t.rule.Freezes, freezes...)
	}
	if len(t.rule.Freezes) > 0 {
		note(&t.carried, s, "freezes. Remove emergency: false to let a job that falls behind grow during one")
		note(&t.needed, s, "set the freezes' timeZone if the Apache autoscaler's JVM did not run in UTC")
	}
	return nil
}

// note quotes the key as Go does, less the quotes, so that no key can end the comment that it is printed in.
func note(notes *[]string, s setting, format string, args ...any) {
	key := strconv.QuoteToASCII(s.short)
	*notes = append(*notes, key[1:len(key)-1]+": "+fmt.Sprintf(format, args...))
}

func (t *translation) writeNotes(out io.Writer) {
	for _, group := range []struct {
		title string
		notes []string
	}{{"For you to do", t.needed}, {"Carried over", t.carried}, {"No counterpart", t.dropped}} {
		if len(group.notes) > 0 {
			fmt.Fprintf(out, "#\n# %s:\n#   %s\n", group.title, strings.Join(group.notes, "\n#   "))
		}
	}
}
