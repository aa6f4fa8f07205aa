//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/flinkscaler/flinkscaler/e2e/e2etest"
	"github.com/flinkscaler/flinkscaler/e2e/stack"
)

func testNoCheckpoints(t *testing.T, c *cluster) {
	spec := overloaded("no-checkpoints")
	spec.NoCheckpoints = true
	job := c.launch(t, spec, overloadRate)
	sidecar := c.sidecar(t, stack.SidecarOptions{Name: "no-checkpoints", Policy: policyFor("no-checkpoints")})
	advice := expectAdviceOnly(t, sidecar, job, "NoCheckpoints", 30*time.Second)
	if !strings.Contains(advice.Msg, "execution.checkpointing.interval") {
		t.Errorf("the advice does not name the setting that cures it: %s", advice.Msg)
	}
}

func testNoPolicyAndDryRun(t *testing.T, c *cluster) {
	job := c.launch(t, overloaded("watched"), overloadRate)
	noPolicy := c.sidecar(t, stack.SidecarOptions{Name: "no-policy"})
	dryRun := c.sidecar(t, stack.SidecarOptions{Name: "dry-run", Policy: policyFor("watched"), Args: []string{"--dry-run"}})
	expectAdviceOnly(t, noPolicy, job, "NoPolicy", 30*time.Second)
	expectAdviceOnly(t, dryRun, job, "DryRun", 30*time.Second)
}

// expectAdviceOnly waits until the sidecar wants an overloaded job to grow, since writing nothing
// proves little before that. It then gives the sidecar time to write, which it must not.
func expectAdviceOnly(t *testing.T, sidecar *stack.Sidecar, job *fedJob, reason string, grace time.Duration) (advice stack.LogLine) {
	t.Helper()
	await(t, func() error {
		for _, advice = range e2etest.Must(sidecar.Log())(t) {
			if advice.Job == job.Name && advice.Reason == reason && advice.ToSlots > advice.FromSlots {
				return nil
			}
		}
		return fmt.Errorf("%s has not advised growth for %s with the reason %s", sidecar.LogPath, job.Name, reason)
	})
	time.Sleep(grace)
	if writes := sidecar.Proxy.Writes(); len(writes) > 0 {
		t.Errorf("%s wrote %v", sidecar.Name, writes)
	}
	if runs := job.Runs(); len(runs) > 1 {
		t.Errorf("%s was restarted: %v", job.Name, runs)
	}
	return advice
}
