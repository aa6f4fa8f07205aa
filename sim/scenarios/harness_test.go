package scenarios

import (
	"strings"
	"testing"
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/policies"
	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/sim"
	"github.com/flinkscaler/flinkscaler/sim/cluster"
	"github.com/flinkscaler/flinkscaler/sim/jobmodel"
	"github.com/flinkscaler/flinkscaler/sim/sidecar"
	"github.com/flinkscaler/flinkscaler/sim/trace"
)

const (
	minute, hour, day = time.Minute, time.Hour, 24 * time.Hour
	// window is the second vertex of login-window, which does most of the work.
	window     = 1
	windowName = "HopWindow -> Sink: login-counts"
)

// scenario is login-window, with rates as the trace gives them, under a budget of 60 TaskManagers.
type scenario struct {
	t *testing.T
	sim.Case
	// edit changes what the core sees, and beforeTick may restart the sidecar.
	edit       func(*metrics.Snapshot)
	beforeTick func(at time.Duration, controller *sidecar.Controller)
}

func newScenario(t *testing.T, load *trace.Trace) *scenario {
	t.Helper()
	t.Parallel()
	s := &scenario{t: t, Case: sim.Case{Trace: load, Seed: 1}}
	return s.job("login-window").policy("")
}

func (s *scenario) job(name string) *scenario {
	s.t.Helper()
	job, err := jobmodel.Load("../bench/jobs/" + name + ".yaml")
	if err != nil {
		s.t.Fatal(err)
	}
	job.PeakRate, s.Job = 0, job
	return s
}

func (s *scenario) policy(text string) *scenario {
	s.t.Helper()
	if !strings.Contains(text, "taskManagers") {
		text = "taskManagers: {max: 60}\n" + text
	}
	policy, err := policies.Parse("policy.yaml", []byte("apiVersion: flinkscaler/v1\n"+text))
	if err != nil {
		s.t.Fatal(err)
	}
	s.Policy = policy
	return s
}

func (s *scenario) at(when time.Duration, do func(*cluster.Cluster)) *scenario {
	s.Events = append(s.Events, sim.Event{At: when, Do: do})
	return s
}

type hooked struct {
	*sidecar.Controller
	before func(time.Duration, *sidecar.Controller)
}

func (h hooked) Tick(flink cluster.Controls) time.Duration {
	if h.before != nil {
		h.before(flink.Elapsed(), h.Controller)
	}
	return h.Controller.Tick(flink)
}

func (s *scenario) run() *outcome {
	s.t.Helper()
	o := &outcome{t: s.t, start: s.Trace.Start}
	controller := sidecar.New(s.Policy)
	controller.Edit = s.edit
	controller.Observe = func(_ *metrics.Snapshot, tick decision.Outcome) {
		o.actions += len(tick.Actions)
		latest := tick.Decisions[0]
		if last := len(o.decisions) - 1; last < 0 || o.decisions[last].Kind != latest.Kind || o.decisions[last].Reason != latest.Reason {
			o.decisions = append(o.decisions, latest)
		}
	}
	o.Result = s.under(hooked{controller, s.beforeTick})
	s.t.Cleanup(func() {
		if s.t.Failed() {
			s.t.Log(o.story())
		}
	})
	return o
}

func (s *scenario) under(controller sim.Controller) sim.Result {
	s.t.Helper()
	result, err := sim.Run(s.t.Context(), &s.Case, controller, nil)
	if err != nil {
		s.t.Fatal(err)
	}
	return result
}

// levels is a load that jumps to each rate at its time. The last point only ends the trace.
func levels(points ...trace.Point) *trace.Trace {
	var corners []trace.Point
	for i, point := range points[:len(points)-1] {
		corners = append(corners, point, trace.Point{At: points[i+1].At, Rate: point.Rate})
	}
	return trace.FromPoints(trace.DefaultStart, corners...)
}

func from(at time.Duration, rate float64) trace.Point { return trace.Point{At: at, Rate: rate} }

func until(end time.Duration) trace.Point { return trace.Point{At: end} }
