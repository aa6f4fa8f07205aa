package status

import (
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/flinkscaler/flinkscaler/scaler"
	"github.com/flinkscaler/flinkscaler/scaler/decision"
	"github.com/flinkscaler/flinkscaler/scaler/status/statustest"
)

func TestUnknownLagIsAGap(t *testing.T) {
	set := func(past []decision.PastPoint, unknown bool) {
		for i := range past {
			past[i].LagSeconds, past[i].LagUnknown = 0, unknown
		}
	}
	for name, c := range map[string]struct {
		edit    func(*decision.JobStatus)
		strokes int
	}{
		"no lag":         {func(j *decision.JobStatus) { set(j.Past, false); j.LagSeconds = nil }, 1},
		"unknown a time": {func(j *decision.JobStatus) { set(j.Past[100:110], true) }, 2},
		"never known":    {func(j *decision.JobStatus) { set(j.Past, true); j.LagSeconds = nil }, 0},
		"not measured":   {func(j *decision.JobStatus) { j.Past = slices.Delete(j.Past, 100, 101) }, 2},
	} {
		job := statustest.Job("orders", 1)
		c.edit(&job)
		drawn := chartsOf(&Job{Summary: summaryOf(&job, false), Past: job.Past}, statustest.Now).Lag
		_, path, _ := strings.Cut(string(drawn), `class="line" d="`)
		if path, _, _ = strings.Cut(path, `"`); strings.Count(path, "M") != c.strokes {
			t.Errorf("%s: want %d strokes, got %q", name, c.strokes, path)
		}
	}
}

func TestOutsideTextIsNoMarkup(t *testing.T) {
	const name = "\"'></title></svg><zz onload=x>`<zz>`&job=other#"
	for _, vertices := range []int{3, 2 * mostCards} {
		job := statustest.Job(name, vertices)
		job.ID, job.Latest.Message, job.Rescales[0].ResultMessage = name+"id", name, name
		view := statustest.View(job, statustest.Job("other", 1))
		view.Faults = []scaler.Fault{{Part: scaler.PartPolicy, Message: name}}
		view.Restraint.Reason, view.Restraint.Message = decision.InvalidPolicy, name
		server, address := serve(t, view)
		server.Journal.Decided(t.Context(), job.Latest)
		for _, asked := range []string{"", name, name + "unknown"} {
			_, page := get(t, address+"/?job="+url.QueryEscape(asked))
			if contains(t, page, "&lt;zz"); strings.Contains(page, "<zz") || strings.Contains(page, `"'>`) || strings.Contains(page, "&job=other") {
				t.Errorf("job %q: the name got through as markup:\n%s", asked, page)
			}
		}
	}
}
