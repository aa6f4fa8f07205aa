package targets

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// ordinal splits the name of a StatefulSet's pod. The set is empty for a name of any other form.
func (p pod) ordinal() (set string, n int) {
	name := p.Metadata.Name
	dash := strings.LastIndex(name, "-")
	n, err := strconv.Atoi(name[dash+1:])
	if err != nil || dash < 0 {
		return "", 0
	}
	return name[:dash], n
}

// fromOrdinal returns the pods that a StatefulSet removes when it goes from replicas to count, the first to go first.
// Counting from the top would not do: pods may be missing there, or left over from an earlier shrink.
func fromOrdinal(members []member, replicas, count int) []member {
	if len(members) == 0 {
		return nil
	}
	ordinal := func(m member) int {
		_, n := m.ordinal()
		return n
	}
	slices.SortFunc(members, func(a, b member) int { return cmp.Compare(ordinal(b), ordinal(a)) })
	// The scale subresource does not show spec.ordinals.start. With pods missing this is too low, which takes more for leaving.
	// It is too high only while the lowest pod is missing and another is left over at the top.
	start := min(ordinal(members[len(members)-1]), max(ordinal(members[0])-replicas+1, 0))
	return slices.DeleteFunc(members, func(m member) bool { return m.gone() || ordinal(m) < start+count })
}
