package main

import (
	"strings"
	"testing"
)

func execute(stdin string, args ...string) (string, error) {
	var out strings.Builder
	root := rootCommand()
	root.SetArgs(args)
	root.SetIn(strings.NewReader(stdin))
	root.SetOut(&out)
	err := root.Execute()
	return out.String(), err
}

func TestCheckGoesThroughEveryFile(t *testing.T) {
	const good = "../../policies/examples/minimal.yaml"
	out, err := execute("apiVersion: flinkscaler/v1\ndefaults: {maxLag: 90}", "check", "absent.yaml", "-", good)
	for _, want := range []string{"open absent.yaml", "-:2:20: maxLag: 90 needs a unit", good + ": valid"} {
		if !strings.Contains(out, want) {
			t.Errorf("no %q in\n%s", want, out)
		}
	}
	if err == nil || err.Error() != "2 of 3 files failed the check" {
		t.Errorf("got %v", err)
	}
}

func TestCheckFailsOnAWarningOnlyWhenStrict(t *testing.T) {
	const doubtful = "apiVersion: flinkscaler/v1\njobs: [{match: orders.*}]"
	if out, err := execute(doubtful, "check", "-"); err != nil || !strings.Contains(out, "-:2:16: warning: ") {
		t.Errorf("got %v and %s", err, out)
	}
	if _, err := execute(doubtful, "check", "--strict", "-"); err == nil {
		t.Error("--strict let a warning pass")
	}
}
