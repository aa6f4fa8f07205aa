//go:build e2e

// Package e2e tests the built binary against real Flink and Kafka. See docs/testing.md.
package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/flinkscaler/flinkscaler/e2e/e2etest"
	"github.com/flinkscaler/flinkscaler/e2e/stack"
)

func TestFlink(t *testing.T) {
	for _, release := range e2etest.Must(stack.ChosenReleases())(t) {
		t.Run(release.Name, func(t *testing.T) { testRelease(t, release) })
	}
}

// testRelease makes one pass over a release. The scenarios spend their time waiting on Flink's own
// timers, so they run side by side on one session cluster, each with its own job and sidecar.
func testRelease(t *testing.T, release stack.Release) {
	c := openCluster(t, release)

	// One sidecar lives through the whole pass. It starts before any JobManager does.
	veteran := c.feed(t, overloaded("veteran"), overloadRate)
	sidecar := c.sidecar(t, stack.SidecarOptions{Name: "veteran", Policy: policyFor("veteran")})
	awaitRetries(t, sidecar)

	processes := c.start(t, stack.DefaultScheduler, 1)
	veteran.submit(t)
	t.Run("default scheduler gets advice only", func(t *testing.T) {
		advice := expectAdviceOnly(t, sidecar, veteran, "DefaultScheduler", 10*time.Second)
		if !strings.Contains(advice.Msg, "jobmanager.scheduler") {
			t.Errorf("the advice does not name the setting that cures it: %s", advice.Msg)
		}
	})

	// The JobManager dies, and comes back with the setting that was advised.
	for _, p := range processes {
		p.Kill()
	}
	awaitRetries(t, sidecar)
	c.start(t, stack.Adaptive, 2)

	scenario := func(name string, run func(*testing.T, *cluster)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run(t, c)
		})
	}
	scenario("step up and down", testStep)
	scenario("steady load", testSteady)
	scenario("lag hidden by the Kafka client", testHiddenLag)
	scenario("no checkpoints", testNoCheckpoints)
	scenario("no policy and dry run", testNoPolicyAndDryRun)
	scenario("after a JobManager restart", func(t *testing.T, _ *cluster) { testRedeploys(t, veteran) })
	// These cost the most CPU, so a pass has one kind or the other.
	if release.Major() == "1" {
		scenario("SQL", testSQL)
	} else {
		scenario("crash loop is undone", testCrashLoop)
	}
}
