//go:build e2e && soak

// Package soak kills the processes of a real HA cluster, and its sidecar, while the load changes.
// See docs/testing.md.
package soak

import (
	"flag"
	"testing"
	"time"

	"github.com/flinkscaler/flinkscaler/e2e/stack"
)

var (
	duration = flag.Duration("duration", 30*time.Minute, "how long the load changes and processes are killed; rounded up to whole steps")
	first    = flag.Int("first", 0, "the step of the script to begin with, from 0")
)

const (
	partitions = 12
	// subtaskRate is the records a second that one subtask of the source takes.
	subtaskRate         = 62.5
	startRate, restRate = 70, 70
	checkpointEvery     = 15 * time.Second

	stepLasts = 225 * time.Second
	// lateKillAt is the time into a step at which its second kill is due.
	lateKillAt = 150 * time.Second
)

var job = stack.Job{
	Name: "orders", Parallelism: 2, SourceCost: 16 * time.Millisecond, WorkCost: 8 * time.Millisecond,
	CheckpointEvery: checkpointEvery, EagerSink: true,
}

// The waits are shortened so that the job follows a load that changes every few minutes.
const policy = `apiVersion: flinkscaler/v1
defaults:
  rescaleCost: 1m
  scaleDown: {delay: 30s}
`

// step changes the load. Its aimed victim dies a delay after the sidecar's first write for the rescale
// that follows, and its late victim at a fixed time.
type step struct {
	rate  float64
	aimed victim
	delay time.Duration
	late  victim
}

// The sidecar makes its second write about a second after the first, and the restart follows that.
const inFirstWrite, betweenWrites, inRestart = 0, 400 * time.Millisecond, 1300 * time.Millisecond

// Each kind of process is struck while the job grows and while it shrinks.
var script = []step{
	{220, sidecar, betweenWrites, taskManager},
	{70, jobManager, inFirstWrite, sidecar},
	{220, taskManager, inRestart, taskManager},
	{70, sidecar, inRestart, jobManager},
	{220, jobManager, betweenWrites, sidecar},
	{70, taskManager, betweenWrites, sidecar},
	{170, jobManager, inRestart, taskManager},
	{70, sidecar, inFirstWrite, sidecar},
}

func TestSoak(t *testing.T) {
	releases := must(stack.ChosenReleases())(t)
	c := startCluster(t, releases[len(releases)-1])
	steps := int((*duration + stepLasts - 1) / stepLasts)
	for n := range steps {
		c.play(script[(*first+n)%len(script)], c.began.Add(time.Duration(n)*stepLasts))
	}
	c.load.SetRate(restRate)
	c.expectRest()
	c.expectExactCounts()
	c.expectSafeBounds()
	c.expectRescales(steps)
	c.expectTrueReasons()
	c.expectKills(steps)
	check(t, c.sidecar.Stop())
}

func (c *cluster) play(s step, began time.Time) {
	c.logf("load: %.0f records/s", s.rate)
	c.load.SetRate(s.rate)
	if c.awaitWrite(began.Add(lateKillAt)) {
		time.Sleep(s.delay)
		c.aimed[s.aimed]++
		c.kill(s.aimed)
	}
	time.Sleep(time.Until(began.Add(lateKillAt)))
	c.kill(s.late)
	time.Sleep(time.Until(began.Add(stepLasts)))
}

// awaitWrite reports whether the sidecar made another write before the deadline.
func (c *cluster) awaitWrite(deadline time.Time) bool {
	for before := len(c.sidecar.Proxy.Writes()); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if writes := c.sidecar.Proxy.Writes(); len(writes) > before {
			c.logf("the sidecar writes: %s %s", writes[before].Method, writes[before].Path)
			return true
		}
	}
	return false
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// must unwraps a value and an error: must(os.Open(name))(t).
func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		check(t, err)
		return value
	}
}
