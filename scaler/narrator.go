package scaler

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/flinkscaler/flinkscaler/metrics"
	"github.com/flinkscaler/flinkscaler/policies"
	"github.com/flinkscaler/flinkscaler/scaler/core"
	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/scaler/words"
)

// remindEvery is how often the log repeats a decision or a fault that has not changed.
const remindEvery = 10 * time.Minute

// rewordEvery limits how often advice is logged for new wording alone.
const rewordEvery = 20 * time.Second

// narrator tells the log and the listeners what is new.
type narrator struct {
	log       *zap.Logger
	listeners []Listener
	told      map[string]told
	restraint *core.Restraint
	// checked holds, by job id, the policy whose vertex rules were last checked against the job.
	checked map[string]*policies.Policy
}

type told struct {
	kind             decision.Kind
	reason           decision.Reason
	slots            int
	logged           string
	loggedAt, seenAt time.Time
}

func (n *narrator) introduce(snapshot *metrics.Snapshot) {
	cluster := &snapshot.Cluster
	n.log.Info("Connected to Flink",
		zap.String("version", cluster.Version.String()),
		zap.Int("jobs", len(snapshot.Jobs)), zap.Int("taskManagers", len(cluster.TaskManagers)),
		zap.Bool("session", cluster.Session), zap.Bool("elastic", cluster.Elastic))
}

// checkRules names the vertex rules that match nothing, since a misspelt limit would otherwise be silent.
func (n *narrator) checkRules(policy *policies.Policy, jobs []metrics.Job) {
	checked := make(map[string]*policies.Policy, len(jobs))
	for i := range jobs {
		job := &jobs[i]
		if checked[job.ID] = n.checked[job.ID]; checked[job.ID] == policy || len(job.Vertices) == 0 {
			continue
		}
		checked[job.ID] = policy
		names := make([]string, len(job.Vertices))
		for k := range names {
			names[k] = job.Vertices[k].Name
		}
		if unmatched := policy.Job(job.Name).UnmatchedVertexRules(names); len(unmatched) > 0 {
			n.log.Warn("A vertex rule of the policy matches no vertex of the job",
				zap.String("job", job.Name), zap.Strings("rules", unmatched), zap.Strings("vertices", names))
		}
	}
	n.checked = checked
}

func (n *narrator) tell(ctx context.Context, now time.Time, decisions []decision.Decision) {
	if n.told == nil {
		n.told = map[string]told{}
	}
	for _, d := range decisions {
		last := n.told[d.JobID]
		news := d.Kind != last.kind || d.Reason != last.reason || d.Kind == decision.Rescale ||
			d.Kind == decision.Advice && d.To.Slots != last.slots
		silence := now.Sub(last.loggedAt).Abs()
		// The reason of advice says why nothing is written, so only its wording shows that the finding has changed.
		reworded := d.Kind == decision.Advice && silence >= rewordEvery && wording(d.Message) != wording(last.logged)
		switch {
		case news || reworded || silence >= remindEvery:
			n.write(zap.InfoLevel, d)
			last.logged, last.loggedAt = d.Message, now
		case n.log.Level().Enabled(zap.DebugLevel):
			n.write(zap.DebugLevel, d)
		}
		n.told[d.JobID] = told{kind: d.Kind, reason: d.Reason, slots: d.To.Slots, logged: last.logged, loggedAt: last.loggedAt, seenAt: now}
		if news {
			for _, listener := range n.listeners {
				listener.Decided(ctx, d)
			}
		}
	}
	maps.DeleteFunc(n.told, func(_ string, t told) bool { return !t.seenAt.Equal(now) })
}

func (n *narrator) write(level zapcore.Level, d decision.Decision) {
	fields := []zap.Field{
		zap.String("job", d.Job), zap.String("kind", string(d.Kind)), zap.String("reason", string(d.Reason)), zap.String("jobId", d.JobID),
	}
	if len(d.To.Vertices) > 0 {
		fields = append(fields, zap.Int("fromSlots", d.From.Slots), zap.Int("toSlots", d.To.Slots),
			zap.Ints("from", parallelisms(d.From.Vertices)), zap.Ints("to", parallelisms(d.To.Vertices)))
	}
	if len(d.Trail) > 0 {
		steps := make([]string, len(d.Trail))
		for i, step := range d.Trail {
			steps[i] = fmt.Sprintf("%s %d->%d", step.Reason, step.From, step.To)
		}
		fields = append(fields, zap.Strings("trail", steps))
	}
	if d.Kind == decision.Done && d.Reason != decision.Rescaled {
		level = zap.WarnLevel
	}
	// The console format escapes fields but not the message, in which a vertex's name could forge a line.
	n.log.Log(level, words.Printable(d.Message), fields...)
}

// figures matches a number with its sign and unit.
var figures = regexp.MustCompile(`\S*\d\S*`)

func wording(message string) string { return figures.ReplaceAllString(message, "") }

func parallelisms(vertices []decision.VertexSize) []int {
	values := make([]int, len(vertices))
	for i, vertex := range vertices {
		values[i] = vertex.Parallelism
	}
	return values
}

func (n *narrator) tellRestraint(restraint core.Restraint) {
	if n.restraint != nil && *n.restraint == restraint {
		return
	}
	n.restraint = &restraint
	if restraint == (core.Restraint{}) {
		n.log.Info("Acting on the policy")
		return
	}
	n.log.Warn("Advising only: "+restraint.Message, zap.String("reason", string(restraint.Reason)))
}
