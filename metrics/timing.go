package metrics

import "time"

const (
	// RefreshEvery is how often a source reads what seldom changes, and RetryEvery what is missing and may appear.
	RefreshEvery = 5 * time.Minute
	RetryEvery   = 30 * time.Second
	// Youth is how long after a restart Flink's metrics may be missing, or left over from the run before.
	Youth = 45 * time.Second
)

// Young reports whether the job's last restart lies within Youth.
func (j *Job) Young() bool { return j.Now.Sub(j.RunningSince) < Youth }
