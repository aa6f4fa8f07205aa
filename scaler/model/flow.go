package model

import "github.com/flinkscaler/flinkscaler/scaler/measure"

// flowMemory, in seconds, spans several firings of a long window.
const flowMemory = 1800.0

// regimeFactor is the change of rate beyond which the ratios at one rate are no guide to those at the other.
const regimeFactor = 20

// Flow holds fading sums of records.
type Flow struct {
	Seconds float64 `json:"seconds"`
	In      float64 `json:"in"`
	Out     float64 `json:"out"`
	// Offered is what the vertex's inputs sent, to it and to others.
	Offered float64 `json:"offered"`
	// Peak is the highest selectivity of late. Between the firings of a window, the sums understate it.
	Peak float64 `json:"peak,omitempty"`

	// buffered is what was sent and is not in Offered yet, as of clock on the vertex's own clock.
	buffered, clock float64
}

// learn takes in one sample. buffersFull is set when the buffers before the vertex were full all through it.
func (f *Flow) learn(measured *measure.Vertex, offered float64, soleReader, buffersFull bool) {
	last := measured.Last
	// Timers can emit with no input, which says nothing about what a record causes.
	if measured.Minute.In == 0 && offered == 0 {
		return
	}
	offered = f.reached(measured, offered, soleReader, buffersFull)
	keep := 1 - min(last.Seconds/flowMemory, 1)
	switch rate := f.Rate(); {
	case measured.Minute.Rate() < rate/regimeFactor && offered < last.Seconds*rate/regimeFactor:
		// Nor does a trickle say much.
		last.In, last.Out, offered = 0, 0, 0
	case last.Rate() > regimeFactor*rate:
		keep, f.Peak = keep/regimeFactor, 0
	}
	f.Seconds, f.In, f.Out, f.Offered = keep*f.Seconds+last.Seconds, keep*f.In+last.In, keep*f.Out+last.Out, keep*f.Offered+offered
	if f.Seconds > flowMemory/6 && last.In > 0 {
		f.Peak = max(f.Out/f.In, f.Peak*(1-last.Seconds/flowMemory/2))
	}
}

// reached is how much of its inputs' output has got to the vertex in the last span. While the vertex is held up, the
// network buffers before it fill, so it is taken to get its usual part. The rest counts once it has emptied them.
func (f *Flow) reached(measured *measure.Vertex, offered float64, soleReader, buffersFull bool) float64 {
	last, clock := measured.Last, measured.Total().Seconds
	if clock < f.clock {
		f.buffered = 0 // A restart has emptied the buffers.
	}
	f.clock, f.buffered = clock, f.buffered*(1-min(last.Seconds/flowMemory, 1))
	reached := offered
	switch {
	case last.Share(last.Busiest+last.Backpressured) < 0.9:
		reached = max(offered+f.buffered, 0)
	case offered <= 0 || buffersFull:
	case f.taken() > 0:
		reached = last.In / f.taken()
	case soleReader:
		reached = last.In
	}
	f.buffered += offered - reached
	return reached
}

// doubt lets the sums count for a minute only, since a filter or a join may have changed. Peak errs on the safe side.
func (f *Flow) doubt() {
	if keep := 60 / f.Seconds; keep < 1 {
		f.Seconds, f.In, f.Out, f.Offered = keep*f.Seconds, keep*f.In, keep*f.Out, keep*f.Offered
	}
}

// Rate is the long-run input in records a second.
func (f *Flow) Rate() float64 {
	if f.Seconds <= 0 {
		return 0
	}
	return f.In / f.Seconds
}

// Selectivity is the records out per record in, from the vertex's own counts: buffers between vertices do not disturb it.
func (f *Flow) Selectivity() float64 {
	if f.In <= 0 {
		return 0
	}
	return max(f.Out/f.In, f.Peak)
}

// taken is the part of its inputs' output that the vertex gets.
func (f *Flow) taken() float64 {
	if f.Offered <= 0 {
		return 0
	}
	return f.In / f.Offered
}
