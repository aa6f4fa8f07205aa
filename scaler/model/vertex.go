package model

import (
	"math"
	"time"

	"github.com/flinkscaler/flinkscaler/scaler/measure"
)

const (
	// speedMemory is counted in busy seconds, so that a quiet night does not wash out what the day showed.
	speedMemory = 300.0
	// guessWeight is the busy seconds that a predicted speed counts for against measured ones.
	guessWeight = 5.0
	// minBusyShare is the least busy time that says anything: below it Flink's counter is mostly noise.
	minBusyShare = 0.02
	// ordinarySkew is how uneven subtasks can be without a hot key.
	ordinarySkew = 1.25
	// Until rescales show otherwise, doubling the subtasks is taken to give 1.93 times the capacity,
	// and halving them half of it. exponentDoubt weighs that guess like one rescale by a quarter.
	growthExponent, exponentDoubt = -0.05, 0.05
	// Slow fetches are often a broker's passing trouble, so they are believed for long only once they have come back.
	firstFetchTerm, longestFetchTerm = 6 * time.Hour, 24 * time.Hour
)

// Vertex is what has been learned about one vertex.
type Vertex struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Partitions is the last count that the source showed.
	Partitions int `json:"partitions,omitempty"`

	// Records, Busy and Busiest are fading sums, for the mean subtask at Parallelism.
	Parallelism int     `json:"parallelism"`
	Records     float64 `json:"records"`
	Busy        float64 `json:"busy"`
	Busiest     float64 `json:"busiest"`
	// Scaling is how the speed changed across past rescales.
	Scaling Scaling `json:"scaling,omitzero"`
	Flow    Flow    `json:"flow,omitzero"`
	// IdleSeconds is how long the vertex has been watched without a record.
	IdleSeconds float64 `json:"idleSeconds,omitempty"`

	// FetchSpeed is what one subtask of a source read when it was behind, yet neither busy nor backpressured.
	FetchSpeed float64   `json:"fetchSpeed,omitempty"`
	FetchedAt  time.Time `json:"fetchedAt,omitzero"`
	// FetchRecurred is set when the source was slow again after FetchSpeed had expired.
	FetchRecurred bool    `json:"fetchRecurred,omitempty"`
	Ceiling       Ceiling `json:"ceiling,omitzero"`
}

// Scaling fits log speed to log parallelism. It compares only the two sides of each rescale,
// so a job that gets slower over the weeks is not mistaken for one that scales badly.
type Scaling struct {
	SumXX float64 `json:"sumXX"`
	SumXY float64 `json:"sumXY"`
	// FromParallelism and FromSpeed are the earlier side of the last rescale, until the later side is well measured.
	FromParallelism int     `json:"fromParallelism,omitempty"`
	FromSpeed       float64 `json:"fromSpeed,omitempty"`
}

// Measured reports whether the vertex has a speed.
func (v *Vertex) Measured() bool { return v.Records > 0 && v.Busy > 0 && v.Parallelism > 0 }

func (v *Vertex) speed() float64 { return v.Records / v.Busy }

// Skew is how much busier the busiest subtask is than an even split explains.
func (v *Vertex) Skew(split int) float64 {
	return max(v.BusiestShare()/dueShare(split, v.Parallelism), 1)
}

// BusiestShare is the busiest subtask's part of all the work.
func (v *Vertex) BusiestShare() float64 { return v.Busiest / (v.Busy * float64(v.Parallelism)) }

// HasHotKey reports whether the work is more uneven than chance makes it.
func (v *Vertex) HasHotKey(split int) bool {
	return split > 0 && v.Measured() && v.Skew(split) > ordinarySkew
}

// curve is in the vertex's own records. The vertex must be Measured.
func (v *Vertex) curve(split int, now time.Time) Curve {
	scaling := v.scalingSoFar()
	skew := v.Skew(split)
	// The guess fades once larger rescales have been measured, or it would undersize every long step of a job that scales badly.
	doubt := exponentDoubt * min(2*exponentDoubt/scaling.SumXX, 1)
	curve := Curve{
		Speed: v.speed(), Parallelism: v.Parallelism, Split: split, Uneven: skew, Ceiling: v.Ceiling.limit(now),
		Up:   min(max((scaling.SumXY+doubt*growthExponent)/(scaling.SumXX+doubt), -0.5), 0),
		Down: min(max(scaling.SumXY/(scaling.SumXX+exponentDoubt), -0.2), 0),
	}
	if due := dueShare(split, v.Parallelism); v.HasHotKey(split) && ordinarySkew*due < 1 {
		curve.Uneven = ordinarySkew
		curve.Hot = min((skew-ordinarySkew)*due/(1-ordinarySkew*due), 1)
	}
	if v.FetchSpeed > 0 && now.Sub(v.FetchedAt).Abs() < v.fetchTerm() {
		curve.Speed = min(curve.Speed, v.FetchSpeed)
	}
	return curve
}

func (v *Vertex) fetchTerm() time.Duration {
	if v.FetchRecurred {
		return longestFetchTerm
	}
	return firstFetchTerm
}

