package metrics

// Request says how much a source should fetch for one snapshot.
type Request struct {
	// Hurry asks only for what a rescale waits on: job state, bounds and the requested checkpoint. Counters repeat.
	Hurry bool
	// Placement asks for TaskManager.RunsTasks.
	Placement bool
	// SlotsOnly picks, by name, the jobs whose counters and checkpoints are not wanted. It may be nil.
	SlotsOnly func(job string) bool
}
