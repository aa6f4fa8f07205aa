package measure

import (
	"math"
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
)

// frozenAtMost is how long a backlog that stopped growing under backpressure is taken for a frozen gauge.
const frozenAtMost = 90.0

// discoveryTakes is the seconds after a start in which a leap of the backlog gauge is taken for old backlog, not for arrivals:
// it counts a partition only once a record has been read from it.
const discoveryTakes = 45.0

// mark is a point on the curve of records arrived.
type mark struct {
	seconds, records float64
	// basis tells marks that can be subtracted: the subtasks that reported a backlog, or outsideBasis.
	basis   int
	queried bool
	set     bool
}

const outsideBasis = -1

// Source measures what arrives at a source: the records read, plus the growth of the backlog.
type Source struct {
	// Backlog is the records not yet read; while it is unknown, its value is an estimate or zero.
	// Complete is set when it covers every subtask that has partitions.
	Backlog  metrics.Maybe[float64]
	Complete bool

	arrivals ring[arrival]
	// pulsed is what pulsedRate gave for the newest of them.
	pulsed float64
	mark   mark
	delay  delay
	// hidden is set when the age of the records shows a backlog that the gauge does not.
	hidden bool
	// trimmed is set when much of the last interval's arrivals was taken for old backlog.
	trimmed bool
	// leaps counts the samples in a row in which the backlog gauge has leapt.
	leaps int
}

func (s *Source) restart() {
	s.mark, s.Backlog, s.Complete = mark{}, metrics.Maybe[float64]{}, false
	s.delay.restart()
}

func (s *Source) observe(vertex *metrics.Vertex, measured *Vertex, now time.Time) {
	if s.ignoreLeap(vertex.Source.Pending.Value, measured) {
		return
	}
	next := s.readGauges(vertex, measured, now)
	readRate := 0.0
	if measured.Last.Seconds > 0 {
		readRate = measured.Last.Rate()
	}
	interval := arrival{end: now, seconds: next.seconds - s.mark.seconds, records: next.records - s.mark.records}
	unbroken := s.mark.set && s.mark.basis == next.basis && s.mark.queried == next.queried && interval.seconds > 0 && interval.seconds <= longestSpan
	byGauge := next.basis > 0
	burst := unbroken && byGauge && s.drainsBurst(interval, readRate)
	if burst {
		s.delay.restart()
	}
	arriving, gauged := s.arrivingByAge(readRate)
	behind := s.delay.excess() * arriving
	if s.hidden = s.Backlog.Value < behind/2; s.hidden {
		s.Backlog = metrics.Maybe[float64]{Value: behind, Known: s.Backlog.Known || gauged}
	}
	if !unbroken {
		s.mark = next
		return
	}
	switch {
	case burst:
	case s.hidden && gauged:
		interval.records = arriving * interval.seconds
	case gauged && s.delay.justBehind():
		interval.records = max(interval.records, arriving*interval.seconds)
	case s.arrivals.size > 0 && interval.seconds < frozenAtMost && (s.hidden || byGauge && s.frozen(interval, measured)):
		// The mark stays, so the next interval takes this one in.
		return
	}
	interval.records = max(interval.records, 0)
	if discovering := byGauge && !s.hidden && measured.Total().Seconds < discoveryTakes; discovering && s.arrivals.size > 0 {
		most := max(1.25*s.Now(), readRate) * interval.seconds
		interval.records, s.trimmed = min(interval.records, most), interval.records > 1.2*most
	}
	s.arrivals.push(interval)
	s.mark, s.pulsed = next, s.pulsedRate()
}

// readGauges takes in the backlog and the age of the records, and marks how many records have arrived.
func (s *Source) readGauges(vertex *metrics.Vertex, measured *Vertex, now time.Time) mark {
	source, total := &vertex.Source, measured.Total()
	next := mark{seconds: total.Seconds, records: total.In, set: true}
	s.Backlog, s.Complete, s.trimmed = metrics.Maybe[float64]{}, false, false
	if pending, ok := source.Pending.Get(); ok && usable(pending) {
		s.Backlog = source.Pending
		s.Complete = source.PendingSubtasks >= min(vertex.Parallelism-vertex.Finished, source.Partitions.Or(vertex.Parallelism))
		next.records += pending
		next.basis, next.queried = source.PendingSubtasks, source.Queried
	}
	if arrived, ok := source.Arrived.Get(); ok && usable(arrived) {
		return mark{seconds: float64(now.UnixMilli()) / 1000, records: arrived, basis: outsideBasis, set: true}
	}
	if age, ok := source.EmitLagSeconds.Get(); ok && usable(math.Abs(age)) {
		s.delay.observe(age, measured)
	}
	return next
}

// arrivingByAge is the arrival rate that the age of the records implies. If it implies none yet, it is a cautious guess.
func (s *Source) arrivingByAge(readRate float64) (rate float64, gauged bool) {
	if overload, ok := s.delay.overload(); ok {
		return overload * readRate, true
	}
	if s.arrivals.size > 0 {
		return min(readRate, s.Now()), false
	}
	return readRate, false
}

// ignoreLeap passes over one wild value of the backlog gauge. A second is taken for old backlog coming into view, not for arrivals.
func (s *Source) ignoreLeap(pending float64, measured *Vertex) bool {
	if !leaps(pending, max(s.Backlog.Value, measured.Last.In, 10*s.Mean(minuteWindow))) {
		s.leaps = 0
		return false
	}
	if s.leaps++; s.leaps > 1 {
		s.mark = mark{}
	}
	return s.leaps == 1
}

// frozen spots a backlog gauge that has stopped. Kafka's client learns a partition's end only when it fetches,
// and a held-up source fetches seldom: arrivals then read as nothing for a while, and as a flood afterwards.
func (s *Source) frozen(interval arrival, measured *Vertex) bool {
	last := measured.Last
	heldUp := last.Seconds > 0 && last.Share(last.Busiest+last.Backpressured) > 0.8
	return heldUp && interval.rate() < s.Now()/2
}

// known reports whether there is an arrival rate that still describes the present.
func (s *Source) known(now time.Time) bool {
	return s.arrivals.size >= s.intervalsNeeded() && now.Sub(s.arrivals.back(0).end).Abs() <= staleAfter+frozenAtMost*time.Second
}

// intervalsNeeded is two for a source that starts behind, whose first interval may be the backlog coming into view.
func (s *Source) intervalsNeeded() int {
	if s.Backlog.Value > 0 {
		return 2
	}
	return 1
}
