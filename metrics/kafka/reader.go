package kafka

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/flinkscaler/flinkscaler/flinkrest"
	"github.com/flinkscaler/flinkscaler/metrics"
)

// partition is named as Flink spells its topic.
type partition struct {
	topic  string
	number int32
}

// gaugePattern captures the topic and the partition. The legacy consumer's gauges are in the plural.
var gaugePattern = regexp.MustCompile(`^Source__[^.]*\.(?:KafkaSourceReader|KafkaConsumer)\.topic\.([^.]+)\.partition\.(\d{1,9})\.currentOffsets?$`)

// reader is what Flink's REST API tells of one source's Kafka reader.
type reader struct {
	run, listedAt time.Time
	// startingAt is when the source was last seen deploying or restoring, which can take minutes.
	startingAt time.Time
	// settled is set when the names were listed late enough in the run for every subtask to have registered its own.
	settled bool
	// gauges names the offset of the last record that each partition has passed on.
	gauges   map[partition]string
	worstLag string

	// positions holds the next offset to read, for the partitions that have one. fresh is unset when it is a repeat.
	positions map[partition]int64
	fresh     bool
	pulse     float64
	// age is how old the positions are. They are older when someone else, such as Flink's UI, sets the rhythm of its fetches.
	age time.Duration
	// clockStart is the earliest start that the tasks' clock has pointed to, which the freshest sample does.
	clockStart, sampledAt time.Time
	// relaxed is set when every subtask has had plenty of time to read more.
	relaxed bool
}

func (r *reader) young(job *metrics.Job) bool {
	return job.Young() || job.Now.Sub(r.startingAt).Abs() < metrics.Youth
}

func (r *reader) list(ctx context.Context, flink *flinkrest.Client, job *metrics.Job, vertex *metrics.Vertex) error {
	if r.run.Equal(job.RunningSince) && r.settled && job.Now.Sub(r.listedAt).Abs() < metrics.RefreshEvery {
		return nil
	}
	names, err := flink.VertexMetricNames(ctx, job.ID, vertex.ID, vertex.Parallelism)
	if err != nil {
		return err
	}
	r.run, r.listedAt, r.settled = job.RunningSince, job.Now, len(names) > 0 && !r.young(job)
	r.gauges, r.worstLag = map[partition]string{}, ""
	for _, name := range names {
		if match := gaugePattern.FindStringSubmatch(name); match != nil {
			number, _ := strconv.Atoi(match[2]) // Nine digits fit.
			r.gauges[partition{match[1], int32(number)}] = name
		} else if strings.HasPrefix(name, "Source__") && strings.HasSuffix(name, ".KafkaConsumer.records-lag-max") {
			r.worstLag = name
		}
	}
	return nil
}

func (r *reader) readPositions(ctx context.Context, flink *flinkrest.Client, job *metrics.Job, vertex *metrics.Vertex) error {
	r.positions, r.fresh = map[partition]int64{}, false
	if len(r.gauges) == 0 {
		return nil
	}
	names := []string{flinkrest.IdleTime, flinkrest.BusyTime, flinkrest.BackpressuredTime, flinkrest.BusyNow, flinkrest.BackpressuredNow}
	for _, name := range r.gauges {
		names = append(names, name)
	}
	values, err := flink.VertexMetrics(ctx, job.ID, vertex.ID, vertex.Parallelism, names)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(names, func(name string) bool { return values[name].ID == "" }) {
		r.settled = false // A name has gone, and took others with it.
		return nil
	}
	pulse := values[flinkrest.IdleTime].Sum.Value + values[flinkrest.BusyTime].Sum.Value + values[flinkrest.BackpressuredTime].Sum.Value
	r.followClock(job, time.Duration(pulse/float64(vertex.Parallelism)*float64(time.Millisecond)), values[flinkrest.BusyTime].Sum.Known)
	silent := map[string]partition{}
	names = names[:0]
	for p, name := range r.gauges {
		if last := values[name].Max; last.Known && last.Value >= 0 {
			r.positions[p] = int64(last.Value) + 1
			pulse += last.Value
		} else if commit, ok := strings.CutSuffix(name, "currentOffset"); ok {
			silent[commit+"committedOffset"], names = p, append(names, commit+"committedOffset")
		}
	}
	// A partition that has passed on nothing since the restart still stands where it was last committed.
	commits, err := flink.VertexMetrics(ctx, job.ID, vertex.ID, vertex.Parallelism, names)
	for name, p := range silent {
		if next := commits[name].Max; next.Known && next.Value >= 0 {
			r.positions[p] = int64(next.Value)
		}
	}
	busy, held := values[flinkrest.BusyNow].Max, values[flinkrest.BackpressuredNow].Max
	r.relaxed = busy.Known && held.Known && busy.Value+held.Value < 500
	r.fresh, r.pulse = err == nil && pulse != r.pulse, pulse
	return err
}

func (r *reader) followClock(job *metrics.Job, clock time.Duration, known bool) {
	const drift, oldest = 100, 10 * time.Second // The tasks' clock can lose one part in a hundred.
	start, earliest := job.Now.Add(-clock), r.clockStart.Add(job.Now.Sub(r.sampledAt)/drift)
	if !known || r.young(job) || start.Before(earliest) || earliest.Before(job.RunningSince.Add(-oldest)) {
		earliest = start
	}
	r.clockStart, r.sampledAt, r.age = earliest, job.Now, min(start.Sub(earliest), oldest)
}

// readWorstLag adds up the worst partition of each subtask, which is a lower limit on the backlog.
func (r *reader) readWorstLag(ctx context.Context, flink *flinkrest.Client, job *metrics.Job, vertex *metrics.Vertex) (metrics.Maybe[float64], error) {
	if r.worstLag == "" {
		return metrics.Maybe[float64]{}, nil
	}
	values, err := flink.VertexMetrics(ctx, job.ID, vertex.ID, vertex.Parallelism, []string{r.worstLag})
	sum := values[r.worstLag].Sum
	return metrics.Maybe[float64]{Value: max(sum.Value, 0), Known: sum.Known && sum.Value >= 0}, err
}

func (r *reader) topics() []string {
	var topics []string
	for p := range r.gauges {
		topics = append(topics, p.topic)
	}
	slices.Sort(topics)
	return slices.Compact(topics)
}
