package trace

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The most that a trace may hold.
const (
	MaxBytes    = 256 << 20
	MaxValues   = 5_000_000 // rows times rate columns
	MaxColumns  = 256
	MaxDuration = 5 * 366 * 24 * time.Hour
	MaxRate     = 1e15
)

var (
	errTooLarge    = fmt.Errorf("the file is larger than %d MiB; export it with a longer step", MaxBytes>>20)
	errTooManyRows = fmt.Errorf("the trace has more than %d values; export it with a longer step or fewer series", MaxValues)
	errTooWide     = fmt.Errorf("the trace has more than %d columns; add the series up in the query, with sum()", MaxColumns)
)

// Options settle what a file leaves open. Messages name them by their flags.
type Options struct {
	// Columns picks rate columns by name; none picks all.
	Columns []string
	// Sum adds the columns up to one rate.
	Sum bool
	// TimeZone is the zone of times that state none; nil means UTC.
	TimeZone   *time.Location
	TimeFormat TimeFormat
	Decimal    Decimal
}

// Load reads a trace from a CSV file or from the JSON of a Prometheus range query.
func Load(path string, options Options) (*Trace, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > MaxBytes {
		return nil, fmt.Errorf("%s: %w", path, errTooLarge)
	}
	return Read(path, file, options)
}

// Read is Load for a stream. Errors begin with name.
func Read(name string, r io.Reader, options Options) (*Trace, error) {
	t, err := read(r, options)
	if at := (*lineError)(nil); errors.As(err, &at) {
		return nil, fmt.Errorf("%s:%d: %w", name, at.line, at.err)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return t, nil
}

func read(r io.Reader, options Options) (*Trace, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), MaxBytes+1))
	if err != nil {
		return nil, err
	}
	var rows *samples
	switch text := bytes.TrimSpace(data); {
	case len(data) > MaxBytes:
		err = errTooLarge
	case len(text) == 0:
		err = errors.New("the file is empty")
	case bytes.IndexByte(text, 0) >= 0:
		err = errors.New("the file is not text (a workbook, an archive, or UTF-16 with no byte order mark); save it as CSV UTF-8")
	case text[0] == '{' || text[0] == '[':
		rows, err = readPrometheus(data, options)
	default:
		if rows, err = readCSV(data, options); err != nil && bytes.Contains(text, []byte(`"metric":`)) {
			err = errors.New("this looks like Prometheus's JSON with other text around it; remove any code fence or comment")
		}
	}
	if err != nil {
		return nil, err
	}
	return rows.trace(options)
}

// lineError is a fault at a line of the file.
type lineError struct {
	line int
	err  error
}

func (e *lineError) Error() string { return fmt.Sprintf("line %d: %v", e.line, e.err) }

func errorAt(line int, format string, args ...any) error {
	return &lineError{line, fmt.Errorf(format, args...)}
}

// pick returns the indexes of the wanted names, or of all names if none is wanted.
func pick(names, wanted []string) ([]int, error) {
	var picked []int
	for i, name := range names {
		if len(wanted) == 0 || containsFold(wanted, name) {
			picked = append(picked, i)
		}
	}
	for _, name := range wanted {
		if !containsFold(names, name) {
			return nil, fmt.Errorf("there is no column %s; there are %s", quote(name), quoteAll(names))
		}
	}
	return picked, nil
}
