package flinkrest

import (
	"context"
	"errors"
	"math"
	"regexp"
	"strings"
	"time"
	"unicode"
)

// Settings is a JobManager's configuration. It holds only keys that were set, so defaults are the caller's to know.
// Each method takes a key and then its older names, and reads the first that is set.
type Settings map[string]string

// JobManagerConfig returns the configuration of the process that answers.
func (c *Client) JobManagerConfig(ctx context.Context) (Settings, error) {
	entries, err := get[[]struct{ Key, Value string }](ctx, c, "/jobmanager/config")
	if err != nil {
		return nil, err
	}
	if len(entries) == 0 { // A JobManager sets some keys itself.
		return nil, errors.New("GET /jobmanager/config: the reply has no settings")
	}
	settings := make(Settings, len(entries))
	for _, entry := range entries {
		settings[entry.Key] = entry.Value
	}
	return settings, nil
}

// Get is empty when no key is set.
func (s Settings) Get(keys ...string) string {
	for _, key := range keys {
		if value := strings.TrimSpace(s[key]); value != "" {
			return value
		}
	}
	return ""
}

// Bool returns fallback when no key is set.
func (s Settings) Bool(fallback bool, keys ...string) bool {
	if value := s.Get(keys...); value != "" {
		return strings.EqualFold(value, "true")
	}
	return fallback
}

// Number reads a plain number.
func (s Settings) Number(keys ...string) (float64, bool) {
	number := parseNumber(s.Get(keys...))
	return number.Value, number.Known
}

// Duration reads Flink's forms: "30 s", "5min", milliseconds without a unit, or since 2.0 "PT1M30S".
func (s Settings) Duration(keys ...string) (time.Duration, bool) {
	text := s.Get(keys...)
	if match := isoDuration.FindStringSubmatch(strings.ToLower(text)); match != nil && match[1]+match[2] != "" {
		days, _ := quantity(match[1], durationUnits)
		rest, _ := time.ParseDuration(match[2])
		return days + rest, true
	}
	return quantity(text, durationUnits)
}

// Bytes reads Flink's forms: "1728m", "2 gb", or bytes without a unit.
func (s Settings) Bytes(keys ...string) (int64, bool) {
	return quantity(s.Get(keys...), byteUnits)
}

var isoDuration = regexp.MustCompile(`^p(\d{1,4}d)?(?:t((?:\d{1,6}h)?(?:\d{1,6}m)?(?:\d{1,9}(?:\.\d*)?s)?))?$`)

var durationUnits = map[string]time.Duration{
	"ns": time.Nanosecond, "nano": time.Nanosecond, "nanosecond": time.Nanosecond,
	"µs": time.Microsecond, "micro": time.Microsecond, "microsecond": time.Microsecond,
	"": time.Millisecond, "ms": time.Millisecond, "milli": time.Millisecond, "millisecond": time.Millisecond,
	"s": time.Second, "sec": time.Second, "second": time.Second,
	"m": time.Minute, "min": time.Minute, "minute": time.Minute,
	"h": time.Hour, "hour": time.Hour, "d": 24 * time.Hour, "day": 24 * time.Hour,
}

var byteUnits = map[string]int64{
	"": 1, "b": 1, "byte": 1,
	"k": 1 << 10, "kb": 1 << 10, "kibibyte": 1 << 10,
	"m": 1 << 20, "mb": 1 << 20, "mebibyte": 1 << 20,
	"g": 1 << 30, "gb": 1 << 30, "gibibyte": 1 << 30,
	"t": 1 << 40, "tb": 1 << 40, "tebibyte": 1 << 40,
}

func quantity[T ~int64](text string, units map[string]T) (T, bool) {
	digits := strings.TrimRightFunc(text, unicode.IsLetter)
	name := strings.ToLower(text[len(digits):])
	unit, ok := units[name]
	if !ok {
		unit, ok = units[strings.TrimSuffix(name, "s")]
	}
	count := parseNumber(strings.TrimSpace(digits))
	total := count.Value * float64(unit)
	if !ok || !count.Known || total < 0 || total >= math.MaxInt64 {
		return 0, false
	}
	return T(total), true
}
