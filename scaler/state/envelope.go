// Package state encodes the core's memory for storage, and keeps it in a folder.
package state

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	jsonv2 "github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"github.com/klauspost/compress/gzip"

	"github.com/flinkscaler/flinkscaler/scaler/core"
)

const (
	// Version rises when stored memory changes in a way that an older program would misread.
	Version = 1
	// MaxBytes limits the state, both as stored and once decompressed.
	MaxBytes = 64 << 20
	// compression is the highest of the quick levels. A save stands between a decision and its write.
	compression = 6
)

// The ways in which stored state can be unusable.
var (
	ErrDamaged = errors.New("the stored state is damaged")
	ErrNewer   = errors.New("the stored state was written by a newer flinkscaler")
	ErrTooBig  = fmt.Errorf("the state is larger than %d MiB", MaxBytes>>20)
)

// Encode returns gzipped JSON: {"version": 1, "memory": ...}.
func Encode(memory core.Memory) ([]byte, error) {
	var data bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&data, compression) // It fails only for a level that does not exist.
	if err := errors.Join(writeJSON(writer, memory), writer.Close()); err != nil {
		return nil, fmt.Errorf("encoding the state: %w", err)
	}
	return data.Bytes(), nil
}

// writeJSON writes job by job, since the whole text of many jobs would take more memory than all else.
// A gzip.Writer keeps the first failed write for Close.
func writeJSON(w *gzip.Writer, memory core.Memory) error {
	jobs, size := memory.Jobs, 0
	write := func(parts ...[]byte) {
		for _, part := range parts {
			_, _ = w.Write(part)
			size += len(part)
		}
	}
	write(fmt.Appendf(nil, `{"version":%d,"memory":{"jobs":{`, Version))
	var comma []byte
	for _, name := range slices.Sorted(maps.Keys(jobs)) {
		one, err := json.Marshal(map[string]*core.JobMemory{name: jobs[name]})
		if err != nil {
			return err
		}
		write(comma, members(one))
		comma = []byte(",")
	}
	write([]byte("}"))
	memory.Jobs = nil
	rest, err := json.Marshal(memory)
	if err != nil {
		return err
	}
	if len(members(rest)) > 0 {
		write([]byte(","), members(rest))
	}
	if write([]byte("}}")); size > MaxBytes {
		return ErrTooBig
	}
	return nil
}

// members is a JSON object without its braces.
func members(object []byte) []byte { return object[1 : len(object)-1] }

// asWritten reads what encoding/json writes, in one pass.
var asWritten = jsonv2.JoinOptions(jsonv1.DefaultOptionsV1(), jsonv1.ReportErrorsWithLegacySemantics(false))

// Decode is the inverse of Encode. It too never holds the whole text.
func Decode(data []byte) (core.Memory, error) {
	if len(data) > MaxBytes {
		return core.Memory{}, ErrTooBig
	}
	reader, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return damaged(err)
	}
	text := &io.LimitedReader{R: reader, N: MaxBytes + 1}
	var stored struct {
		// Version is written first, so it is known even if a newer memory does not decode.
		Version int
		Memory  *core.Memory
	}
	switch err := jsonv2.UnmarshalRead(text, &stored, asWritten); {
	case text.N == 0:
		return core.Memory{}, ErrTooBig
	case stored.Version > Version:
		return core.Memory{}, fmt.Errorf("%w: its version is %d, and this one reads %d", ErrNewer, stored.Version, Version)
	case err != nil:
		return damaged(err)
	case stored.Version < 1:
		return damaged(errors.New("it has no version"))
	case stored.Memory == nil:
		return damaged(errors.New("it has no memory"))
	}
	return *stored.Memory, nil
}

func damaged(cause error) (core.Memory, error) {
	return core.Memory{}, fmt.Errorf("%w: %w", ErrDamaged, cause)
}
