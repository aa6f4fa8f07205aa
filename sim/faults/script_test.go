package faults

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/policies"
	"github.com/flinkscaler/flinkscaler/scaler"
	"github.com/flinkscaler/flinkscaler/sim/cluster"
	"github.com/flinkscaler/flinkscaler/sim/jobmodel"
	"github.com/flinkscaler/flinkscaler/sim/simtest"
	"github.com/flinkscaler/flinkscaler/sim/trace"
)

const (
	// Faults and changes of load come until faultsEnd. The job then has recoveryTakes to be at the right size.
	faultsEnd     = 35 * time.Minute
	lastFault     = faultsEnd - 2*time.Minute
	recoveryTakes = 4 * time.Hour
	// witnessLoad is how busy the last load keeps the witness.
	witnessLoad = 0.6
)

type kind string

// These last for a while.
const (
	slowReplies     kind = "slow replies"
	cutReplies      kind = "cut replies"
	staleReplies    kind = "stale replies"
	garbledReplies  kind = "garbled replies"
	missingMetrics  kind = "missing metrics"
	serverErrors    kind = "server errors"
	failingWrites   kind = "failing writes"
	failover        kind = "JobManager failover"
	badCheckpoints  kind = "failing checkpoints"
	crashLoop       kind = "a size that crashes"
	fullDisk        kind = "a full disk"
	unreadableState kind = "an unreadable store"
	refusingTarget  kind = "a target that refuses"
	kills           kind = "kills"
)

// These happen at one moment.
const (
	lostTaskManager kind = "a lost TaskManager"
	clockJump       kind = "a jump of the clock"
	damagedState    kind = "damaged state"
	olderState      kind = "older state"
	nonsenseState   kind = "well-formed state with wrong numbers"
	redeploy        kind = "a redeploy with another graph"
	policyEdit      kind = "an edit of the policy"
)

var kinds = []kind{
	slowReplies, cutReplies, staleReplies, garbledReplies, missingMetrics, serverErrors, failingWrites, failover, badCheckpoints, crashLoop,
	fullDisk, unreadableState, refusingTarget, kills, kills,
	lostTaskManager, clockJump, damagedState, olderState, nonsenseState, redeploy, policyEdit,
}

type fault struct {
	kind        kind
	from, until time.Duration
	// share is the part of the requests or steps that it hits.
	share float64
}

// script is all that one seed decides before the run.
type script struct {
	seed int
	// The second job and policy are for a redeploy and an edit.
	jobs     [2]*jobmodel.Job
	policies [2]*policies.Policy
	// witness is a parallelism that, on every vertex, both policies allow and that carries the last load.
	witness int
	// levels are multiples of the last load.
	levels   []trace.Point
	interval time.Duration
	choosy   bool
	planned  []fault
}

func pick[T any](r *rand.Rand, values ...T) T { return values[r.IntN(len(values))] }

func between(r *rand.Rand, least, most time.Duration) time.Duration {
	return (least + time.Duration(r.Int64N(int64(most-least)))).Round(time.Second)
}

var jobs = rapid.Custom(func(t *rapid.T) *jobmodel.Job { return simtest.Case(t, time.Hour).Job })

func draw(t *testing.T, seed int) *script {
	r := rand.New(rand.NewPCG(uint64(seed), 1))
	s := &script{
		seed: seed, jobs: [2]*jobmodel.Job{jobs.Example(2 * seed), jobs.Example(2*seed + 1)}, witness: pick(r, 2, 4, 6, 12),
		interval: pick(r, scaler.DefaultInterval, 20*time.Second, 30*time.Second), choosy: r.IntN(3) > 0,
	}
	first := s.jobs[0]
	first.Flink = pick(r, metrics.Version{Major: 1, Minor: 18}, metrics.Version{Major: 1, Minor: 20}, metrics.Version{Major: 2, Minor: 2})
	first.Deployment = pick(r, jobmodel.Native, jobmodel.Standalone, jobmodel.Reactive)
	// With cores for every subtask, a size's true capacity is one that the metrics can tell.
	first.TaskManager.CPU = 5 * float64(first.TaskManager.Slots)
	s.jobs[1].Flink, s.jobs[1].Deployment, s.jobs[1].TaskManager = first.Flink, first.Deployment, first.TaskManager
	for _, job := range s.jobs {
		submitted := pick(r, 1, 2, 4, 6, 12)
		for i := range job.Vertices {
			v := &job.Vertices[i]
			if v.Parallelism = submitted; v.Partitions%12 != 0 {
				v.Partitions = 12
			}
			for k := range v.Inputs {
				v.Inputs[k].Share = 1 // Flink counts as output only what some vertex reads.
			}
			if !job.Flink.AtLeast(1, 19) {
				v.SlotGroup = jobmodel.DefaultSlotGroup // It does not show the groups, so no budget could be kept.
			}
		}
	}
	s.policies = [2]*policies.Policy{s.drawPolicy(t, r), s.drawPolicy(t, r)}

	for at := time.Duration(0); at < faultsEnd; at += between(r, 4*time.Minute, 16*time.Minute) {
		s.levels = append(s.levels, trace.Point{At: at, Rate: pick(r, 0, 0.1, 0.3, 0.3, 0.6, 1, 1, 1.5, 2.5)})
	}
	s.levels = append(s.levels, trace.Point{At: faultsEnd, Rate: 1})

	for range 1 + r.IntN(7) {
		s.planned = append(s.planned, drawFault(r, between(r, 0, lastFault)))
	}
	return s
}

