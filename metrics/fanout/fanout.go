// Package fanout runs readings side by side, and makes a panic in one of them its error.
// The loop cannot recover one in another goroutine, and a sidecar that dies makes its pod unready.
package fanout

import (
	"fmt"

	"golang.org/x/sync/errgroup"
)

// Group ends in the first error of its readings.
type Group struct{ errgroup.Group }

// Go starts a reading.
func (g *Group) Go(read func() error) { g.Group.Go(func() error { return Caught(read) }) }

// Each reads count things, at most limit at a time, and returns the error of each.
func Each(count, limit int, read func(i int) error) []error {
	var group errgroup.Group
	group.SetLimit(limit)
	errs := make([]error, count)
	for i := range count {
		group.Go(func() error {
			errs[i] = Caught(func() error { return read(i) })
			return nil
		})
	}
	_ = group.Wait()
	return errs
}

// Caught runs one reading.
func Caught(read func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	return read()
}
