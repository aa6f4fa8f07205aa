package faults

import (
	"flag"
	"fmt"
	"runtime/debug"
	"strconv"
	"sync/atomic"
	"testing"
)

var (
	seeds     = flag.Int("seeds", 0, "how many seeds to run; 0 runs the rare ones")
	firstSeed = flag.Int("seed", 1, "the first seed")
	story     = flag.Bool("story", false, "print each run's log")
)

// rareSeeds each meet a situation that comes up once in thousands of runs.
var rareSeeds = []int{
	649,  // A vertex with two inputs is overloaded from its first sample on.
	3728, // A job stays behind although its busy times say that it could keep up.
	4555, // The sidecar is killed after a rescale, which its stored state does not show.
	7782, // An undo that keeps to a new minimum would pass the budget.
	8646, // A redeploy has fewer partitions.
	9186, // A TaskManager's slot count is missing as spare ones are removed.
}

func TestFaults(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(800))
	var chosen []int
	for i := range *seeds {
		chosen = append(chosen, *firstSeed+i)
	}
	if *seeds == 0 {
		chosen = rareSeeds
	}
	var rescales, kills, spoiled atomic.Int64
	t.Cleanup(func() {
		t.Logf("%d seeds: %d rescales, %d kills, %d spoiled replies", len(chosen), rescales.Load(), kills.Load(), spoiled.Load())
	})
	for _, seed := range chosen {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			w := run(t, draw(t, seed))
			rescales.Add(int64(w.rescales()))
			kills.Add(int64(w.kills))
			spoiled.Add(int64(w.wire.spoiled))
			if *story {
				fmt.Print(w.story())
			} else if t.Failed() {
				t.Logf("to see why: go test ./sim/faults -seed %d -seeds 1 -story", seed)
			}
		})
	}
}
