//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/flinkscaler/flinkscaler/e2e/e2etest"
	"github.com/flinkscaler/flinkscaler/e2e/stack"
)

const (
	partitions = 12
	// patience limits a wait that the product makes no promise about. Such waits take up to half of it.
	patience = 4 * time.Minute
)

type cluster struct {
	stack *stack.Stack
	kafka *stack.Kafka
	flink *stack.Flink
}

// openCluster starts Kafka, and prepares a Flink cluster without starting it.
func openCluster(t *testing.T, release stack.Release) *cluster {
	s := e2etest.Must(stack.Open(t.Context(), release.Name))(t)
	t.Cleanup(s.Close)
	t.Log("logs are in", s.Dir)
	kafka := e2etest.Must(s.StartKafka(t.Context(), stack.KafkaOptions{}))(t)
	flink := e2etest.Must(s.NewFlink(t.Context(), stack.FlinkOptions{Release: release, Kafka: kafka, Slots: 32}))(t)
	return &cluster{s, kafka, flink}
}

func (c *cluster) start(t *testing.T, scheduler stack.Scheduler, taskManagers int) []*stack.Process {
	c.flink.Options.Scheduler = scheduler
	e2etest.Check(t, c.flink.Configure())
	return e2etest.Must(c.flink.StartAll(t.Context(), taskManagers))(t)
}

// sidecar starts one that must run to the end of the test, and then exit cleanly on SIGTERM.
func (c *cluster) sidecar(t *testing.T, opts stack.SidecarOptions) *stack.Sidecar {
	opts.FlinkURL = c.flink.URL
	sidecar := e2etest.Must(c.stack.StartSidecar(t.Context(), opts))(t)
	t.Cleanup(func() {
		select {
		case <-sidecar.Done():
			t.Errorf("%s exited by itself", sidecar.Name)
		default:
		}
		if err := sidecar.Stop(); err != nil {
			t.Errorf("no clean exit on SIGTERM: %v", err)
		}
		if t.Failed() {
			t.Logf("log of %s:\n%s", sidecar.Name, ownLog(t, sidecar))
		}
	})
	return sidecar
}

// ownLog is a sidecar's log without the lines about the other scenarios' jobs.
func ownLog(t *testing.T, sidecar *stack.Sidecar) string {
	var own strings.Builder
	for line := range strings.Lines(string(e2etest.Must(os.ReadFile(sidecar.LogPath))(t))) {
		if !strings.Contains(line, `"ModeOff"`) {
			own.WriteString(line)
		}
	}
	return own.String()
}

// policyFor lets a sidecar scale the matching jobs and leave the other scenarios' jobs alone.
func policyFor(pattern string) string {
	return fmt.Sprintf(`apiVersion: flinkscaler/v1
defaults:
  mode: off
jobs:
  - match: %q
    mode: active
    scaleDown: {delay: 30s}
`, pattern)
}

// awaitRetries waits until a sidecar has twice failed to reach the JobManager, which it must survive in good health.
func awaitRetries(t *testing.T, sidecar *stack.Sidecar) {
	t.Helper()
	before := sidecar.Proxy.Reads()
	await(t, func() error {
		if tries := sidecar.Proxy.Reads() - before; tries < 2 {
			return fmt.Errorf("the sidecar has tried the JobManager %d times since it went down", tries)
		}
		return nil
	})
	e2etest.Check(t, sidecar.Healthy(t.Context()))
}

func await(t *testing.T, condition func() error) {
	t.Helper()
	e2etest.Check(t, stack.Await(t.Context(), patience, condition))
}
