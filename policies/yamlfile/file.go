// Package yamlfile decodes a hand-written YAML file into typed structs, and collects every mistake with its position.
//
// Keys come from `yaml:"name"` tags, and `yaml:",inline"` lifts an embedded struct's keys. A field that the file leaves
// out keeps its value. Checks that follow the decoding name a field by its address, so that they too have a position.
package yamlfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"
)

// MaxBytes is the largest file accepted. It is also the most that a ConfigMap holds.
const MaxBytes = 1 << 20

// Position is a place in a file, counted from 1.
type Position struct{ Line, Column int }

// Mistake is one thing that is wrong at one place.
type Mistake struct {
	File string
	Position
	Message string
}

func (m Mistake) String() string {
	return fmt.Sprintf("%s:%d:%d: %s", m.File, m.Line, m.Column, m.Message)
}

// Mistakes is an error that prints one mistake a line.
type Mistakes []Mistake

func (ms Mistakes) Error() string {
	// The text goes into logs and pages, and the wrong file altogether can have a mistake on every line.
	const mostPrinted = 200
	var lines []string
	for _, m := range ms[:min(len(ms), mostPrinted)] {
		lines = append(lines, m.String())
	}
	if len(ms) > mostPrinted {
		lines = append(lines, fmt.Sprintf("%s: and %d more", ms[0].File, len(ms)-mostPrinted))
	}
	return strings.Join(lines, "\n")
}

// sorted puts the mistakes in file order. A mistake in an anchor is met once for each alias, and is kept once.
func (ms Mistakes) sorted() Mistakes {
	return slices.Compact(slices.SortedFunc(slices.Values(ms), func(a, b Mistake) int {
		return cmp.Or(a.Line-b.Line, a.Column-b.Column, strings.Compare(a.Message, b.Message))
	}))
}

// place is what is known of one decoded field. A field that was left out has its parent's position.
type place struct {
	Position
	key     string
	written bool
	// faulty fields have been reported already, and hold no value from the file.
	faulty bool
}

// File is the outcome of decoding. Its methods take the address of a field, list item or struct within the decoded value.
type File struct {
	name               string
	places             map[any]place
	mistakes, warnings Mistakes
	// unreadable files have no fields to speak of, so later checks stay silent.
	unreadable bool
}

// Read returns a file's content. It stops just past MaxBytes, which Decode then refuses.
func Read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readLimited(file)
}

// ReadArgument is Read for a path from the command line, where "-" stands for stdin.
func ReadArgument(path string, stdin io.Reader) ([]byte, error) {
	if path == "-" {
		return readLimited(stdin)
	}
	return Read(path)
}

func readLimited(r io.Reader) ([]byte, error) { return io.ReadAll(io.LimitReader(r, MaxBytes+1)) }

// Decode fills the struct that into points at. The name is used in messages.
func Decode(name string, data []byte, into any) *File {
	f := &File{name: name, places: map[any]place{}}
	root, err := singleDocument(name, data)
	if err != nil {
		f.unreadable = true
		errors.As(err, &f.mistakes)
		return f
	}
	d := decoder{file: f}
	d.value(root, reflect.ValueOf(into).Elem(), "the file")
	if d.visited > maxValues {
		f.unreadable = true
		f.mistakes = MistakeAt(name, Position{1, 1}, "the file holds more than %d values once its aliases are expanded", maxValues)
	}
	return f
}

// Written reports whether the file gave the field a value that could be read.
func (f *File) Written(field any) bool {
	p := f.places[field]
	return p.written && !p.faulty
}

// Line returns the line of a field.
func (f *File) Line(field any) int { return f.position(field).Line }

// Require reports each field that the file leaves out.
func (f *File) Require(fields ...any) {
	for _, field := range fields {
		if p, known := f.places[field]; known && !p.written {
			f.Addf(field, "%s is missing", p.key)
		}
	}
}

// Addf reports a mistake at a field, unless the field's value was already reported as unreadable.
func (f *File) Addf(field any, format string, args ...any) {
	if !f.unreadable && !f.places[field].faulty {
		f.add(f.position(field), format, args...)
	}
}

// Warnf notes something that is allowed but probably not meant.
func (f *File) Warnf(field any, format string, args ...any) {
	f.warnings = append(f.warnings, MistakeAt(f.name, f.position(field), "warning: "+format, args...)...)
}

// Err returns the Mistakes in file order, or nil.
func (f *File) Err() error {
	if len(f.mistakes) == 0 {
		return nil
	}
	return f.mistakes.sorted()
}

// Warnings returns the warnings in file order.
func (f *File) Warnings() []Mistake { return f.warnings.sorted() }

func (f *File) position(field any) Position {
	return cmp.Or(f.places[field].Position, Position{1, 1})
}

func (f *File) add(at Position, format string, args ...any) {
	f.mistakes = append(f.mistakes, MistakeAt(f.name, at, format, args...)...)
}

// MistakeAt is an error of one mistake in the named file.
func MistakeAt(name string, at Position, format string, args ...any) Mistakes {
	return Mistakes{{File: name, Position: at, Message: fmt.Sprintf(format, args...)}}
}
