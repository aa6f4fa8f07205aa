package yamlfile

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

type item struct {
	Name   string  `yaml:"name"`
	Weight float64 `yaml:"weight"`
}

type sample struct {
	Version string         `yaml:"version"`
	Count   int            `yaml:"count,omitempty"`
	On      bool           `yaml:"enabled"`
	Wait    *time.Duration `yaml:"wait"`
	Share   Fraction       `yaml:"share"`
	Size    Bytes          `yaml:"size"`
	Items   []item         `yaml:"items"`
}

func TestValues(t *testing.T) {
	for text, want := range map[string]sample{
		"version: 1.20":           {Version: "1.20"},
		"count: 010":              {Count: 10},
		"count: 25_000":           {Count: 25000},
		"count: '8.0'":            {Count: 8},
		"enabled: Yes":            {On: true},
		"wait: 0":                 {Wait: new(time.Duration(0))},
		"wait: 500 ms":            {Wait: new(500 * time.Millisecond)},
		"wait: 1 hour 30 minutes": {Wait: new(90 * time.Minute)},
		"wait: 1.5h":              {Wait: new(90 * time.Minute)},
		"wait: PT1M30S":           {Wait: new(90 * time.Second)},
		"wait: 2w":                {Wait: new(14 * 24 * time.Hour)},
		"share: 57.7%":            {Share: 0.577},
		"size: 1.5Gi":             {Size: 3 << 29},
		"size: 4096m":             {Size: 4 << 30},
		"size: 16 GB":             {Size: 16 << 30},
		"size: 16G":               {Size: 16e9},

		"items: [{name: '*: x', weight: 1}, {name: 'null', weight: 0}]": {Items: []item{{"*: x", 1}, {"null", 0}}},
	} {
		var got, again sample
		if err := Decode("f", []byte(text), &got).Err(); err != nil || !cmp.Equal(got, want) {
			t.Errorf("%s: got %+v, %v", text, got, err)
		}
		encoded, err := Encode(got)
		if err != nil {
			t.Fatal(err)
		}
		if err := Decode("f", encoded, &again).Err(); err != nil || !cmp.Equal(again, want) {
			t.Errorf("%s came back as %s: %v", text, encoded, err)
		}
	}
}

func TestAmbiguousValuesAreRefused(t *testing.T) {
	for _, text := range []string{
		"count: 1,500", "count: 1.500", "count: 1e30", "wait: 90", "wait: 1h30", "wait: 1:30", "wait: 5 mss", "wait: ''", "wait: 1 month", "wait: 999y",
		"share: NaN", "share: 1.2", "share: 120%", "size: 16", "size: 16 GB each", "size: 9999999P", "items: [{weight: Inf}]",
	} {
		var got sample
		if Decode("f", []byte(text), &got).Err() == nil {
			t.Errorf("%s was read as %+v", text, got)
		}
	}
}

func TestLaterChecksHavePositions(t *testing.T) {
	var got sample
	f := Decode("f", []byte("count: x\nitems:\n  - weight: -1\n  - {naame: b}\n"), &got)
	f.Addf(&got.Count, "said twice")
	f.Addf(&got.Items[0].Weight, "negative")
	f.Require(&got.Items[0].Name, &got.Items[1].Name)
	want := `f:1:8: count: "x" is not a whole number
f:3:5: name is missing
f:3:13: negative
f:4:6: unknown key "naame"; did you mean name?`
	if diff := cmp.Diff(want, fmt.Sprint(f.Err())); diff != "" {
		t.Error(diff)
	}
	if f.Written(&got.Count) || !f.Written(&got.Items[0].Weight) || f.Written(&got.Items[1].Weight) {
		t.Error("Written is true only for a value that the file gave and that could be read")
	}
}
