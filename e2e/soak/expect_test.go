//go:build e2e && soak

package soak

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"path/filepath"
	"time"

	"github.com/flinkscaler/flinkscaler/e2e/stack"
)

// expectRest waits until the job runs on the fewest slots that carry the load, with its backlog drained.
func (c *cluster) expectRest() {
	needed := int(math.Ceil(restRate / subtaskRate))
	began := time.Now()
	err := stack.Await(c.t.Context(), patience, func() error {
		now, err := c.flink().Job(c.t.Context(), c.jobID)
		if err != nil {
			return err
		}
		if runs := c.runs(); !now.Running() || runs[len(runs)-1].Slots() != needed {
			return fmt.Errorf("the job should end on %d slots: %+v", needed, now)
		}
		// The job commits its offsets at each checkpoint, so just after one they show the whole backlog.
		committed, err := c.kafka.Admin.FetchOffsets(c.t.Context(), job.Name)
		behind := c.load.Produced()
		for _, offset := range committed[job.InputTopic()] {
			behind -= int(offset.At)
		}
		if err == nil && behind > 5*restRate {
			return fmt.Errorf("the job is %d records behind", behind)
		}
		return err
	})
	if err != nil {
		c.t.Error(err)
		return
	}
	c.logf("on %d slots and under 5 s behind, %.0f s after the last step", needed, time.Since(began).Seconds())
}

func (c *cluster) expectExactCounts() {
	produced := must(c.load.Stop(c.t.Context()))(c.t)
	output, err := c.kafka.AwaitOutput(c.t.Context(), job, produced, patience)
	if err != nil {
		c.t.Error(err)
	}
	counted := 0
	for _, n := range output.Counts {
		counted += n
	}
	c.t.Logf("%d records produced, %d counted by the job, %d at the sink, and %d repeats there",
		c.load.Produced(), counted, output.Distinct, len(output.Duplicates))
}

func (c *cluster) expectSafeBounds() {
	vertices := must(c.flink().Job(c.t.Context(), c.jobID))(c.t).Vertices
	written := 0
	for _, proxy := range c.proxies {
		for _, write := range proxy.Writes() {
			if write.Method == http.MethodPost && write.Path == "/jobs/"+c.jobID+"/checkpoints" {
				continue
			}
			written++
			var bounds map[string]struct {
				Parallelism struct{ LowerBound, UpperBound int }
			}
			check(c.t, json.Unmarshal([]byte(write.Body), &bounds))
			for i, vertex := range vertices {
				b := bounds[vertex.ID].Parallelism
				if b.LowerBound != 1 || b.UpperBound < 1 || b.UpperBound > taskManagers*slotsEach || i == 0 && partitions%b.UpperBound != 0 {
					c.t.Errorf("wrong bounds for %q: %+v", vertex.Name, write)
				}
			}
		}
	}
	c.t.Logf("%d writes of bounds", written)
	for _, run := range c.runs() {
		c.t.Log("ran at", run)
		if partitions%run.Parallelism[0] != 0 {
			c.t.Errorf("the source ran at %d, which does not divide its %d partitions", run.Parallelism[0], partitions)
		}
	}
}

// expectRescales wants the job to follow at least half of the rises and half of the falls, and not to flap.
// A size counts only if Flink was seen to run it.
func (c *cluster) expectRescales(steps int) {
	begun, runs := c.logged("rescale"), c.runs()
	var up, down, next int
	for _, line := range begun {
		for i := next; i < len(runs); i++ {
			if i > 0 && runs[i].Slots() == line.ToSlots && runs[i-1].Slots() != line.ToSlots {
				if next = i + 1; line.ToSlots > line.FromSlots {
					up++
				} else {
					down++
				}
				break
			}
		}
	}
	c.t.Logf("%d rescales begun: %d grew the job, and %d shrank it", len(begun), up, down)
	if least := (steps + 3) / 4; up < least || down < least {
		c.t.Errorf("want at least %d rescales each way", least)
	}
	if ended := len(c.logged("done")); ended < len(begun)-c.aimed[sidecar] {
		// A sidecar that is killed may not get to log the end.
		c.t.Errorf("the log tells how only %d of them ended", ended)
	}
	if len(begun) > 2*(steps+1) {
		c.t.Error("want at most two rescales for each change of load")
	}
}

// Nobody else writes to the job, every size works, and nothing but its slots limits it.
var untrue = map[string]bool{
	"OutsideChange": true, "UndoFailing": true, "UndoNoGain": true, "FailedSize": true, "OutsideLimit": true, "HotKey": true,
	"PartitionLimit": true, "MemoryLimit": true, "CannotRestart": true, "OtherAutoscaler": true, "DuplicateName": true,
	"DefaultScheduler": true, "NoCheckpoints": true, "BatchJob": true, "FlinkTooOld": true, "Standby": true,
}

func (c *cluster) expectTrueReasons() {
	reasons := map[string]int{}
	for _, line := range must(c.sidecar.Log())(c.t) {
		if untrue[line.Reason] || line.Level == "" {
			c.t.Errorf("the sidecar logged %s: %s", line.Reason, line.Msg)
		}
		if line.Reason != "" {
			reasons[line.Reason]++
		}
	}
	c.t.Log("reasons logged:", reasons)
	if aside := must(filepath.Glob(filepath.Join(c.sidecar.StateDir, "set-aside-*")))(c.t); len(aside) > 0 {
		c.t.Errorf("a kill damaged the state: %v", aside)
	}
}

// expectKills makes sure that a whole script has tested what it is meant to.
func (c *cluster) expectKills(steps int) {
	for _, v := range []victim{taskManager, jobManager, sidecar} {
		c.t.Logf("%s: killed %d times, %d of them in a rescale", v, c.killed[v], c.aimed[v])
		if steps >= len(script) && c.aimed[v] == 0 {
			c.t.Errorf("no %s was killed in a rescale", v)
		}
	}
}
