//go:build e2e && soak

package soak

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"path/filepath"

	"github.com/flinkscaler/flinkscaler/e2e/e2etest"
	"github.com/flinkscaler/flinkscaler/e2e/stack"
)

// expectSizeFor waits until the job has enough slots for the high load, or the fewest that carry the low one.
func (c *cluster) expectSizeFor(rate float64) {
	needed := int(math.Ceil(rate / subtaskRate))
	c.expect(fmt.Sprintf("sized for %.0f records/s", rate), func() error {
		now, err := c.flink().Job(c.t.Context(), c.jobID)
		if err != nil {
			return err
		}
		runs := c.runs()
		if last := runs[len(runs)-1]; !now.Running() || last.Parallelism[0] < needed || rate == lowRate && last.Slots() > needed {
			return fmt.Errorf("the job needs %d slots: %+v", needed, now)
		}
		return nil
	})
}

// expectRest ends on the low load, and waits until the job has its size and has drained its backlog.
func (c *cluster) expectRest() {
	c.load.SetRate(lowRate)
	c.expectSizeFor(lowRate)
	c.expect("under 5 s behind", func() error {
		// The job commits its offsets at each checkpoint, so just after one they show the whole backlog.
		committed, err := c.kafka.Admin.FetchOffsets(c.t.Context(), job.Name)
		behind := c.load.Produced()
		for _, offset := range committed[job.InputTopic()] {
			behind -= int(offset.At)
		}
		if err == nil && behind > 5*lowRate {
			return fmt.Errorf("the job is %d records behind", behind)
		}
		return err
	})
}

// expect lets the run go on after a failure, so that the counts are still compared.
func (c *cluster) expect(what string, condition func() error) {
	c.t.Helper()
	if err := stack.Await(c.t.Context(), patience, condition); err != nil {
		c.t.Errorf("not %s: %v", what, err)
		return
	}
	c.logf("%s", what)
}

func (c *cluster) expectExactCounts() {
	produced := e2etest.Must(c.load.Stop(c.t.Context()))(c.t)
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
	vertices := e2etest.Must(c.flink().Job(c.t.Context(), c.jobID))(c.t).Vertices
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
			e2etest.Check(c.t, json.Unmarshal([]byte(write.Body), &bounds))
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

// expectRescales wants each rescale accounted for, and no flapping.
func (c *cluster) expectRescales(steps int) {
	begun, up := c.logged("rescale"), 0
	for _, line := range begun {
		if line.ToSlots > line.FromSlots {
			up++
		}
	}
	c.t.Logf("%d changes of load; %d rescales begun, %d of them up", steps, len(begun), up)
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
	for _, line := range e2etest.Must(c.sidecar.Log())(c.t) {
		if untrue[line.Reason] || line.Level == "" {
			c.t.Errorf("the sidecar logged %s: %s", line.Reason, line.Msg)
		}
		if line.Reason != "" {
			reasons[line.Reason]++
		}
	}
	c.t.Log("reasons logged:", reasons)
	if aside := e2etest.Must(filepath.Glob(filepath.Join(c.sidecar.StateDir, "set-aside-*")))(c.t); len(aside) > 0 {
		c.t.Errorf("a kill damaged the state: %v", aside)
	}
}
