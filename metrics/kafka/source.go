package kafka

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
)

var errOtherCluster = errors.New("the reader's offsets do not fit these brokers, so the job seems to read from another Kafka cluster")

// source follows one source vertex through the restarts of its job.
type source struct {
	reader reader
	// subset is the partitions that the reader has, once it is plain that it takes only some of a topic's.
	subset map[partition]string
	marks  map[partition]mark
	// arrived adds up the growth of the partitions, so that one that joins brings no jump.
	arrived float64
	// markedAt is when the brokers gave the marks, on the JobManager's clock.
	markedAt time.Time

	// found is this tick's result, and err why some of it is missing.
	found metrics.Source
	err   error
}

// mark is where a partition was written and read up to.
type mark struct{ end, stable, position int64 }

// measure leaves found empty unless every partition has answered: a part of the lag would pass for the whole.
func (s *source) measure(job *metrics.Job, vertex *metrics.Vertex, ends logEnds, trueNames map[string]string) error {
	if s.reader.settled {
		s.subset = s.reader.gauges
	}
	marks, err := s.readEnds(ends, trueNames)
	if err != nil || len(marks) == 0 {
		return err
	}
	var pending, arrived, read int64
	guessed := false
	for p, now := range marks {
		before, seen := s.marks[p]
		position, told := s.reader.positions[p]
		switch {
		case told && position > now.end:
			return errOtherCluster
		case told:
			now.position = position
		case seen:
			now.position, guessed = min(before.position, now.end), true
		default:
			// A reader that has passed on nothing stands here or earlier.
			now.position, guessed = now.end, true
		}
		// What retention has deleted will never be read, and in a quiet partition the reader's gauge never moves past it.
		if kept, ok := offsetOf(ends.kept, trueNames[p.topic], p.number); ok {
			now.position = max(now.position, min(kept, now.end))
		}
		marks[p] = now
		if seen {
			arrived, read = arrived+max(now.end-before.end, 0), read+max(now.position-before.position, 0)
		}
		// What an idle reader leaves unread in a quiet partition is transaction markers and aborted records.
		if !seen || now != before || !s.reader.relaxed {
			pending += now.unread()
		}
	}
	flinks := vertex.Source.Pending
	if s.reader.relaxed && flinks.Known && read > 0 && pending > 1000*read && float64(pending) > 10*flinks.Value {
		return errOtherCluster
	}

	// The ends were read after the snapshot's time, and after the positions. What came in between is taken off again.
	at, rate := job.Now.Add(ends.after), 0.0
	if at.After(s.markedAt) {
		rate = float64(arrived) / at.Sub(s.markedAt).Seconds()
	}
	s.found.Partitions, s.arrived = metrics.Some(len(marks)), s.arrived+float64(arrived)
	if s.marks != nil || ends.after < time.Second {
		s.found.Arrived = metrics.Some(max(s.arrived-math.Round(rate*ends.after.Seconds()), 0))
	}
	s.marks, s.markedAt = marks, at
	pending = max(pending-int64(math.Round(rate*(s.reader.age+ends.after).Seconds())), 0)
	// Against positions that Flink has not refreshed, every new record would look like lag.
	if s.reader.fresh && len(s.reader.positions) > 0 {
		s.found.Pending, s.found.PendingSubtasks = metrics.Some(float64(pending)), vertex.Parallelism
		if guessed {
			s.found.Pending.Value = max(s.found.Pending.Value, flinks.Value)
		}
	}
	return nil
}

func (s *source) readEnds(ends logEnds, trueNames map[string]string) (map[partition]mark, error) {
	marks := map[partition]mark{}
	for _, spelt := range s.reader.topics() {
		topic := trueNames[spelt]
		if len(ends.written[topic]) == 0 {
			return nil, fmt.Errorf("topic %q: %w", topic, ends.whyMissing(topic))
		}
		for number, written := range ends.written[topic] {
			if written.Err != nil || written.Offset < 0 {
				return nil, fmt.Errorf("topic %q: %w", topic, cmp.Or(written.Err, errors.New("a partition has no end offset")))
			}
			p, ended := partition{spelt, number}, mark{end: written.Offset, stable: written.Offset}
			if stable, ok := offsetOf(ends.stable, topic, number); ok {
				ended.stable = min(stable, ended.end)
			} else if before := s.marks[p]; before.stable < before.end {
				ended.stable = min(before.stable, ended.end) // One lost answer does not commit a transaction.
			}
			if s.subset == nil || s.subset[p] != "" || s.reader.gauges[p] != "" {
				marks[p] = ended
			}
		}
	}
	for p := range s.reader.gauges {
		if _, listed := marks[p]; !listed {
			return nil, fmt.Errorf("topic %q, partition %d: %w", trueNames[p.topic], p.number, cmp.Or(ends.err, errOtherCluster))
		}
	}
	return marks, nil
}

// unread leaves out an open transaction, which no number of subtasks could read, unless the reader is seen to read into it.
// It forgives one offset, since a partition that is written in transactions ends with a marker.
func (m mark) unread() int64 {
	end := m.stable
	if m.position > m.stable {
		end = m.end
	}
	return max(end-m.position-1, 0)
}
