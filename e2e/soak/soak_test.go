//go:build e2e && soak

// Package soak kills the processes of a real HA cluster, and its sidecar, while the load changes.
// See docs/testing.md.
package soak

import (
	"flag"
	"testing"
	"time"

	"github.com/flinkscaler/flinkscaler/e2e/e2etest"
	"github.com/flinkscaler/flinkscaler/e2e/stack"
)

var (
	duration = flag.Duration("duration", 30*time.Minute, "how long the load changes and processes are killed; the last step is finished")
	first    = flag.Int("first", 0, "the step of the script to begin with, from 0")
)

const (
	partitions = 12
	// subtaskRate is the records a second that one subtask of the source takes.
	subtaskRate       = 62.5
	lowRate, highRate = 70, 220
	checkpointEvery   = 15 * time.Second
	// calm is how long the job is left alone before and after a kill outside a rescale.
	calm = 15 * time.Second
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
// that follows, and its late victims once the job has a size that suits the load.
type step struct {
	rate  float64
	aimed victim
	delay time.Duration
	late  []victim
}

// The sidecar makes its second write about a second after the first, and the restart follows that.
const inFirstWrite, betweenWrites, inRestart = 0, 400 * time.Millisecond, 1300 * time.Millisecond

// Each kind of process is struck while the job grows and while it shrinks.
var script = []step{
	{highRate, sidecar, betweenWrites, []victim{taskManager}},
	{lowRate, jobManager, inFirstWrite, []victim{sidecar}},
	{highRate, taskManager, inRestart, []victim{sidecar, taskManager}},
	{lowRate, sidecar, inRestart, []victim{jobManager}},
	{highRate, jobManager, betweenWrites, []victim{sidecar}},
	{lowRate, taskManager, betweenWrites, []victim{jobManager}},
	{highRate, jobManager, inRestart, []victim{taskManager}},
	{lowRate, sidecar, inFirstWrite, []victim{taskManager}},
}

func TestSoak(t *testing.T) {
	releases := e2etest.Must(stack.ChosenReleases())(t)
	c := startCluster(t, releases[len(releases)-1])
	steps := 0
	for began := time.Now(); time.Since(began) < *duration; steps++ {
		c.play(script[(*first+steps)%len(script)])
	}
	c.expectRest()
	c.expectExactCounts()
	c.expectSafeBounds()
	c.expectRescales(steps)
	c.expectTrueReasons()
	for _, v := range []victim{taskManager, jobManager, sidecar} {
		t.Logf("%s: killed %d times, %d of them in a rescale", v, c.killed[v], c.aimed[v])
	}
	e2etest.Check(t, c.sidecar.Stop())
}

func (c *cluster) play(s step) {
	c.logf("load: %.0f records/s", s.rate)
	c.load.SetRate(s.rate)
	if c.awaitWrite() {
		time.Sleep(s.delay)
		c.aimed[s.aimed]++
		c.kill(s.aimed)
	}
	c.expectSizeFor(s.rate)
	for _, v := range s.late {
		time.Sleep(calm)
		c.kill(v)
	}
	time.Sleep(calm)
}

// awaitWrite reports whether the sidecar has made another write.
func (c *cluster) awaitWrite() bool {
	before := len(c.sidecar.Proxy.Writes())
	for began := time.Now(); time.Since(began) < patience; time.Sleep(10 * time.Millisecond) {
		if writes := c.sidecar.Proxy.Writes(); len(writes) > before {
			c.logf("the sidecar writes: %s %s", writes[before].Method, writes[before].Path)
			return true
		}
	}
	c.t.Errorf("the sidecar has written nothing for %s after the load changed", patience)
	return false
}
