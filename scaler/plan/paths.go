package plan

import "github.com/flinkscaler/flinkscaler/scaler/forecast"

// block is the steps that are taken together beyond the first hour, where only their peak matters.
const block = 3

// paths follows each past error through a stretch, noting the sizes that it outgrows.
type paths struct {
	// limits holds each size's limit plus the offset, up to the first size that cannot be outgrown.
	limits []float32
	offset float64
	// holding is each path's smallest size not yet outgrown, and limit that size's entry in limits.
	holding [forecast.Paths]int
	limit   [forecast.Paths]float32
}

// advance lays the errors over a load. Sizes below smallest are out of the running, and are not counted.
func (p *paths) advance(load float64, misses *[forecast.Paths]float32, smallest int, tracks []track) {
	expected := float32(load + p.offset)
	for path, miss := range misses {
		if rate := expected * miss; rate > p.limit[path] {
			size := max(p.holding[path], smallest)
			for ; rate > p.limits[size]; size++ {
				tracks[size].outgrown++
			}
			p.holding[path], p.limit[path] = size, p.limits[size]
		}
	}
}

// poolMisses gives the largest error of the block that begins at each step.
func poolMisses(misses, pooled *forecast.Misses) {
	for step := range forecast.Horizon - block + 1 {
		first, second, third := &misses[step], &misses[step+1], &misses[step+2]
		for path := range forecast.Paths {
			pooled[step][path] = max(first[path], second[path], third[path])
		}
	}
}
