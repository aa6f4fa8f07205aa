package core

import "github.com/flinkscaler/flinkscaler/scaler/model"

// fullCPU is the load from which subtasks wait for cores.
const fullCPU = 0.95

// starved reports whether the job goes as fast as it can, and a TaskManager has no CPU left.
func (j *job) starved(t *tick) bool {
	return t.cluster.Load.CPU.Or(0) >= fullCPU && (j.reading().Saturated() || j.flatOut())
}

// boundByCPU keeps the capacity within what the TaskManagers' cores have been seen to carry. Busy times do not show that
// until it is reached.
func (j *job) boundByCPU(t *tick) {
	spread, busiest := model.Spread(j.held(), t.pool.slotsPerTaskManager), j.reading().Busiest
	// The sources read more than the job does for as long as the network buffers fill.
	if rate := share(j.meter.Vertices[busiest].Recent.Rate(), j.mix[busiest]); rate > 0 && j.starved(t) && !t.pool.shared {
		j.memory.Model.LearnStarvation(rate/t.cluster.Load.CPU.Value/spread, t.now)
	}
	if capacity, _ := j.cpuLimits(t); capacity > 0 {
		j.capacity = min(j.capacity, capacity*spread)
	}
}

// cpuLimits is the most that one TaskManager's cores carry, and what they carry within maxCPU; 0 if unknown.
// On a shared cluster the load of one job cannot be told from that of the others.
func (j *job) cpuLimits(t *tick) (capacity, comfort float64) {
	if t.pool.shared {
		return 0, 0
	}
	learned := &j.memory.Model
	capacity = learned.TaskManagerRate(t.now)
	if learned.CPUPerRecord > 0 {
		return capacity, j.rules.MaxCPU / learned.CPUPerRecord
	}
	return capacity, j.rules.MaxCPU * capacity
}

// gotNoCores reports whether a vertex that got more subtasks still waits for much the same cores. That is no outside limit.
func (j *job) gotNoCores(t *tick, probation *Probation) bool {
	before, after := probation.From.Vertices[probation.Probe.Vertex], probation.To.Vertices[probation.Probe.Vertex]
	each := t.pool.slotsPerTaskManager
	return j.starved(t) && model.Spread(after.Parallelism, each) < 1.5*model.Spread(before.Parallelism, each)
}
