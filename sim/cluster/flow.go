package cluster

import (
	"math"
	"slices"

	"github.com/flinkscaler/flinkscaler/sim/jobmodel"
	"github.com/flinkscaler/flinkscaler/sim/trace"
)

const (
	// crumb is a backlog so small that it can only be a rounding error.
	crumb         = 0.01
	saturatedBusy = 0.98
	// gaugeSteps make up the 60 s over which Flink averages.
	gaugeSteps = 6
)

// flow moves records through the job.
type flow struct {
	// job is a copy that faults may change.
	job           jobmodel.Job
	graph         *Graph
	seed, step    uint64
	networkBuffer float64
	stages        []stage
	hosts         []host
	capacity      Capacity
	// contended is set when some TaskManager could run out of CPU.
	contended bool
	hasJoin   bool
	// lag is the age of the oldest unread record, and clock the time since the tasks began to run, in seconds.
	lag, clock float64
	// steps counts the steps that have ended since the tasks began to run, the first of them perhaps a part.
	steps       int
	coreSeconds float64
}

// host is the most loaded TaskManager of a slot sharing group.
type host struct {
	// speed is the share of its normal speed that contention leaves a subtask.
	speed       float64
	coreSeconds float64
}

// stage is a vertex at work.
type stage struct {
	sizing
	inputs       []edge
	hasOutputs   bool
	limit, cores float64
	// queue is the records that wait: in the topic for a source, else in network buffers.
	queue float64

	// The present step's luck: the rate that the vertex can do, and the busy time that a record takes.
	rate, meanCost, heavyCost float64
	gaugeLuck                 float64

	routing
	// heldTo is the rate that backpressure held the vertex to in the last stretch; infinite if none did.
	heldTo float64

	arrivals, oldest trace.Cursor
	// flowing is set while records arrive at a source. Once they stop, emitLag stays at the age of the last one read.
	flowing bool
	emitLag float64
	ledger  Ledger
	// tally is since the last restart; history holds it at the end of the last steps.
	tally   tally
	history [gaugeSteps + 2]tally
	// busiest is the busy seconds of the busiest subtask in the last minute.
	busiest float64
}

type edge struct {
	from int
	// gain is the records that cross for each record that from processes.
	gain float64
}

// tally counts records, and the seconds of the mean subtask and of the most loaded ones.
type tally struct{ clock, records, busy, heavyBusy, backpressured float64 }

// Ledger accounts for every record that reached a vertex: Received = Processed + Waiting + Dropped - Replayed.
type Ledger struct {
	Received, Processed, Waiting float64
	// Dropped left the buffers in a restart, and Replayed were handed to a source again.
	Dropped, Replayed float64
}

// Ledger accounts for a vertex's records since the start.
func (c *Cluster) Ledger(vertex int) Ledger {
	s := &c.flow.stages[vertex]
	ledger := s.ledger
	ledger.Waiting = s.queue
	return ledger
}

func newFlow(config *Config, graph *Graph) flow {
	f := flow{
		job: *config.Job, graph: graph, seed: config.Seed, networkBuffer: config.NetworkBuffer.Or(defaultNetworkBuffer),
		stages: make([]stage, len(graph.Vertices)), hosts: make([]host, graph.Groups),
	}
	f.job.Vertices = slices.Clone(f.job.Vertices)
	for i := range f.stages {
		s, v := &f.stages[i], &f.job.Vertices[i]
		for _, input := range v.Inputs {
			s.inputs = append(s.inputs, edge{input.From, input.Share * f.job.Vertices[input.From].Selectivity})
			f.stages[input.From].hasOutputs = true
		}
		f.hasJoin = f.hasJoin || len(v.Inputs) > 1
		if v.IsSource() {
			s.arrivals, s.oldest = config.Arrivals[i].Cursor(), config.Arrivals[i].Cursor()
			s.queue = s.arrivals.Rate(0) * toSeconds(config.Backlog)
		}
	}
	f.measureLag(0)
	return f
}

func (s *stage) isSource() bool { return len(s.inputs) == 0 }

// resize works out what each vertex can do at a size.
func (f *flow) resize(parallelism []int) {
	cores := make([]float64, len(f.hosts))
	f.capacity = Capacity{hosts: len(f.hosts)}
	for i, sizing := range sizings(&f.job, f.graph, parallelism, f.networkBuffer) {
		s, v := &f.stages[i], &f.job.Vertices[i]
		s.sizing = sizing
		s.limit, s.cores = math.Inf(1), v.CPU*s.subtasks
		if v.Limit > 0 {
			s.limit = v.Limit
		}
		f.capacity.add(&f.job, &s.sizing)
		cores[s.host] += s.hostCores
	}
	f.contended = slices.Max(cores) > f.job.TaskManager.CPU
	f.drawLuck()
}

