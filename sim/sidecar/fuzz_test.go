package sidecar_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/scaler/core"
	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/scaler/state"
	"github.com/flinkscaler/flinkscaler/sim"
	"github.com/flinkscaler/flinkscaler/sim/jobmodel"
	"github.com/flinkscaler/flinkscaler/sim/sidecar"
	"github.com/flinkscaler/flinkscaler/sim/trace"
)

var (
	storedNumber = regexp.MustCompile(`[:,\[](-?\d[\d.e+-]*)[,\]}]`)
	storedSpeed  = regexp.MustCompile(`("busy"|"fromSpeed"):[^,}]*`)
)

// FuzzStoredState runs the core, through a rise in load, on whatever state decodes. Its seeds are the states saved in that same run.
// Random bytes seldom make a telling number, so the number at an index is replaced too.
func FuzzStoredState(f *testing.F) {
	rise := func(t testing.TB) *sim.Case {
		return caseOf(t, "1.20", jobmodel.Standalone, trace.Spike(20000, 80000, 2*time.Minute, 8*time.Minute, 14*time.Minute))
	}
	c := rise(f)
	recorder := sidecar.New(c.Policy)
	recorder.Observe = func(snapshot *metrics.Snapshot, outcome decision.Outcome) {
		if outcome.Save || snapshot.At.Sub(c.Trace.Start) > 14*time.Minute-10*time.Second {
			memory, err := json.Marshal(recorder.Core().Memory())
			if err != nil {
				f.Fatal(err)
			}
			f.Add(memory, uint16(0), int64(0), int16(0))
			f.Add(storedSpeed.ReplaceAll(memory, []byte("$1:1e-308")), uint16(0), int64(0), int16(0))
		}
	}
	if _, err := sim.Run(f.Context(), c, recorder, nil); err != nil {
		f.Fatal(err)
	}

	f.Fuzz(func(t *testing.T, text []byte, index uint16, number int64, exponent int16) {
		if numbers := storedNumber.FindAllSubmatchIndex(text, -1); index > 0 && len(numbers) > 0 {
			at, written := numbers[int(index)%len(numbers)], fmt.Sprint(number)
			if exponent != 0 {
				written += fmt.Sprint("e", exponent%309)
			}
			text = slices.Concat(text[:at[2]], []byte(written), text[at[3]:])
		}
		var stored bytes.Buffer
		writer, _ := gzip.NewWriterLevel(&stored, gzip.NoCompression)
		_, _ = fmt.Fprintf(writer, `{"version":1,"memory":%s}`, text)
		_ = writer.Close()
		memory, err := state.Decode(stored.Bytes())
		if err != nil {
			return
		}
		c := rise(t)
		controller := sidecar.New(c.Policy)
		*controller.Core() = *core.New(memory)
		// The cluster refuses an unsafe bound, which fails the run.
		if _, err := sim.Run(t.Context(), c, controller, nil); err != nil {
			t.Fatalf("%v, from %s", err, text)
		}
		if _, err := state.Encode(controller.Core().Memory()); err != nil {
			t.Errorf("%v, from %s", err, text)
		}
		if _, err := json.Marshal(controller.Core().Status()); err != nil {
			t.Errorf("the status cannot be shown: %v, from %s", err, text)
		}
	})
}
