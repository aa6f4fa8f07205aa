package report

import (
	"bytes"
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/flinkscaler/flinkscaler/policies/yamlfile"
	"github.com/flinkscaler/flinkscaler/scaler/chart"
	"github.com/flinkscaler/flinkscaler/scaler/words"
	"github.com/flinkscaler/flinkscaler/sim"
)

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	pageCSS template.CSS
)

// maxListed bounds the rescales listed for one controller, so that a year's page stays small.
const maxListed = 1000

type page struct {
	Job           string
	Facts, Notes  []string
	Findings      []string
	Tiles         []tile
	Columns       []column
	Controllers   []controller
	Subject       int
	CSS, ChartCSS template.CSS
	Script        template.JS
}

type tile struct{ Title, Value, Detail string }

type controller struct {
	Name, Meaning, Detail string
	Color                 chart.Color
	Cells                 []cell
	Overview              []template.HTML
	Charts                []template.HTML
	CloseUp               []template.HTML
	Reasons               []reasonCount
	Changes               []change
	Unlisted              int
}

type cell struct {
	Text string
	// Percent is of the largest value in the column.
	Percent int
}

type reasonCount struct {
	Reason string
	Count  int
}

type change struct {
	At, Reason, Message, TaskManagers, Vertices string
	Color                                       chart.Color
}

// legend describes the controllers that the page may meet.
var legend = map[string]struct {
	color   chart.Color
	meaning string
}{
	product:        {chart.Blue, "the sidecar's own code, with this policy"},
	"apache":       {chart.Orange, "the Apache autoscaler's rules, at their defaults"},
	"apache-tuned": {chart.Pink, "the Apache autoscaler's rules, tuned to this case afterwards"},
	"hpa":          {chart.Purple, "reactive mode under the Kubernetes HPA, at 70% CPU"},
	"static":       {chart.Teal, "the smallest fixed size that is never late, or else the largest"},
	"hindsight":    {chart.Green, "a plan made with the whole trace known: a yardstick, not an option"},
}

func colorOf(result sim.Result) chart.Color {
	return cmp.Or(legend[result.Controller].color, chart.Blue)
}

// SaveHTML writes the page to a file.
func (r Report) SaveHTML(path string) error {
	var text bytes.Buffer
	if err := r.WriteHTML(&text); err != nil {
		return err
	}
	return os.WriteFile(path, text.Bytes(), 0o666)
}

// WriteHTML writes a page that needs no other file and no network.
func (r Report) WriteHTML(w io.Writer) error {
	layout, err := template.New("page").Parse(pageSource)
	if err != nil {
		return err
	}
	p := page{
		Job: r.Case.Job.Name, Facts: r.facts(), Notes: r.Case.Trace.Notes, Findings: r.findings(), Tiles: r.tiles(),
		Columns: r.columns(), Subject: r.subject(), CSS: pageCSS, ChartCSS: chart.CSS, Script: chart.Script,
	}
	for _, result := range r.Results {
		c := controller{
			Name: result.Controller, Meaning: legend[result.Controller].meaning, Detail: result.Detail,
			Color: colorOf(result), Cells: r.cells(result),
			Charts: r.charts(result), CloseUp: r.closeUp(result), Reasons: countReasons(result),
			Changes: r.changes(result), Unlisted: max(0, len(result.Changes)-maxListed),
		}
		if len(r.Results) > 1 {
			c.Overview = r.overview(result)
		}
		p.Controllers = append(p.Controllers, c)
	}
	return layout.Execute(w, p)
}

func (r Report) facts() []string {
	job, tm := r.Case.Job, r.Case.Job.TaskManager
	return []string{
		r.TraceName,
		words.Period(r.Case.Trace.Duration()) + " from " + r.Case.Trace.Start.UTC().Format("2 Jan 2006 15:04 MST"),
		"lag goal " + yamlfile.FormatDuration(r.goal()),
		fmt.Sprintf("Flink %s, %s", job.Flink, job.Deployment),
		fmt.Sprintf("TaskManager: %d slots, %g cores, %s GiB", tm.Slots, tm.CPU, Figure(float64(tm.MemoryBytes)/(1<<30))),
	}
}

func (r Report) tiles() []tile {
	s := r.Results[r.subject()]
	paid := tile{"TaskManager-hours", Figure(s.TaskManagerHours), Figure(s.TaskManagerHours/(s.Minutes/60)) + " TaskManagers on average"}
	if r.Price.Known() {
		paid = tile{"Cost", r.Price.Format(r.Cost(s)), paid.Value + " TaskManager-hours"}
	}
	return []tile{
		paid,
		{"Late minutes", Figure(s.LateMinutes), "peak lag " + words.Seconds(s.MaxLagSeconds)},
		{"Rescales", Figure(float64(s.Rescales)), Figure(RescalesPerDay(s)) + " a day"},
		{"Overhead", Number(s.Overhead, 2), "paid for " + words.Percent(1+s.IdleShare()) + " of the slots needed"},
	}
}

func (r Report) cells(result sim.Result) []cell {
	var cells []cell
	for _, c := range r.columns() {
		largest := 1e-9
		for _, other := range r.Results {
			largest = max(largest, c.value(other))
		}
		cells = append(cells, cell{c.format(c.value(result)), int(100 * max(0, c.value(result)) / largest)})
	}
	return cells
}

func countReasons(result sim.Result) []reasonCount {
	counts := map[string]int{}
	for _, c := range result.Changes[min(1, len(result.Changes)):] {
		counts[c.Reason]++
	}
	var reasons []reasonCount
	for _, reason := range slices.Sorted(maps.Keys(counts)) {
		reasons = append(reasons, reasonCount{reason, counts[reason]})
	}
	slices.SortStableFunc(reasons, func(a, b reasonCount) int { return b.Count - a.Count })
	return reasons
}

func (r Report) changes(result sim.Result) []change {
	var changes []change
	var before sim.Change
	for _, c := range result.Changes[:min(maxListed, len(result.Changes))] {
		changes = append(changes, change{
			At: c.At.UTC().Format("Mon 2 Jan 15:04"), Reason: c.Reason, Message: c.Message,
			TaskManagers: fromTo(before.TaskManagers, c.TaskManagers), Vertices: r.movedVertices(before, c), Color: direction(before, c),
		})
		before = c
	}
	return changes
}

func (r Report) movedVertices(before, after sim.Change) string {
	const mostNamed, longestName = 6, 40
	var moved []string
	for _, v := range r.Case.Job.Vertices {
		if from, to := before.Parallelism[v.Name], after.Parallelism[v.Name]; from != to {
			name := []rune(v.Name)
			if len(name) > longestName {
				name = append(name[:longestName], '…')
			}
			moved = append(moved, string(name)+" "+fromTo(from, to))
		}
	}
	if len(moved) > mostNamed {
		moved = append(moved[:mostNamed], fmt.Sprintf("%d more", len(moved)-mostNamed))
	}
	return strings.Join(moved, " · ")
}

func fromTo(from, to int) string {
	if from == 0 || from == to {
		return fmt.Sprint(to)
	}
	return fmt.Sprintf("%d → %d", from, to)
}

func direction(before, after sim.Change) chart.Color {
	switch {
	case before.TaskManagers == 0 || before.TaskManagers == after.TaskManagers:
		return chart.Grey
	case before.TaskManagers < after.TaskManagers:
		return chart.Orange
	}
	return chart.Green
}
