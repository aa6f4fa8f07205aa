// Package model learns what a job can do: each vertex's capacity against its parallelism,
// how records flow through the graph, and what a rescale costs.
package model

import "math"

// Curve is a vertex's capacity against its parallelism.
type Curve struct {
	// Speed is what one subtask does per busy second at Parallelism; +Inf for a vertex with nothing to do.
	Speed       float64
	Parallelism int
	// Up and Down are the exponents by which Speed follows the parallelism, above and below Parallelism; 0 is linear.
	Up, Down float64
	// Split is the number of partitions or key groups that the subtasks share; 0 where records are spread evenly.
	Split int
	// Uneven is how much more than its due the busiest subtask gets, apart from Hot.
	Uneven float64
	// Hot is the share of the records that one subtask gets at any parallelism.
	Hot float64
	// Ceiling is a capacity that more subtasks were found not to raise; +Inf if there is none.
	Ceiling float64
}

// Capacity is the rate at which the busiest of p subtasks is fully busy.
func (c *Curve) Capacity(p int) float64 { return min(c.OwnCapacity(p), c.Ceiling) }

// OwnCapacity is Capacity without the ceiling.
func (c *Curve) OwnCapacity(p int) float64 { return c.speedAt(p) / c.busiestShare(p) }

// HotLimit is the capacity that the hot key would allow with a subtask to itself.
func (c *Curve) HotLimit(p int) float64 { return c.speedAt(p) / c.Hot }

func (c *Curve) speedAt(p int) float64 {
	if p == c.Parallelism {
		return c.Speed
	}
	exponent := c.Up
	if p < c.Parallelism {
		exponent = c.Down
	}
	return c.Speed * math.Exp(exponent*math.Log(float64(p)/float64(c.Parallelism)))
}

func (c *Curve) busiestShare(p int) float64 {
	return min(c.Hot+(1-c.Hot)*c.Uneven*dueShare(c.Split, p), 1)
}

// Fullest is the number of partitions or key groups on the fullest of p subtasks.
func Fullest(split, p int) int { return (split + p - 1) / p }

// dueShare is the fullest subtask's share of the records if every partition or key group has as many.
func dueShare(split, p int) float64 {
	if split == 0 {
		return 1 / float64(p)
	}
	return float64(Fullest(split, p)) / float64(split)
}
