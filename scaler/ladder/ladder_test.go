package ladder_test

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/scaler/ladder"
	"github.com/flinkscaler/flinkscaler/scaler/model"
)

// vertex does speed records a second on each subtask, and scales linearly.
func vertex(node model.Node, speed float64) ladder.Vertex {
	v := ladder.Vertex{
		Node: node, Current: 1, Min: 1, Max: 200, KeyGroups: 200, MaxReason: decision.ParallelismCap, DivisorsOnly: true,
		Curve: model.Curve{Speed: speed, Parallelism: 1, Split: node.Split, Uneven: 1, Ceiling: math.Inf(1)},
	}
	if node.Source && node.Split > 0 {
		v.Max, v.MaxReason = node.Split, decision.PartitionLimit
	}
	return v
}

func source(partitions int, speed float64) ladder.Vertex {
	return vertex(model.Node{Source: true, Split: partitions}, speed)
}

func build(options ladder.Options, vertices ...ladder.Vertex) *ladder.Ladder {
	options.Granule, options.MaxUtilization = max(options.Granule, 1), 0.9
	if options.MaxSlots == 0 {
		options.MaxSlots = 1000
	}
	var l ladder.Ladder
	l.Build(vertices, options)
	return &l
}

func slotsOf(l *ladder.Ladder) (slots []int) {
	for _, rung := range l.Rungs {
		slots = append(slots, rung.Slots)
	}
	return slots
}

func TestSizesWorthHaving(t *testing.T) {
	balanced := func(partitions int) ladder.Vertex {
		v := source(partitions, 100)
		v.DivisorsOnly = false
		return v
	}
	for name, c := range map[string]struct {
		vertex  ladder.Vertex
		options ladder.Options
		want    []int
	}{
		"divisors of the partitions":          {source(12, 100), ladder.Options{}, []int{1, 2, 3, 4, 6, 12}},
		"a prime count":                       {source(7, 100), ladder.Options{}, []int{1, 7}},
		"balanced lowers the fullest subtask": {balanced(7), ladder.Options{}, []int{1, 2, 3, 4, 7}},
		"whole TaskManagers":                  {source(12, 100), ladder.Options{Granule: 4}, []int{4, 8, 12}},
		"within the budget":                   {source(12, 100), ladder.Options{MaxSlots: 11}, []int{1, 2, 3, 4, 6}},
		"reactive":                            {source(12, 100), ladder.Options{Granule: 2, Reactive: true}, []int{2, 4, 6, 12}},
	} {
		if got := slotsOf(build(c.options, c.vertex)); !slices.Equal(got, c.want) {
			t.Errorf("%s: slots %v, want %v", name, got, c.want)
		}
	}
}

func TestKeyGroups(t *testing.T) {
	keyed := vertex(model.Node{Keyed: true, Split: 128}, 100)
	keyed.Max = 128
	slots := slotsOf(build(ladder.Options{}, keyed))
	if got, want := slots[len(slots)-4:], []int{32, 43, 64, 128}; !slices.Equal(got, want) {
		t.Errorf("largest sizes %v, want %v", got, want)
	}
}

func TestAssignment(t *testing.T) {
	work := vertex(model.Node{Tie: 1}, 100)
	sink := vertex(model.Node{Tie: 2, Sink: true}, 1000)
	l := build(ladder.Options{HeldSlots: 50}, source(12, 1000), work, sink)
	if got, want := l.Assign(l.Carrying(900, 0)), []int{6, 10, 2}; !slices.Equal(got, want) {
		t.Errorf("a source gets room and a sink what it needs: got %v, want %v", got, want)
	}

	sink.Tie = 1
	l = build(ladder.Options{HeldSlots: 50}, source(12, 1000), work, sink)
	if got, want := l.Assign(l.Carrying(900, 0)), []int{6, 10, 10}; !slices.Equal(got, want) {
		t.Errorf("a forward edge ties its ends: got %v, want %v", got, want)
	}

	roomy := source(12, 1000)
	roomy.Current = 3
	l = build(ladder.Options{HeldSlots: 4}, roomy, work)
	if got, want := l.Assign(l.Carrying(900, 0)), []int{3, 10}; !slices.Equal(got, want) {
		t.Errorf("growing leaves a source that has room alone: got %v, want %v", got, want)
	}

	work.Group = 1
	l = build(ladder.Options{}, source(12, 300), work)
	if rung := l.Rungs[l.Carrying(900, 0)]; rung.Slots != 14 {
		t.Errorf("slot sharing groups add up: got %d slots, want 4 + 10", rung.Slots)
	}
}

