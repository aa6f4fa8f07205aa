package apacheimport

import (
	"cmp"
	"strings"
)

// setting is one of the autoscaler's options.
type setting struct {
	option
	// short is the key as written, without its prefix; current is what the option is called now.
	short, current string
	// rank is higher for the spelling that Flink prefers.
	rank int
	// beatenBy is the line of the same option that takes effect instead, or 0.
	beatenBy int
}

// scopedDefaults starts the operator's defaults for one namespace or Flink version, which may not be this cluster's.
const scopedDefaults = "default-configuration."

var formerNames = map[string]string{
	"target.utilization":                       "utilization.target",
	"scale-up.grace-period":                    "scale-down.interval",
	"scaling.key-group.partitions.adjust.mode": "scaling.parallelism-alignment.mode",
}

// settingsOf picks the autoscaler's options. Of two that mean the same, the newer spelling wins, and then the later line.
func settingsOf(options []option) []setting {
	var settings []setting
	winners := map[string]setting{}
	for _, o := range options {
		prefix, short, found := strings.Cut(o.key, optionPrefix)
		if !found {
			if !strings.HasPrefix(o.key, "autoscaler.standalone.") {
				continue
			}
			prefix, short = "", o.key
		}
		if strings.Contains(prefix, scopedDefaults) {
			short = o.key[strings.Index(o.key, scopedDefaults):]
		}
		s := setting{option: o, short: short, current: cmp.Or(formerNames[short], short)}
		if s.short == s.current {
			s.rank += 2
		}
		if !strings.HasSuffix(prefix, "kubernetes.operator.") {
			s.rank++
		}
		if s.rank >= winners[s.current].rank {
			winners[s.current] = s
		}
		settings = append(settings, s)
	}
	for i, s := range settings {
		if winner := winners[s.current]; winner != s {
			settings[i].beatenBy = winner.at.Line
		}
	}
	return settings
}
