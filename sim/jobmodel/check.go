package jobmodel

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/flinkscaler/flinkscaler/policies"
	"github.com/flinkscaler/flinkscaler/policies/yamlfile"
	"github.com/flinkscaler/flinkscaler/sim/trace"
)

// The most that a job model may hold.
const (
	MaxVertices   = 500
	MaxPartitions = 100_000
	// shareTolerance lets three sources have 0.33 each.
	shareTolerance = 0.02
)

// checker reports each mistake of a decoded file at its line.
type checker struct{ *yamlfile.File }

func (c checker) job(f *jobFile) {
	c.Require(&f.APIVersion, &f.Name, &f.Flink, &f.Deployment, &f.TaskManager, &f.Checkpoint, &f.RestartTime, &f.Vertices)
	if c.Written(&f.APIVersion) && f.APIVersion != apiVersion {
		c.Addf(&f.APIVersion, "apiVersion must be %s", apiVersion)
	}
	c.name(&f.Name)
	if c.Written(&f.Flink) && !f.Flink.AtLeast(1, 18) {
		c.Addf(&f.Flink, `flink: the simulator models 1.18 and later, not %s (1.20 needs its quotes, or a YAML tool may make 1.2 of it)`, f.Flink)
	}
	within(c, &f.PeakRate, "peakRate", 0.001, trace.MaxRate)
	within(c, &f.Noise, "noise", 0, 0.5)
	c.duration(&f.RestartTime, "restartTime", 0)

	tm := &f.TaskManager
	c.Require(&tm.Slots, &tm.CPU, &tm.Memory, &tm.StartTime)
	within(c, &tm.Slots, "slots", 1, 1024)
	within(c, &tm.CPU, "cpu", 0.01, 1024)
	c.duration(&tm.StartTime, "startTime", 0)

	c.Require(&f.Checkpoint.Interval, &f.Checkpoint.Duration)
	c.duration(&f.Checkpoint.Interval, "interval", time.Second)
	c.duration(&f.Checkpoint.Duration, "duration", 0)

	if c.Written(&f.Vertices) && (len(f.Vertices) == 0 || len(f.Vertices) > MaxVertices) {
		c.Addf(&f.Vertices, "a job has from 1 to %d vertices, not %d", MaxVertices, len(f.Vertices))
		return
	}
	for i := range f.Vertices {
		c.vertex(&f.Vertices[i])
		c.role(&f.Vertices[i])
		c.links(f.Vertices, i)
	}
	c.shares(f)
}

func (c checker) vertex(v *vertexFile) {
	c.Require(&v.Name, &v.Capacity)
	c.name(&v.Name)
	within(c, &v.Partitions, "partitions", 1, MaxPartitions)
	within(c, &v.Capacity, "capacity", 0.001, trace.MaxRate)
	within(c, v.Selectivity, "selectivity", 0, 1e6)
	within(c, v.Scaling, "scaling", 0.1, 1.5)
	within(c, &v.MaxParallelism, "maxParallelism", 1, policies.MaxParallelism)
	within(c, &v.Limit, "limit", 0, trace.MaxRate)
	within(c, v.CPU, "cpu", 0, 1024)
	if keyGroups := cmp.Or(v.MaxParallelism, DefaultMaxParallelism); keyGroups > 0 && v.Parallelism > keyGroups {
		c.Addf(&v.Parallelism, "parallelism %d is above maxParallelism, which is %d", v.Parallelism, keyGroups)
	} else {
		within(c, &v.Parallelism, "parallelism", 1, policies.MaxParallelism)
	}
}

// role checks that a vertex is either a source or fed by others.
func (c checker) role(v *vertexFile) {
	switch {
	case v.Partitions > 0 && len(v.Inputs) > 0:
		c.Addf(&v.Partitions, "partitions makes a vertex a source, and a source has no inputs; remove one of the two")
	case len(v.Inputs) > 0 && v.Share != nil:
		c.Addf(&v.Share, "only a source has a share of the trace; put the share of another vertex's output on the input")
	case len(v.Inputs) == 0 && !c.Written(&v.Partitions) && c.Line(&v.Inputs) == c.Line(v):
		// Inputs has its vertex's line unless it was written. Addf is silent if partitions was unreadable.
		c.Addf(&v.Partitions, "the vertex needs partitions, if it is a source, or else inputs")
	case len(v.Inputs) == 0 && !c.Written(&v.Partitions):
		c.Addf(&v.Inputs, "inputs is empty")
	}
}

func (c checker) links(vertices []vertexFile, i int) {
	find := func(name string) int {
		return slices.IndexFunc(vertices, func(v vertexFile) bool { return v.Name == name })
	}
	v := &vertices[i]
	if first := find(v.Name); first < i && v.Name != "" {
		c.Addf(&v.Name, "the name %.60q is already used on line %d", v.Name, c.Line(&vertices[first].Name))
	}
	for k := range v.Inputs {
		input := &v.Inputs[k]
		c.Require(&input.From, &input.Ship)
		switch from := find(input.From); {
		case !c.Written(&input.From):
		case from < 0:
			c.unknownVertex(input, vertices[:i])
		case from == i:
			c.Addf(&input.From, "a vertex cannot be its own input")
		case from > i:
			c.Addf(&input.From, "%.60q is defined below, on line %d; inputs come first", input.From, c.Line(&vertices[from].Name))
		case input.Ship == Forward && v.Parallelism > 0 && vertices[from].Parallelism > 0 && v.Parallelism != vertices[from].Parallelism:
			c.Addf(&v.Parallelism, "a forward edge needs the same parallelism at both ends, and %.60q has %d", input.From, vertices[from].Parallelism)
		}
	}
}

func (c checker) unknownVertex(input *inputFile, earlier []vertexFile) {
	names := make([]string, len(earlier))
	for i, v := range earlier {
		names[i] = v.Name
	}
	if nearest := yamlfile.Nearest(input.From, names); nearest != "" {
		c.Addf(&input.From, "no vertex is named %.60q; did you mean %.60q?", input.From, nearest)
	} else {
		c.Addf(&input.From, "no vertex is named %.60q", input.From)
	}
}

func (c checker) shares(f *jobFile) {
	shared, unshared := f.shares()
	for i := range f.Vertices {
		switch v := &f.Vertices[i]; {
		case v.Share == nil || len(v.Inputs) > 0:
		case unshared == 0 && math.Abs(shared-1) > shareTolerance:
			c.Addf(&v.Share, "the sources' shares add up to %.4g; they split the trace, so make that 1", shared)
			return
		case unshared > 0 && shared >= 1:
			c.Addf(&v.Share, "the shares add up to %.4g, which leaves nothing for the sources that state none; give every source its share", shared)
			return
		}
	}
}

func (c checker) name(name *string) {
	if c.Written(name) && strings.TrimSpace(*name) == "" {
		c.Addf(name, "name is empty")
	}
}

func (c checker) duration(field *time.Duration, key string, least time.Duration) {
	if c.Written(field) && (*field < least || *field > 24*time.Hour) {
		c.Addf(field, "%s must be from %s to 24h", key, least)
	}
}

func within[T ~int | ~float64](c checker, field *T, key string, least, most T) {
	if field != nil && c.Written(field) && (*field < least || *field > most) {
		plain := func(n T) string { return strconv.FormatFloat(float64(n), 'g', 10, 64) }
		c.Addf(field, "%s must be from %s to %s, not %s", key, plain(least), plain(most), plain(*field))
	}
}