func drawFault(r *rand.Rand, from time.Duration) fault {
	f := fault{kind: pick(r, kinds...), from: from, share: pick(r, 0.03, 0.2, 0.6, 1)}
	if f.until = min(from+between(r, 30*time.Second, 20*time.Minute), faultsEnd); f.kind == failover {
		f.until = from + between(r, 5*time.Second, 100*time.Second)
	}
	return f
}

func (s *script) drawPolicy(t *testing.T, r *rand.Rand) *policies.Policy {
	needed := max(s.witnessTaskManagers(s.jobs[0]), s.witnessTaskManagers(s.jobs[1]))
	// In reactive mode the parallelism is a whole number of TaskManagers.
	most := max(s.witness, needed*s.jobs[0].TaskManager.Slots) + r.IntN(6)
	text := fmt.Sprintf("apiVersion: flinkscaler/v1\ntaskManagers: {min: %d, max: %d}\ndefaults:\n  preset: %s\n  maxLag: %s\n  scaleDown: {delay: %s}\n",
		min(pick(r, 1, 1, 2), needed), needed+pick(r, 0, 2, 20), pick(r, "balanced", "economy", "steady"), pick(r, "1m", "2m", "5m"), pick(r, "1m", "3m", "10m"))
	for _, setting := range []string{
		fmt.Sprintf("parallelism: {min: %d, max: %d}", pick(r, 1, 2), most),
		fmt.Sprintf("vertices: [{match: vertex %d, parallelism: {max: %d}}]", r.IntN(2), most),
		fmt.Sprintf("freezes: [{cron: '%d 0 * * *', duration: 10m, block: %s}]", r.IntN(25), pick(r, "down", "all")),
		"alignment: balanced", "maxReplay: 3m", "maxRescalesPerDay: 3",
	} {
		if r.IntN(5) == 0 {
			text += "  " + setting + "\n"
		}
	}
	policy, err := policies.Parse("policy.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return policy
}

func (s *script) witnessSize(job *jobmodel.Job) []int {
	return slices.Repeat([]int{s.witness}, len(job.Vertices))
}

func (s *script) witnessTaskManagers(job *jobmodel.Job) int {
	return cluster.NewGraph(job, "", 0).TaskManagersFor(s.witnessSize(job))
}

// busy is the share of a size's true capacity that a rate takes.
func busy(job *jobmodel.Job, size []int, rate float64) float64 {
	rates := make([]float64, len(job.Vertices))
	for i := range rates {
		rates[i] = rate * job.Vertices[i].Share
	}
	cluster.InputRates(job, rates)
	return cluster.CapacityOf(job, cluster.NewGraph(job, "", 0), cluster.Options{}, size).Load(rates)
}

func (s *script) rate(job *jobmodel.Job, at time.Duration) float64 {
	level := s.levels[0]
	for _, later := range s.levels {
		if later.At <= at {
			level = later
		}
	}
	return level.Rate * witnessLoad / busy(job, s.witnessSize(job), 1)
}

func (s *script) lowestRate(job *jobmodel.Job, from, until time.Duration) float64 {
	lowest := s.rate(job, from)
	for _, level := range s.levels {
		if level.At > from && level.At <= until {
			lowest = min(lowest, s.rate(job, level.At))
		}
	}
	return lowest
}

// load is the trace of a job that starts at from.
func (s *script) load(job *jobmodel.Job, from time.Duration) *trace.Trace {
	corners := []trace.Point{{Rate: s.rate(job, from)}}
	for _, level := range s.levels {
		if at := level.At - from; at > 0 {
			corners = append(corners, trace.Point{At: at, Rate: s.rate(job, level.At-1)}, trace.Point{At: at, Rate: s.rate(job, level.At)})
		}
	}
	corners = append(corners, trace.Point{At: faultsEnd + 2*recoveryTakes, Rate: s.rate(job, faultsEnd)})
	return trace.FromPoints(trace.DefaultStart.Add(from), corners...)
}
