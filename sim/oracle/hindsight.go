package oracle

import (
	"context"

	"github.com/flinkscaler/flinkscaler/sim"
)

// cautions are the shares of the lag goal and of the capacity that the search counts on. It takes the job for one
// queue with a steady rate, so it misses noise, and sources that fall behind unevenly. The cluster picks among the plans.
var cautions = []caution{{0.97, 1}, {0.85, 0.995}, {0.68, 0.99}, {0.45, 0.99}, {0.2, 0.98}}

// negligible is a difference in overhead that is not worth another search.
const negligible = 0.001

type caution struct{ lag, capacity float64 }

// Hindsight runs the best plan that it finds with the whole trace known.
func Hindsight(ctx context.Context, c *sim.Case, progress sim.Progress) (sim.Result, error) {
	p, err := newProblem(c)
	if err != nil {
		return sim.Result{}, err
	}
	p.thinSizes()
	var best sim.Result
	var unavoidable float64
	for i, caution := range cautions {
		search := newSearch(p, caution)
		plan, err := search.run(ctx, progress.Part(i, len(cautions)))
		if err != nil {
			return sim.Result{}, err
		}
		result, err := sim.Run(ctx, c, p.script(HindsightName, plan), nil)
		if err != nil {
			return sim.Result{}, err
		}
		if i == 0 {
			unavoidable = search.lateMinutes
		}
		if i == 0 || result.Overhead < best.Overhead {
			best = result
		}
		// More caution can only save the late minutes that the first search did not foresee.
		if sim.LateMinutePrice*(result.LateMinutes-unavoidable)/result.Minutes < negligible {
			break
		}
	}
	progress.Part(0, 1)(1)
	return best, nil
}

// thinSizes drops sizes that cost less than 2% more than the one before, which bounds the search on a large cluster.
func (p *problem) thinSizes() {
	kept := p.sizes[:1]
	for i, s := range p.sizes[1:] {
		if 50*s.taskManagers >= 51*kept[len(kept)-1].taskManagers || s.taskManagers <= 64 || i == len(p.sizes)-2 {
			kept = append(kept, s)
		}
	}
	p.sizes = kept
}
