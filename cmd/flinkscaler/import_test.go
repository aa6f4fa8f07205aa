package main

import (
	"strings"
	"testing"
)

func TestImportPrintsAPolicyThatPassesTheCheck(t *testing.T) {
	policy, err := execute("job.autoscaler.catch-up.duration: 5 min", "import", "-")
	if err != nil || !strings.Contains(policy, "catchUp: 5m") {
		t.Fatalf("got %v and %s", err, policy)
	}
	if out, err := execute(policy, "check", "--strict", "-"); err != nil {
		t.Error(out)
	}
	if out, err := execute("job.autoscaler.enabled: perhaps", "import", "-"); err == nil || out != "" {
		t.Errorf("a bad setting gave %v and %q", err, out)
	}
}
