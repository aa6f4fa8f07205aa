// Package sidecar runs the product's core as a controller of the simulator. The core gets only what real Flink would tell it.
package sidecar

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/policies"
	"github.com/flinkscaler/flinkscaler/scaler/core"
	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/sim/cluster"
)

// Name is the controller's name in results.
const Name = "flinkscaler"

const (
	interval        = 10 * time.Second
	hurriedInterval = time.Second
	// Like the live collector, it makes Flink fetch the metrics, and reads them after this pause.
	settle = 500 * time.Millisecond
)

// Controller is the sidecar in virtual time.
type Controller struct {
	// Policy and Restraint may be changed between ticks.
	Policy    *policies.Policy
	Restraint core.Restraint
	// Edit, if set, may change each snapshot before the core sees it. Fields that never vary are filled only once.
	Edit func(*metrics.Snapshot)
	// Observe, if set, sees each outcome before its actions are carried out.
	Observe func(*metrics.Snapshot, decision.Outcome)

	core      *core.Core
	collector *collector
	err       error
}

// New returns a sidecar with no history.
func New(policy *policies.Policy) *Controller {
	return &Controller{Policy: policy, core: core.New(core.Memory{})}
}

// Name is "flinkscaler".
func (c *Controller) Name() string { return Name }

// Core is the core now in use.
func (c *Controller) Core() *core.Core { return c.core }

// Err is the first action that the cluster refused, or the first restart that failed.
func (c *Controller) Err() error { return c.err }

// Restart replaces the core by one built from its memory as JSON, as if the sidecar had been stopped and started.
func (c *Controller) Restart() {
	var memory core.Memory
	stored, err := json.Marshal(c.core.Memory())
	if err == nil {
		err = json.Unmarshal(stored, &memory)
	}
	if err != nil {
		c.fail(fmt.Errorf("storing the core's memory: %w", err))
		return
	}
	c.core = core.New(memory)
}

func (c *Controller) fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

// Tick either starts a fetch of the metrics, or observes, decides and acts.
func (c *Controller) Tick(flink cluster.Controls) time.Duration {
	if c.collector == nil {
		c.collector = newCollector(flink.Graph())
	}
	view, intoTick := flink.Poll(), flink.Elapsed()%interval
	if intoTick < settle {
		return settle - intoTick
	}
	snapshot := c.collector.collect(view)
	if c.Edit != nil {
		c.Edit(snapshot)
	}
	outcome := c.core.Tick(c.Policy, snapshot, c.Restraint)
	if c.Observe != nil {
		c.Observe(snapshot, outcome)
	}
	for i := range outcome.Decisions {
		if d := &outcome.Decisions[i]; d.Kind == decision.Rescale {
			flink.Explain(string(d.Reason), d.Message)
		}
	}
	for i := range outcome.Actions {
		if err := act(flink, &outcome.Actions[i]); err != nil {
			c.fail(fmt.Errorf("at %s the cluster refused flinkscaler's %s: %w", snapshot.At.Format(time.RFC3339), outcome.Actions[i].Kind, err))
		}
	}
	if outcome.Hurry {
		return min(hurriedInterval, interval-intoTick)
	}
	return interval - intoTick
}

func act(flink cluster.Controls, action *decision.Action) error {
	switch action.Kind {
	case decision.TriggerCheckpoint:
		flink.TriggerCheckpoint()
		return nil
	case decision.SetReplicas:
		return flink.SetReplicas(action.Replicas, action.Remove)
	case decision.SetBounds:
		vertices := flink.Graph().Vertices
		upper := make([]int, len(vertices))
		for _, bound := range action.Bounds {
			i := slices.IndexFunc(vertices, func(v cluster.Vertex) bool { return v.ID == bound.ID })
			if i < 0 {
				return fmt.Errorf("the job has no vertex %s", bound.ID)
			}
			upper[i] = bound.Parallelism
		}
		return flink.SetBounds(upper)
	}
	return fmt.Errorf("unknown action %q", action.Kind)
}