func (v *Vertex) learnFetchSpeed(speed float64, now time.Time) {
	if since := now.Sub(v.FetchedAt).Abs(); since >= v.fetchTerm() {
		v.FetchRecurred = since < v.fetchTerm()+longestFetchTerm
	}
	v.FetchSpeed, v.FetchedAt = speed, now
}

// scalingSoFar includes the last rescale, weighted by how well its later side is measured.
func (v *Vertex) scalingSoFar() Scaling {
	s := v.Scaling
	if s.FromParallelism <= 0 || s.FromSpeed <= 0 {
		return s
	}
	x := math.Log(float64(v.Parallelism) / float64(s.FromParallelism))
	y := math.Log(v.speed() / s.FromSpeed)
	if math.IsInf(y, 0) || math.IsNaN(y) {
		return s // Such a sum could never be stored.
	}
	weight := min(max(v.Busy-guessWeight, 0)/30, 1)
	keep := 1 - 0.1*weight
	return Scaling{SumXX: keep*s.SumXX + weight*x*x, SumXY: keep*s.SumXY + weight*x*y}
}

// collapsed reports whether growing has cost the subtasks half their speed. They may be waiting for an outside system,
// so the speed from before is kept for HitCeiling.
func (v *Vertex) collapsed() bool {
	from := v.Scaling
	return from.FromParallelism > 0 && v.Parallelism >= 2*from.FromParallelism && v.speed() < from.FromSpeed/2
}

// resize carries the speed over to a new parallelism, as a guess.
func (v *Vertex) resize(p, split int) {
	if v.Measured() {
		fetchSpeed := v.FetchSpeed
		v.FetchSpeed = 0
		curve := v.curve(split, time.Time{})
		if v.FetchSpeed = fetchSpeed; !v.collapsed() {
			if v.Scaling = v.scalingSoFar(); v.Busy > 3*guessWeight {
				v.Scaling.FromParallelism, v.Scaling.FromSpeed = v.Parallelism, v.speed()
			}
		}
		v.Records, v.Busy, v.Busiest = guessWeight*curve.speedAt(p), guessWeight, guessWeight*float64(p)*curve.busiestShare(p)
	}
	v.Parallelism = p
}

func (v *Vertex) doubt() {
	if v.Busy > guessWeight {
		v.scaleSums(guessWeight / v.Busy)
	}
	v.Scaling.FromParallelism, v.Ceiling, v.FetchSpeed, v.IdleSeconds = 0, Ceiling{}, 0, 0
	v.Flow.doubt()
}

func (v *Vertex) scaleSums(factor float64) {
	v.Records, v.Busy, v.Busiest = v.Records*factor, v.Busy*factor, v.Busiest*factor
}

func (v *Vertex) learnSpeed(measured *measure.Vertex, split int, now time.Time) {
	last, minute, p := measured.Last, measured.Minute, float64(v.Parallelism)
	if minute.In == 0 {
		v.IdleSeconds += last.Seconds
		return
	}
	v.IdleSeconds = 0
	// Subtasks beyond the partitions get no records.
	fed := p
	if split > 0 {
		fed = min(p, float64(split))
	}
	busy := minute.Share(minute.Busy * p / fed)
	switch {
	case !measured.Timed:
		// All that is known is that it kept up with this rate.
		v.speedAtLeast(2 * minute.Rate() / fed)
	case v.Ceiling.InForce(now) && minute.Rate() > 0.9*v.Ceiling.Rate && !v.HasHotKey(split):
		// Its busy time is spent waiting for the outside system.
		v.speedAtLeast(v.Ceiling.Rate * dueShare(split, v.Parallelism))
	case busy < minBusyShare:
		v.speedAtLeast(minute.Rate() / fed / minBusyShare)
	case !v.Measured(), measured.FullMinute() && v.contradicted(minute):
		v.Records, v.Busy, v.Busiest = minute.In/p, minute.Busy, minute.Busiest
	default:
		v.scaleSums(1 - min(max(last.Busy, 0)/speedMemory, 1))
		v.Records, v.Busy, v.Busiest = v.Records+last.In/p, v.Busy+last.Busy, v.Busiest+last.Busiest
	}
	if v.Scaling.FromParallelism > 0 && v.Measured() && v.Busy > speedMemory/2 && !v.collapsed() {
		v.Scaling = v.scalingSoFar()
	}
	if minute.Rate() > 1.15*v.Ceiling.Rate {
		v.Ceiling = Ceiling{}
	}
	if v.FetchSpeed > 0 {
		v.FetchSpeed = max(v.FetchSpeed, minute.Rate()/p)
	}
}

// contradicted reports whether the last minute shows the learned speed to be plainly wrong where it matters: near the limit.
func (v *Vertex) contradicted(minute measure.Span) bool {
	expected := minute.Rate() / float64(v.Parallelism) / v.Records * v.Busiest
	if minute.Saturated() {
		return expected < 0.9 || expected > 1.15
	}
	return expected > 0.7 && minute.Share(minute.Busiest) < expected/2
}

func (v *Vertex) speedAtLeast(speed float64) {
	if !v.Measured() || v.speed() < speed {
		v.Records, v.Busy, v.Busiest = speed, 1, 1
	}
}
