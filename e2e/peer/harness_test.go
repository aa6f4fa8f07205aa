//go:build e2e && peer

package peer

import (
	"bufio"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/flinkscaler/flinkscaler/sim"
	"github.com/flinkscaler/flinkscaler/sim/apache"
	"github.com/flinkscaler/flinkscaler/sim/cluster"
	"github.com/flinkscaler/flinkscaler/sim/jobmanager"
)

func options(s apache.Settings) []string {
	duration := func(key string, d time.Duration) string { return fmt.Sprintf("%s=%d ms", key, d.Milliseconds()) }
	return []string{
		"enabled=true",
		duration("metrics.window", s.Window),
		duration("stabilization.interval", s.Stabilization),
		duration("scale-down.interval", s.ScaleDownInterval),
		duration("catch-up.duration", s.CatchUp),
		duration("restart.time", s.RestartTime),
		fmt.Sprint("target.utilization=", s.TargetUtilization),
		fmt.Sprintf("target.utilization.boundary=%.2f", s.TargetUtilization-s.MinUtilization),
		fmt.Sprint("restart.time-tracking.enabled=", s.TrackRestartTime),
		fmt.Sprint("observed-true-processing-rate.min-observations=", s.MinObservations),
	}
}

// runReal lets the real autoscaler scale a case over HTTP.
func runReal(t *testing.T, classPath string, c *sim.Case, settings apache.Settings) sim.Result {
	session, err := sim.NewSession(c, cluster.Start{})
	if err != nil {
		t.Fatal(err)
	}
	jobManager := jobmanager.New(session)
	server := httptest.NewServer(jobManager)
	defer server.Close()

	java := exec.CommandContext(t.Context(), "java", append([]string{
		"-Xmx256m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Duser.timezone=UTC", "-Dorg.slf4j.simpleLogger.defaultLogLevel=off",
		"-cp", classPath, "org.apache.flink.autoscaler.Harness", server.URL,
	}, options(settings)...)...)
	java.Stderr = os.Stderr
	ticks, err := java.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	output, err := java.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := java.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() {
		ticks.Close()
		if err := java.Wait(); err != nil {
			t.Errorf("the harness: %v", err)
		}
	}()

	outcomes := bufio.NewScanner(output)
	for running := true; running; running = jobManager.Sleep(t.Context(), settings.Interval) == nil {
		fmt.Fprintln(ticks, jobManager.Now().UnixMilli())
		if !outcomes.Scan() || outcomes.Text() != "ok" {
			t.Fatalf("at %v the real autoscaler failed: %s", jobManager.Now(), outcomes.Text())
		}
	}
	if !session.Done() {
		t.Fatalf("the run ended early, at %v", jobManager.Now())
	}
	return session.Result("real")
}
