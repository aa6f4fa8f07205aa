package main

import (
	"strings"
	"testing"
)

func TestAStrayAddressIsNotQuoted(t *testing.T) {
	for _, command := range []string{"run", "doctor", "capture", "simulate", "tune"} {
		out, err := execute("", command, "http://sre:s3cret@jobmanager.invalid")
		if err == nil || !strings.Contains(err.Error(), "takes only flags") || strings.Contains(out+err.Error(), "s3cret") {
			t.Errorf("%s: got %v and %q", command, err, out)
		}
	}
}
