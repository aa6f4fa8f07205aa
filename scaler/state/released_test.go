package state

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"os"
	"testing"

	"github.com/flinkscaler/flinkscaler/scaler/core"
)

// released was written by commit d5e5865, and must never be written again. Its jobs come from simulated runs:
// one has 22 days of history, and the others were caught in rescales and faults, so that every field is set in some job.
const released = "testdata/version-1.json.gz"

// leaves lists each value in stored state under its path.
func leaves(t testing.TB, data []byte) map[string]string {
	reader, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	var whole json.RawMessage
	if err := json.NewDecoder(reader).Decode(&whole); err != nil {
		t.Fatal(err)
	}
	found := map[string]string{}
	var walk func(path string, value json.RawMessage)
	walk = func(path string, value json.RawMessage) {
		var object map[string]json.RawMessage
		var array []json.RawMessage
		switch {
		case json.Unmarshal(value, &object) == nil:
			for key, member := range object {
				walk(path+"."+key, member)
			}
		case json.Unmarshal(value, &array) == nil:
			found[path+".length"] = fmt.Sprint(len(array))
			for i, item := range array {
				walk(fmt.Sprintf("%s[%d]", path, i), item)
			}
		default:
			found[path] = string(value)
		}
	}
	walk("", whole)
	return found
}

func TestReleasedStateOpensWhole(t *testing.T) {
	data, err := os.ReadFile(released)
	if err != nil {
		t.Fatal(err)
	}
	memory, err := Decode(data)
	if err != nil {
		t.Fatal(err)
	}
	again, err := Encode(core.New(memory).Memory())
	if err != nil {
		t.Fatal(err)
	}
	before, after := leaves(t, data), leaves(t, again)
	if len(before) < 6000 {
		t.Fatalf("only %d values were compared", len(before))
	}
	for path, want := range before {
		if got := after[path]; got != want {
			t.Errorf("%s was %s, and is now %q", path, want, got)
		}
	}
}