func TestACappedVertexCapsTheLadder(t *testing.T) {
	sink := vertex(model.Node{Tie: 1, Sink: true}, 500)
	sink.Max = 4
	l := build(ladder.Options{}, vertex(model.Node{Source: true}, 100), sink)
	if got, want := l.Assign(len(l.Rungs)-1), []int{23, 4}; !slices.Equal(got, want) {
		t.Errorf("the rest is sized for what the sink takes: got %v, want %v", got, want)
	}
	if want := (ladder.Limit{Vertex: 1, Reason: decision.ParallelismCap}); l.Limit != want {
		t.Errorf("limit %v, want %v", l.Limit, want)
	}
}

func TestCPULimitsComfort(t *testing.T) {
	l := build(ladder.Options{CPUComfort: 25}, vertex(model.Node{Source: true}, 100))
	if got := l.Rungs[l.Carrying(320, 0)].Slots; got != 13 {
		t.Errorf("got %d slots, want 13", got)
	}
}

func TestMoreSubtasksOnOneTaskManagerGetNoMoreCPU(t *testing.T) {
	l := build(ladder.Options{Granule: 4, CPUCapacity: 150}, source(12, 100))
	var got []float64
	for _, rung := range l.Rungs {
		got = append(got, rung.Capacity)
	}
	// The rungs use 4, 6 and 12 slots.
	if want := []float64{150, 225, 450}; !slices.Equal(got, want) {
		t.Errorf("capacities %v, want %v", got, want)
	}
}

func TestTiedVerticesWithDifferentKeyGroupsCanGrow(t *testing.T) {
	first, second := vertex(model.Node{Keyed: true, Split: 128}, 100), vertex(model.Node{Keyed: true, Split: 120}, 100)
	first.Max, second.Max = 128, 120
	if slots := slotsOf(build(ladder.Options{}, first, second)); !slices.Contains(slots, 43) || !slices.Contains(slots, 64) {
		t.Errorf("slots %v", slots)
	}
}

func TestEveryRungIsSafeAndBetterThanTheLast(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		vertices := []ladder.Vertex{source(rapid.IntRange(1, 60).Draw(t, "partitions"), rapid.Float64Range(1, 1e4).Draw(t, "speed"))}
		nodes := []model.Node{vertices[0].Node}
		for i := range rapid.IntRange(0, 4).Draw(t, "more") {
			node := model.Node{Tie: i + 1, Group: rapid.IntRange(0, 1).Draw(t, "group"), Keyed: rapid.Bool().Draw(t, "keyed")}
			if node.Keyed {
				node.Split = 128
			}
			v := vertex(node, rapid.Float64Range(1, 1e4).Draw(t, "speed"))
			v.Max = rapid.IntRange(1, 128).Draw(t, "max")
			v.Min = rapid.IntRange(1, v.Max).Draw(t, "min")
			vertices, nodes = append(vertices, v), append(nodes, node)
		}
		l := build(ladder.Options{Granule: rapid.IntRange(1, 8).Draw(t, "granule"), MaxSlots: rapid.IntRange(1, 300).Draw(t, "budget")}, vertices...)
		for i, rung := range l.Rungs {
			parallelism := l.Assign(i)
			for v, p := range parallelism {
				if p < vertices[v].Min || p > vertices[v].Max || vertices[v].Curve.Capacity(p) < rung.Capacity*0.999 {
					t.Fatalf("rung %+v gives vertex %d a parallelism of %d", rung, v, p)
				}
			}
			if vertices[0].Split%parallelism[0] != 0 || model.Slots(nodes, func(v int) int { return parallelism[v] }) > rung.Slots {
				t.Fatalf("rung %+v is assigned %v", rung, parallelism)
			}
			if i > 0 && (rung.Slots <= l.Rungs[i-1].Slots || rung.Comfort < l.Rungs[i-1].Comfort) {
				t.Fatalf("rung %+v follows %+v", rung, l.Rungs[i-1])
			}
		}
	})
}
