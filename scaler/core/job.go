package core

import (
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/policies"
	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/scaler/forecast"
	"github.com/flinkscaler/flinkscaler/scaler/ladder"
	"github.com/flinkscaler/flinkscaler/scaler/measure"
	"github.com/flinkscaler/flinkscaler/scaler/model"
	"github.com/flinkscaler/flinkscaler/scaler/plan"
	"github.com/flinkscaler/flinkscaler/scaler/rescale"
)

// job is a running job. All but its memory is rebuilt within a minute of a restart of the process.
type job struct {
	name, id string
	// twin is set when another running job has the same name.
	twin   bool
	memory *JobMemory
	// live is this tick's snapshot of the job.
	live *metrics.Job
	// The job has been read from watchedSince until readAt, with no long pause and no jump of the clock.
	watchedSince, readAt time.Time
	// startingAt is when some task was last seen not to be running yet.
	startingAt time.Time

	rules rules
	// nodes and inputs describe the graph that the job last ran with.
	nodes  []model.Node
	inputs [][]string
	load

	forecaster *forecast.Forecaster
	outlook

	// advice is why the job gets advice only, if it does.
	advice   rescale.Obstacle
	proposal proposal
	// interrupted is a rescale of the deployment before, until the job is seen to run again.
	interrupted *rescale.Rescale
	// ending is set in the tick in which something else ends the rescale under way.
	ending rescale.Step
	// granted is the slots that the job may have. room, slotsPresent and fallback are as in rescale.View.
	granted                      int
	room, slotsPresent, fallback bool
	latest                       decision.Decision
}

// load is what the last measurements say.
type load struct {
	meter measure.Job
	// mix is each vertex's input for one record of the job, and curves its capacity in the job's records.
	mix    []float64
	curves []model.Curve
	// capacity is the job's at its present size, which the vertex numbered bottleneck sets. It is +Inf if unknown.
	capacity   float64
	bottleneck int
	measuredAt time.Time
	// peak is the highest rate within scaleDown.delay, heapRoom the most free heap within ten minutes,
	// and cpuRoom the most free CPU of the last minute, once the JVMs have warmed up.
	peak, heapRoom, cpuRoom measure.Peak
	// flatOutShare is the most of its predicted capacity that the job has read of late, for as long as it runs flat out.
	flatOutShare measure.Peak
	// hotSince is when the job began to run too hot to be left so, and risingSince when its rate last began to leap.
	hotSince, risingSince time.Time
	// calmAt is when the job last had time to spare for a whole minute, and strainedAt when it last had none or a backlog.
	calmAt, strainedAt time.Time
	// stepLag is the highest lag since the last point of past.
	stepLag metrics.Maybe[float64]
	past    []decision.PastPoint
}

// outlook is the last plan, and what it was made from.
type outlook struct {
	ladder   ladder.Ladder
	vertices []ladder.Vertex
	forecast forecast.Forecast
	sizes    []plan.Size
	plan     []plan.Stretch
	// verdict is what the plan said to do now.
	verdict   proposal
	planDue   bool
	plannedAt time.Time
	// plannedUrge is why the plan had to leave the present size, if it had to.
	plannedUrge decision.Reason
	// plannedFloor is the rate below which the plan was not allowed to shrink the job.
	plannedFloor float64
}

// rules is the policy as it stands for the job now.
type rules struct {
	*policies.Job
	policy   *policies.Policy
	vertices []policies.VertexSettings
	freeze   policies.Freeze
	// The above hold from since until until, which is zero if they never change.
	since, until time.Time
}

// proposal is what a job asks for. Without a size it is a hold.
type proposal struct {
	reason  decision.Reason
	message string
	to      decision.Size
	haste   rescale.Haste
	trail   []decision.Step
	// emergency is set when lag is passing maxLag.
	emergency bool
	// holdsUpTo is the rate past which a hold no longer describes the job; 0 if it does at any.
	holdsUpTo float64
}

func hold(reason decision.Reason, message string) proposal {
	return proposal{reason: reason, message: message}
}

func (p *proposal) moves() bool { return p.to.Vertices != nil }

func (j *job) reading() *measure.Reading { return &j.meter.Reading }

func (j *job) reactive() bool { return j.live.Setup.Scheduler == metrics.SchedulerReactive }

func (j *job) isLiveSource(i int) bool {
	return j.nodes[i].Source && j.live.Vertices[i].State != metrics.VertexFinished
}

// upFor is how long all tasks have run. To Flink a job is running while it restores, which can take minutes.
func (j *job) upFor(t *tick) time.Duration {
	return min(j.live.Now.Sub(j.live.RunningSince), t.now.Sub(j.startingAt).Abs())
}

// managed reports whether the core acts on the job.
func (j *job) managed() bool { return !j.advice.Stands() && j.rules.Mode != policies.ModeOff }

// held is the slots that the job has now.
func (j *job) held() int {
	if j.memory.Size.Slots > 0 {
		return j.memory.Size.Slots
	}
	return j.live.SlotsHeld
}

// lastReason is that of the job's last rescale.
func (j *job) lastReason() decision.Reason {
	if records := j.memory.Records; len(records) > 0 {
		return records[len(records)-1].Decision.Reason
	}
	return ""
}
