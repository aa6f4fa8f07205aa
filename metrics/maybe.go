package metrics

// Maybe is a reading that can be unknown. Its zero value is unknown, so a forgotten field is never taken for zero.
type Maybe[T any] struct {
	Value T
	Known bool
}

// Some wraps a known reading.
func Some[T any](value T) Maybe[T] { return Maybe[T]{Value: value, Known: true} }

// Get returns the reading and whether it is known.
func (m Maybe[T]) Get() (T, bool) { return m.Value, m.Known }

// Or returns the reading, or fallback when it is unknown.
func (m Maybe[T]) Or(fallback T) T {
	if m.Known {
		return m.Value
	}
	return fallback
}

// Share is part of whole, at most 1. It is unknown for a negative part, which is how the JVM says that it cannot tell.
func Share(part Maybe[float64], whole float64) Maybe[float64] {
	if !part.Known || part.Value < 0 || whole <= 0 {
		return Maybe[float64]{}
	}
	return Some(min(part.Value/whole, 1))
}
