package model

import "time"

// starvationExpiry spans a week's peak.
const starvationExpiry = 8 * 24 * time.Hour

// Starvation is what one TaskManager carried when the job last ran flat out with its CPU full.
// Until that is seen, CPU load is no proof of a limit: much of it may not depend on the records.
type Starvation struct {
	Rate float64   `json:"rate"`
	At   time.Time `json:"at"`
}

// LearnCPU takes in the load of the job's TaskManagers. A light load is mostly the JVM's own, and says little.
func (j *Job) LearnCPU(load, taskManagers, rate float64) {
	if rate <= 0 {
		return
	}
	perRecord := load * max(taskManagers, 1) / rate
	switch {
	case j.CPUPerRecord <= 0 && load >= 0.3:
		j.CPUPerRecord = perRecord
	case j.CPUPerRecord <= 0 && perRecord*j.Starvation.Rate < 0.8:
		// At this load a TaskManager carries clearly more, so its CPU was full for a passing cause, such as compiling.
		j.Starvation = Starvation{}
	case j.CPUPerRecord > 0 && (load >= 0.3 || perRecord < j.CPUPerRecord):
		// A JVM that is busy while its input has stalled gives any figure, so this rises slowly and falls at once.
		j.CPUPerRecord += (min(perRecord, 2*j.CPUPerRecord) - j.CPUPerRecord) / 20
		j.CPUPerRecord = min(j.CPUPerRecord, 4*perRecord)
	}
}

// LearnStarvation takes in what each TaskManager carries while its CPU holds the job back.
func (j *Job) LearnStarvation(rate float64, now time.Time) {
	j.Starvation = Starvation{Rate: rate, At: now}
	for i := range j.Vertices {
		// Waiting for a core is busy time, so the speed now says nothing of how the vertex scales.
		j.Vertices[i].Scaling.FromParallelism = 0
	}
}

// TaskManagerRate is the most that one TaskManager's CPU carries; 0 unless that has held the job back of late.
func (j *Job) TaskManagerRate(now time.Time) float64 {
	seen := j.Starvation
	switch {
	case seen.Rate <= 0 || now.Sub(seen.At).Abs() >= starvationExpiry:
		return 0
	case j.CPUPerRecord > 0:
		return max(seen.Rate, 1/j.CPUPerRecord)
	}
	return seen.Rate
}

// Spread is the TaskManagers that share a job's work, counted by the fullest one. Up to its slots, that one does it all.
func Spread(slots, slotsPerTaskManager int) float64 {
	return max(float64(slots)/float64(slotsPerTaskManager), 1)
}