func (f *flow) drawLuck() {
	const leastLuck = 0.05
	for i := range f.stages {
		s := &f.stages[i]
		level, slowest, gauge := draw(f.seed, f.step, i)
		heavy := s.nominal * max(1+s.heavyNoise*level, leastLuck)
		s.rate = heavy * max(1-s.drag*s.slowest.at(slowest), leastLuck)
		s.heavyCost, s.meanCost = 1/heavy, 1/(s.even*max(1+s.meanNoise*level, leastLuck))
		s.gaugeLuck = s.slowest.at(gauge)
	}
}

// run lets the given seconds pass, up to the time until.
func (f *flow) run(until, seconds float64, running bool) {
	for i := range f.stages {
		if s := &f.stages[i]; s.isSource() {
			arrived := s.arrivals.Records(until)
			s.queue += max(arrived-s.ledger.Received, 0)
			s.flowing, s.ledger.Received = arrived > s.ledger.Received, arrived
		}
	}
	if running {
		for i := range f.hosts {
			f.hosts[i].speed = 1
		}
		f.route(seconds)
		if f.contended && f.contend(seconds) {
			f.route(seconds)
		}
		f.book(seconds)
	}
	f.measureLag(until)
}

// book moves the records that route found, and counts the time that they took.
func (f *flow) book(seconds float64) {
	f.clock += seconds
	for i := range f.stages {
		s := &f.stages[i]
		h := &f.hosts[s.host]
		s.queue = max(s.left(), 0)
		s.ledger.Received += s.received
		s.ledger.Processed += s.processed
		s.tally.records += s.processed

		busy, heavyBusy := s.processed*s.meanCost, s.processed*s.heavyCost
		f.coreSeconds += busy * s.cores
		h.coreSeconds += busy * s.hostCores
		if h.speed < 1 {
			busy, heavyBusy = busy/h.speed, heavyBusy/h.speed
		}
		if s.processed >= s.limit*seconds*(1-1e-9) {
			// Waiting for the outside system takes up the rest of the time.
			busy, heavyBusy = seconds*s.nominal/s.even, seconds
		}
		busy = lesser(busy, seconds)
		s.tally.busy += busy
		s.tally.heavyBusy += heavyBusy
		s.heldTo = math.Inf(1)
		if s.spare > crumb && s.queue > crumb {
			s.heldTo = s.processed / seconds
			s.tally.backpressured += seconds - busy
		}
	}
}

func (f *flow) measureLag(now float64) {
	f.lag = 0
	for i := range f.stages {
		switch s := &f.stages[i]; {
		case !s.isSource():
		case s.queue > crumb:
			s.emitLag = max(now-s.oldest.TimeOf(s.offset()+crumb/2), 0)
			f.lag = max(f.lag, s.emitLag)
		case s.flowing:
			s.emitLag = 0
		}
	}
}

// endStep moves the gauges, and reports whether some subtask has been saturated for the last minute.
func (f *flow) endStep(next uint64) bool {
	// Luck evens out over a minute, by the square root of its steps.
	const minuteLuck = 0.4082
	f.steps++
	saturated := false
	for i := range f.stages {
		s := &f.stages[i]
		s.tally.clock = f.clock
		s.history[uint(f.steps)%uint(len(s.history))] = s.tally
		_, from := f.lastMinute(s)
		s.busiest = (s.tally.heavyBusy - from.heavyBusy) * (1 + s.gaugeLuck*minuteLuck)
		saturated = saturated || s.busiest >= saturatedBusy*gaugeSteps*stepSeconds
	}
	f.step = next
	if f.job.Noise > 0 {
		f.drawLuck()
	}
	return saturated
}

// lastMinute is a vertex's tally at the end of the last step, and a minute before that.
func (f *flow) lastMinute(s *stage) (to, from *tally) {
	const size = uint(len(s.history))
	return &s.history[uint(f.steps)%size], &s.history[(uint(f.steps)+size-gaugeSteps)%size]
}

// offset is how far a source has read.
func (s *stage) offset() float64 { return s.ledger.Received - s.queue }

// rewind drops the records in flight, and takes each source back to its offset in a checkpoint.
func (f *flow) rewind(offsets []float64, now float64) {
	for i := range f.stages {
		s := &f.stages[i]
		if s.isSource() {
			again := max(s.offset()-offsets[i], 0)
			s.ledger.Replayed += again
			s.queue += again
		} else {
			s.ledger.Dropped += s.queue
			s.queue = 0
		}
		s.tally, s.history, s.busiest = tally{}, [len(s.history)]tally{}, 0
	}
	f.clock, f.steps = 0, 0
	f.measureLag(now)
}

// barrierSeconds is how long a checkpoint barrier takes to pass the records that are queued on its slowest path.
func (f *flow) barrierSeconds(delays []float64) float64 {
	for i := range f.stages {
		s := &f.stages[i]
		delays[i] = 0
		for _, input := range s.inputs {
			delays[i] = max(delays[i], delays[input.from])
		}
		if !s.isSource() && s.queue > 0 {
			delays[i] += s.queue / max(min(s.rate, s.limit, s.heldTo), crumb)
		}
	}
	return slices.Max(delays)
}

// lesser is min without its care for NaN, which is dear in the inner loops.
func lesser(a, b float64) float64 {
	if a < b {
		return a
	}
	return b
}
