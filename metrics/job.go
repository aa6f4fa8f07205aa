package metrics

import "time"

// Job is one job as the JobManager shows it.
type Job struct {
	ID, Name string
	// Unreadable says why the job's details could not be fetched in this tick. Only ID, Name and SlotsHeld are then set.
	Unreadable string
	State      JobState
	// Now is the JobManager's clock.
	Now time.Time
	// StartedAt changes on a redeploy and on a JobManager restart; RunningSince changes on every restart.
	StartedAt, RunningSince time.Time
	// SlotsHeld is the number of the job's tasks, an upper limit on its slots, for when Vertices is empty.
	SlotsHeld int

	Setup       Setup
	Checkpoints Maybe[Checkpoints]
	// Restarts counts rescales and failures alike.
	Restarts Maybe[int]
	// Vertices are in topological order. They are empty unless State is JobRunning, since Flink then shows placeholders.
	Vertices []Vertex
}

// JobState is Flink's job status, reduced to what scaling needs.
type JobState uint8

const (
	// JobStarting covers INITIALIZING, CREATED, RESTARTING and RECONCILING.
	JobStarting JobState = iota
	JobRunning
	// JobStopping covers FAILING, CANCELLING and SUSPENDED.
	JobStopping
)

// Setup is the configuration that decides whether and how a job can be rescaled.
type Setup struct {
	Scheduler Scheduler
	Batch     bool
	// CheckpointInterval is zero when checkpoints are off.
	CheckpointInterval Maybe[time.Duration]
	Restart            RestartStrategy
	// Cooldown is how long after a restart Flink holds back the next rescale.
	Cooldown time.Duration
	// ApacheAutoscaler is set when the Apache autoscaler is enabled for this job and may act on it.
	ApacheAutoscaler bool
}

// Scheduler says how a job takes a new size.
type Scheduler uint8

const (
	SchedulerUnknown Scheduler = iota
	SchedulerDefault
	SchedulerAdaptive
	SchedulerReactive
)

// RestartStrategy says whether a job survives the loss of a TaskManager.
type RestartStrategy uint8

const (
	RestartUnknown RestartStrategy = iota
	RestartNever
	// RestartLimited can run out of attempts.
	RestartLimited
	RestartUnlimited
)

// Checkpoints is the state of a job's checkpoints.
type Checkpoints struct {
	// Latest is the newest completed checkpoint or, failing that, the one that the job was restored from.
	Latest Maybe[Checkpoint]
	// Failing is set when the newest checkpoint to end has failed.
	Failing bool
	// OldestInProgress is the trigger time of the oldest running checkpoint; zero when there is none.
	OldestInProgress    time.Time
	SavepointInProgress bool
	// Requested is the state of the last checkpoint that this process asked for.
	Requested RequestState
}

// Checkpoint is one completed checkpoint.
type Checkpoint struct {
	ID          int64
	TriggeredAt time.Time
	Duration    time.Duration
	StateBytes  int64
}

// RequestState is the progress of a requested checkpoint.
type RequestState uint8

const (
	RequestNone RequestState = iota
	RequestPending
	RequestCompleted
	RequestFailed
)

// Vertex is a chain of operators with one parallelism.
type Vertex struct {
	ID, Name                    string
	State                       VertexState
	Parallelism, MaxParallelism int
	// Finished counts the subtasks that have ended. Counters leave them out, or hold their last values.
	Finished int
	// UpperBound is the job's present resource requirement for this vertex.
	UpperBound Maybe[int]
	// SlotGroup is equal for vertices that share slots. Flink 1.18 does not tell, so there it is empty for all.
	SlotGroup string
	// Inputs is empty for a source.
	Inputs   []Input
	Counters Maybe[Counters]
	Source   Source
}

// VertexState is the state of all of a vertex's subtasks together.
type VertexState uint8

const (
	// VertexStarting means that some subtask is not running yet: it is deploying or restoring.
	VertexStarting VertexState = iota
	VertexRunning
	VertexFinished
)

// Input is an edge into a vertex.
type Input struct {
	// From indexes Job.Vertices.
	From int
	Ship Ship
}

// Ship is how records cross an edge.
type Ship uint8

const (
	// ShipRebalance stands for every strategy that spreads records evenly.
	ShipRebalance Ship = iota
	ShipHash
	ShipForward
	ShipBroadcast
)

// Counters are sums over a vertex's subtasks since their last start, all from one sample.
// They may be a repeat of the last tick's, or left over from before a restart.
type Counters struct {
	// Subtasks is how many subtasks the sums cover.
	Subtasks int
	// RecordsIn is, for a source, the records that it has read.
	RecordsIn, RecordsOut float64
	// BusyMs is unknown for a legacy source. The three times add up to the subtasks' own clock.
	BusyMs                  Maybe[float64]
	IdleMs, BackpressuredMs float64
	// BusiestMs is the largest BusyMs of one subtask.
	BusiestMs Maybe[float64]
	// BusyNowMax and BusyNowMean are Flink's 60 s moving averages, between 0 and 1.
	BusyNowMax, BusyNowMean Maybe[float64]
}

// Source is what only a source vertex has.
type Source struct {
	// Pending is the number of unread records, summed over PendingSubtasks subtasks.
	// A subtask reports it only once it has read a record, so it can cover too few.
	Pending         Maybe[float64]
	PendingSubtasks int
	// Queried is set when Pending comes from the user's query, and so cannot be compared with a figure that does not.
	Queried bool
	// EmitLagSeconds is the age, by event time, of the record last emitted by the subtask that is furthest behind.
	EmitLagSeconds Maybe[float64]
	// Partitions counts all topics together.
	Partitions Maybe[int]
	// Topics is sorted.
	Topics []string
	// Arrived is a counter of records written to the topics, from outside Flink: it does not reset when the job restarts.
	Arrived Maybe[float64]
}
