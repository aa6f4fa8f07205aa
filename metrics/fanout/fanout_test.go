package fanout

import (
	"fmt"
	"io"
	"testing"
)

func TestAPanicIsTheErrorOfItsOwnReading(t *testing.T) {
	errs := Each(3, 2, func(i int) error {
		if i == 1 {
			panic("a bug")
		}
		return []error{io.EOF, nil, nil}[i]
	})
	if got, want := fmt.Sprint(errs), "[EOF internal error: a bug <nil>]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
