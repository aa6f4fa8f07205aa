package model

import "time"

const (
	// A yield above fullYield is within the error of measurement, and one below leastYield is a stall that no size would cure.
	fullYield, leastYield = 0.92, 0.5
	yieldExpiry           = 6 * time.Hour
)

// Yield is the share of its predicted capacity that the job delivered when it last ran flat out.
// It covers whatever busy times do not show, such as a full network.
type Yield struct {
	Share float64   `json:"share"`
	At    time.Time `json:"at"`
}

// LearnYield takes in the best that the job did while flat out, as a share of the prediction.
func (j *Job) LearnYield(share float64, now time.Time) {
	if j.Yield = (Yield{}); share < fullYield {
		j.Yield = Yield{Share: max(share, leastYield), At: now}
	}
}

// Factor is 1 unless a shortfall has been seen of late.
func (y Yield) Factor(now time.Time) float64 {
	if y.Share < leastYield || y.Share > 1 || now.Sub(y.At).Abs() >= yieldExpiry {
		return 1
	}
	return y.Share
}
