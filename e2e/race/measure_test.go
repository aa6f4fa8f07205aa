//go:build e2e && rivals

package race

import (
	"context"
	"encoding/json"
	"time"

	"github.com/prometheus/procfs"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/flinkscaler/flinkscaler/e2e/stack"
)

// lagOf gives, for each second, the age of the oldest input record that the job had not counted yet.
// It reads the job's two topics after the race, and so owes nothing to Flink's metrics or to a contender.
func lagOf(ctx context.Context, kafka *stack.Kafka, job stack.Job, start, end time.Time) ([]float64, error) {
	written, counted := map[int]time.Time{}, map[int]time.Time{}
	err := readTopic(ctx, kafka, job.InputTopic(), func(r record, stamp time.Time) { written[r.ID] = stamp })
	if err != nil {
		return nil, err
	}
	err = readTopic(ctx, kafka, job.OutputTopic(), func(r record, _ time.Time) {
		if _, repeat := counted[r.ID]; !repeat {
			counted[r.ID] = time.UnixMilli(r.At)
		}
	})
	var lag []float64
	oldest := 0
	for now := start; now.Before(end); now = now.Add(time.Second) {
		for !counted[oldest].IsZero() && !counted[oldest].After(now) {
			oldest++
		}
		age := 0.0
		if at, ok := written[oldest]; ok {
			age = max(now.Sub(at).Seconds(), 0)
		}
		lag = append(lag, age)
	}
	return lag, err
}

type record struct {
	ID int
	At int64 // in the output: when the job counted it
}

func readTopic(ctx context.Context, kafka *stack.Kafka, topic string, each func(record, time.Time)) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	left, err := kafka.Written(ctx, topic)
	if err != nil {
		return err
	}
	client, err := kgo.NewClient(kgo.SeedBrokers(kafka.Addr), kgo.ConsumeTopics(topic))
	if err != nil {
		return err
	}
	defer client.Close()
	for left > 0 && ctx.Err() == nil {
		for _, message := range client.PollFetches(ctx).Records() {
			var r record
			if err := json.Unmarshal(message.Value, &r); err != nil {
				return err
			}
			each(r, message.Timestamp)
			left--
		}
	}
	return ctx.Err()
}

// usage is what a contender's own process has taken since it started.
type usage struct{ peakMB, cpuSeconds float64 }

func usageOf(p *stack.Process) (usage, error) {
	proc, err := procfs.NewProc(p.PID())
	if err != nil {
		return usage{}, err
	}
	status, err := proc.NewStatus()
	if err != nil {
		return usage{}, err
	}
	stat, err := proc.Stat()
	return usage{peakMB: float64(status.VmHWM) / 1e6, cpuSeconds: stat.CPUTime()}, err
}
