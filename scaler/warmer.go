package scaler

import (
	"context"
	"fmt"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/scaler/rescale"
)

const (
	historyTimeout = 2 * time.Minute
	// topicsShowWithin is the ticks for which a running job's topics are awaited, since the user's query may name them.
	topicsShowWithin = 3
)

// warmer fetches the past arrivals of each job in the background, one job at a time.
type warmer struct {
	history History
	log     *zap.Logger
	// turns is keyed by the names of the present jobs.
	turns map[string]turn
	// result is nil unless a fetch is under way.
	result chan warmth
}

type turn struct {
	waited int
	asked  bool
}

type warmth struct {
	job string
	Arrivals
}

// poll returns a history that has arrived, or else starts the next fetch. A job that is off is asked about once it is on.
func (w *warmer) poll(ctx context.Context, jobs []metrics.Job, off func(job string) bool) (warmth, bool) {
	if w.history == nil {
		return warmth{}, false
	}
	if w.result != nil {
		select {
		case arrived := <-w.result:
			w.result = nil
			return arrived, len(arrived.Rates) > 0
		default:
			return warmth{}, false
		}
	}
	turns := make(map[string]turn, len(jobs))
	for _, job := range jobs {
		if off(job.Name) {
			continue
		}
		turn := w.turns[job.Name]
		if !turn.asked && rescale.AllRunning(&job) {
			if turn.waited++; w.result == nil && (turn.waited > topicsShowWithin || !slices.ContainsFunc(job.Vertices, lacksTopics)) {
				turn.asked, w.result = true, make(chan warmth, 1)
				job.Vertices = slices.Clone(job.Vertices)
				go w.fetch(ctx, job, w.result)
			}
		}
		turns[job.Name] = turn
	}
	w.turns = turns
	return warmth{}, false
}

func lacksTopics(vertex metrics.Vertex) bool {
	return len(vertex.Inputs) == 0 && len(vertex.Source.Topics) == 0
}

func (w *warmer) fetch(ctx context.Context, job metrics.Job, result chan<- warmth) {
	ctx, cancel := context.WithTimeout(ctx, historyTimeout)
	defer cancel()
	arrivals, err := w.ask(ctx, job)
	if err != nil {
		w.log.Warn("Cannot read the job's history; its forecast starts without", zap.String("job", job.Name), zap.String("error", err.Error()))
		arrivals = Arrivals{}
	}
	result <- warmth{job.Name, arrivals}
}

// ask recovers for itself, since the loop cannot for another goroutine.
func (w *warmer) ask(ctx context.Context, job metrics.Job) (arrivals Arrivals, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	return w.history.Arrivals(ctx, job)
}
