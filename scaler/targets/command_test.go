//go:build unix

package targets

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
)

// script writes a program whose $0.out can be read with output.
func script(t *testing.T, name, body string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte("#!/bin/sh\n"+body+"\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	return path
}

func output(program string) string {
	text, _ := os.ReadFile(program + ".out") // absent when nothing was written
	return string(text)
}

func start(t *testing.T, body string, limit time.Duration, count int, remove ...string) *Command {
	c, err := NewCommand(script(t, "scale it", body), limit)
	if err == nil {
		err = c.Scale(t.Context(), count, remove)
	}
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// observeAfterRun waits for the program to end, on a cluster of two TaskManagers.
func observeAfterRun(t *testing.T, c *Command) (replicas int, err error) {
	for running := true; running; time.Sleep(5 * time.Millisecond) {
		c.mu.Lock()
		running = c.running
		c.mu.Unlock()
	}
	cluster := metrics.Cluster{TaskManagers: make([]metrics.TaskManager, 2)}
	err = c.Observe(t.Context(), &cluster)
	return cluster.Target.Replicas.Value, err
}

func TestCommandGetsPlainArgumentsAndNoSecret(t *testing.T) {
	t.Setenv("FLINKSCALER_FLINK_PASSWORD", "secret")
	c := start(t, `printf '%s|' "$@" "$FLINKSCALER_FLINK_PASSWORD" > "$0.out"`, time.Minute, 1, "a b", "$HOME;x")
	if replicas, err := observeAfterRun(t, c); replicas != 1 || err != nil || output(c.program) != "1|a b|$HOME;x||" {
		t.Errorf("%d replicas, %v, arguments %q", replicas, err, output(c.program))
	}
	c.now = func() time.Time { return time.Now().Add(believeFor) }
	if replicas, _ := observeAfterRun(t, c); replicas != 2 {
		t.Errorf("a count that never came about is still taken for %d", replicas)
	}
}

func TestCommandRunsInTheBackgroundOneAtATime(t *testing.T) {
	c := start(t, `echo "$1" >> "$0.out"; until [ -f "$0.go" ]; do sleep 0.02; done`, time.Minute, 4)
	if same, other := c.Scale(t.Context(), 4, nil), c.Scale(t.Context(), 5, nil); same != nil || other == nil {
		t.Errorf("while it ran, the same count gave %v and another %v", same, other)
	}
	if err := os.WriteFile(c.program+".go", nil, 0o644); err != nil {
		t.Fatal(err)
	}
	if replicas, err := observeAfterRun(t, c); replicas != 4 || err != nil || output(c.program) != "4\n" {
		t.Errorf("%d replicas, %v, runs %q", replicas, err, output(c.program))
	}
}

func TestCommandFailureIsReportedOnce(t *testing.T) {
	for want, c := range map[string]*Command{
		"no quota":      start(t, `seq 5000; echo no quota >&2; exit 3`, time.Minute, 4),
		"stopped after": start(t, `exec sleep 600`, 300*time.Millisecond, 4),
	} {
		if _, err := observeAfterRun(t, c); !strings.Contains(fmt.Sprint(err), want) || len(err.Error()) > 2000 {
			t.Errorf("got %v, want %q", err, want)
		}
		if replicas, err := observeAfterRun(t, c); replicas != 2 || err != nil {
			t.Errorf("then %d replicas, %v", replicas, err)
		}
	}
}

func TestCommandDoesNotPrintIntoAPipeThatEndsWithTheSidecar(t *testing.T) {
	if _, err := observeAfterRun(t, start(t, `[ ! -p /dev/stdout ] && [ ! -p /dev/stderr ]`, time.Minute, 4)); err != nil {
		t.Error(err)
	}
}

func TestCommandRunsWithoutATemporaryFolder(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	c := start(t, `echo hello; echo ran > "$0.out"; exit 3`, time.Minute, 4)
	if _, err := observeAfterRun(t, c); !strings.Contains(fmt.Sprint(err), "status 3; its output was not kept") || output(c.program) != "ran\n" {
		t.Error(err)
	}
}

func TestCommandWithArgumentsIsRefused(t *testing.T) {
	if _, err := NewCommand("sh scale.sh", time.Minute); !strings.Contains(fmt.Sprint(err), "without a shell") {
		t.Error(err)
	}
}

func TestAWSExampleNeverLetsTheGroupChoose(t *testing.T) {
	for _, test := range []struct {
		args, want, desired string
		ok                  bool
	}{
		{"4", "set-desired-capacity --auto-scaling-group-name g --desired-capacity 4", "2", true},
		{"1 i-2", "terminate-instance-in-auto-scaling-group --instance-id i-2 --should-decrement-desired-capacity", "1", true},
		{"1", "", "2", false},
		{"4", "", "None", false},
		{"1 i-elsewhere", "", "2", false},
	} {
		aws := script(t, "aws", fmt.Sprintf(`shift; case "$*" in
			*.DesiredCapacity*) echo %s;; describe*) printf 'i-1\ti-2\n';; *) printf %%s "$*" >> "$0.out";; esac`, test.desired))
		cmd := exec.Command("../../deploy/scale-commands/aws-autoscaling-group.sh", strings.Fields(test.args)...)
		cmd.Env = []string{"TASKMANAGER_GROUP=g", "PATH=" + filepath.Dir(aws) + ":" + os.Getenv("PATH")}
		if said, err := cmd.CombinedOutput(); (err == nil) != test.ok || output(aws) != test.want {
			t.Errorf("%s: called %q, said %q, %v", test.args, output(aws), said, err)
		}
	}
}
