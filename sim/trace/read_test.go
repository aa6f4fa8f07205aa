package trace

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

func berlin(t testing.TB) *time.Location {
	zone, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

// describe writes a trace as "start +seconds=rate,rate ...".
func describe(t *Trace) string {
	text := t.Start.Format(time.RFC3339)
	for i, seconds := range t.Seconds {
		var rates []string
		for _, column := range t.Columns {
			rates = append(rates, fmt.Sprintf("%.9g", column.Rates[i]))
		}
		text += fmt.Sprintf(" +%g=%s", seconds, strings.Join(rates, ","))
	}
	return text
}

const clean = "2025-03-14T13:00:00Z +0=1200.5 +60=900"

// spellings all mean the same as clean.
var spellings = map[string]string{
	"clean":             "timestamp,value\n2025-03-14T13:00:00Z,1200.5\n2025-03-14T13:01:00Z,900\n",
	"no header":         "2025-03-14T13:00:00Z,1200.5\n2025-03-14T13:01:00Z,900",
	"Grafana for Excel": "\uFEFFsep=,\r\n\"Time\",\"sum(rate(x{a=\"\"b\"\"}[5m]))\"\r\n2025-03-14 13:00:00,1.2005 K\r\n2025-03-14 13:01:00,900\r\n",
	"Grafana units":     "Time,in\n1741957200000,1.2005K ops/s\n1741957260000,54 K c/m\n",
	"Grafana 6":         "Series;Time;Value\norders;2025-03-14T14:00:00+01:00;1200.5\norders;2025-03-14T14:01:00+01:00;900\n",
	"German":            "Last der Woche;\n;\nZeit;Wert\n14.03.2025 13:00;1.200,5\n\n;\n14.03.25 13:01;900\nSumme;2.100,5\n",
	"French":            "Date;Heure;Débit\n14/03/2025;13:00;1\u202f200,5\n14/03/2025;13:01;900\n",
	"American":          "Exported,3/15/2025\nTIME,RATE\n3/14/25 1:00 PM,\"1,200.5\"\n3/14/25 1:01:00 pm, 900 \n",
	"month names":       "t\tv\nMar 14, 2025 @ 13:00:00.000\t1'200.5\nFriday, 14th MARCH 2025 08:01 -0500\t9e2\n",
	"compact":           "t|v\n20250314T130000Z|1200.5\n20250314130100|900\n",
	"newest first":      "value,time\n900,1741957260\n1200.5,1741957200.000\n",
	"pandas":            ",ts,v\n0,2025-03-14 13:00:00+00:00,1200.5\n1,2025-03-14 13:01:00+00:00,900.0\n",
	"nanoseconds":       "# from InfluxDB\rtime,v\r1741957200000000000,1200.5\r1741957260000000000,900\r",
	"joined exports":    "t,v,\n1741957200,1200.5,\n\uFEFFt,v,\n1741957200,1200.5,\n1741957260,900,\n",
	"empty ends":        "t,v\n1741957140,\n1741957200,1200.5\n1741957260,900\n1741957320,NaN\n",
	"per minute":        "t,records/min\n1741957200,72030\n1741957260,54000\n",
	"Prometheus":        `{"status":"success","data":{"resultType":"matrix","result":[{"metric":{},"values":[[1741957200,"1200.5"],[1741957230,"NaN"],[1741957260,"900"]]}]}}`,
	"promtool":          `[{"metric":{"a":"b"},"values":[ [ 1741957200, "1200.5" ], [1741957260.0, "900"]]}]`,
}

func TestSpellingsGiveTheSameTrace(t *testing.T) {
	for name, text := range spellings {
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.TrimPrefix(text, "\uFEFF"))
		if err != nil {
			t.Fatal(err)
		}
		for _, text := range []string{text, wide} {
			if tr, err := Read("f", strings.NewReader(text), Options{}); err != nil {
				t.Errorf("%s: %v", name, err)
			} else if got := describe(tr); got != clean {
				t.Errorf("%s: got %s", name, got)
			}
		}
	}
}

const twoSeries = `[{"metric":{"job":"j","topic":"a"},"values":[[1741957200,"1"],[1741957260,"2"],[1741957320,"3"]]},
{"metric":{"job":"j","topic":"b"},"values":[[1741957200,"10"],[1741957320,"30"]]}]`

func TestOptionsAndNotes(t *testing.T) {
	const autumn = "2025-10-26 01:30,1\n2025-10-26 02:30,2\n2025-10-26 02:30,3\n2025-10-26 03:30,4\n"
	const autumnBackwards = "2025-10-26 03:30,4\n2025-10-26 02:30,3\n2025-10-26 02:30,2\n2025-10-26 01:30,1\n"
	for _, c := range []struct {
		text       string
		options    Options
		want, note string
	}{
		{"01/02/2025,1\n02/02/2025,2", Options{TimeFormat: DayFirst}, "2025-02-01T00:00:00Z +0=1 +86400=2", "taken as UTC"},
		{"01/02/2025,1\n01/03/2025,2", Options{TimeFormat: MonthFirst}, "2025-01-02T00:00:00Z +0=1 +86400=2", ""},
		{"12/03/2025,1\n13/03/2025,2", Options{}, "2025-03-12T00:00:00Z +0=1 +86400=2", ""},
		{"45730,5;1\n45731;2", Options{TimeFormat: Serial}, "2025-03-14T12:00:00Z +0=1 +43200=2", ""},
		{"Minutes,v\n0,1\n1.5,2", Options{}, "2025-01-06T00:00:00Z +0=1 +90=2", ""},
		{"at,v\n0s,1\n1h30m,2", Options{}, "2025-01-06T00:00:00Z +0=1 +5400=2", ""},
		{"0;1.200\n1;900", Options{TimeFormat: Hours, Decimal: DecimalComma}, "2025-01-06T00:00:00Z +0=1200 +3600=900", ""},
		{"0s;1.200\n1s;0.5", Options{}, "2025-01-06T00:00:00Z +0=1.2 +1=0.5", ""},
		{autumn, Options{TimeZone: berlin(t)}, "2025-10-25T23:30:00Z +0=1 +3600=2 +7200=3 +10800=4", ""},
		{autumnBackwards, Options{TimeZone: berlin(t)}, "2025-10-25T23:30:00Z +0=1 +3600=2 +7200=3 +10800=4", ""},
		{"0s,1\n2s,3\n1s,2\n1m,4", Options{}, "2025-01-06T00:00:00Z +0=1 +1=2 +2=3 +60=4", "1 gap with a straight line; the longest is 58s, after line 2"},
		{"t,a,b\n0s,1,5\n1s,2,6", Options{Columns: []string{"B"}}, "2025-01-06T00:00:00Z +0=5 +1=6", ""},
		{"t,a,b\n0s,5,\n0s,,5\n1s,6,\n1s,,6", Options{Sum: true}, "2025-01-06T00:00:00Z +0=10 +1=12", ""},
		{"t,old,new\n0s,1,\n1s,2,\n2s,,3", Options{Sum: true}, "2025-01-06T00:00:00Z +0=1 +1=2 +2=3", ""},
		{"t,pod,v\n0s,old,1\n1s,old,2\n2s,new,3", Options{}, "2025-01-06T00:00:00Z +0=1 +1=2 +2=3", `left out the column "pod"`},
		{"t,v,remark\n0s,1,deploy\n1s,2,\n2s,3,deploy", Options{}, "2025-01-06T00:00:00Z +0=1 +1=2 +2=3", ""},
		{twoSeries, Options{}, "2025-03-14T13:00:00Z +0=1,10 +60=2,20 +120=3,30", `"b" has no rate in 1 row`},
		{twoSeries, Options{Sum: true}, "2025-03-14T13:00:00Z +0=11 +60=2 +120=33", ""},
	} {
		tr, err := Read("f", strings.NewReader(c.text), c.options)
		if err != nil {
			t.Errorf("%q: %v", c.text, err)
		} else if got := describe(tr); got != c.want || !strings.Contains(strings.Join(tr.Notes, "\n"), c.note) {
			t.Errorf("%q: got %s with %q, want %s with %q", c.text, got, tr.Notes, c.want, c.note)
		}
	}
}

func TestSeriesThatTakeTurnsAreNotReadAsOneRate(t *testing.T) {
	for _, c := range []struct {
		text    string
		options Options
		want    string
	}{
		{"t,topic,v\n0s,a,1\n1s,b,9\n60s,a,2\n61s,b,8", Options{}, `f:4: the rows take turns between several series, such as "a" and "b" in the column "topic"`},
		{"t,topic,v\n0s,a,1\n60s,a,2\n1s,b,9\n61s,b,8", Options{Sum: true}, "f:3: the rows take turns"},
		{"t,topic,v\n0s,a,5\n0s,b,5\n60s,a,6\n60s,b,6", Options{Columns: []string{"v"}}, "f:4: the rows take turns"},
		{"t,Partition,v\n0s,0,1\n1s,1,9\n60s,0,2\n61s,1,8", Options{Columns: []string{"v"}}, `in the column "Partition"`},
		{"t,a,b\n0s,1,\n1s,,9\n60s,2,\n61s,,8", Options{Sum: true}, "f: line 3 (2025-01-06T00:00:01Z): the columns have their rates at different times"},
	} {
		if _, err := Read("f", strings.NewReader(c.text), c.options); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %v, want %s", c.text, err, c.want)
		}
	}
	weekdays := "t,day,v\n"
	for hour := range 30 * 24 {
		weekdays += fmt.Sprintf("%dh,%s,1\n", hour, time.Weekday(hour/24%7))
	}
	if _, err := Read("f", strings.NewReader(weekdays), Options{}); err != nil {
		t.Error(err)
	}
}

var refusals = map[string]string{
	"":                                     "f: the file is empty",
	"```json\n[{\"metric\":{}}]\n```":      "remove any code fence",
	"PK\x03\x04\x00":                       "save it as CSV",
	"timestamp,value\n":                    "no row has a time and a rate",
	"t,v\n0s,1":                            "two different times",
	"t,v\n01/02/2025,1\n02/02/2025,2":      `f:2: "01/02/2025" may begin with the day or with the month`,
	"t,v\n13/02/2025,1\n02/14/2025,2":      `f:3: "02/14/2025" is not in the calendar`,
	"t,v\n2025-02-30,1\n2025-03-01,2":      `f:2: "2025-02-30" is not in the calendar`,
	"t,v\n2025-03-1x,1\n2025-03-12,2":      `f:2: "2025-03-1x" is not a time`,
	"t,v\n2025-03-01 10:00 CST,1\n1s,2":    `f:2: "2025-03-01 10:00 CST" is not a time`,
	"t,v\n0,1\n60,2":                       "f:2: the time \"0\" is neither a date nor an epoch time",
	"t,v\n0s,1\n,2\n2s,3":                  `f:3: "" is not a time`,
	"t,v\n0s,1\n,2":                        `f:3: "" is not a time`,
	"t,v\nO1s,1\n2s,2\n3s,4":               `f:2: "O1s" is not a time`,
	"t;v\n0s;900\n1s;1.200":                `f:3: "1.200" may be 1.2 or 1200`,
	"t,v\n0s,\"1,200\"\n1s,900":            `f:2: "1,200" may be 1200 or 1.2`,
	"t;v\n0s;1,5\n1s;2.5":                  `f:3: "2.5" has a decimal point, but the file is read with a decimal comma`,
	"t,v\n0s,1\n1s,2,5":                    "f:3: the row has 3 cells where 2 are expected",
	"t,v\n0s,1\n1s,-2":                     `f:3: "-2" is not a rate`,
	"t,v\n0s,1\n1s,1.2 MB/s":               `f:3: "1.2 MB/s" has the unit "MB/s"`,
	"t,v\n0s,1\n1s,#DIV/0!":                `f:3: "#DIV/0!" is not a number`,
	"t,v\n0s,\"1\n1s,2\n2s,3":              "f:2:",
	"2025-10-26 2:30,1\n2025-10-26 2:30,2": "f:2: the time 2025-10-26T02:30:00Z is also on line 1",
	"2025-01-01,1\n2052-01-02,2":           "line 2 (2052-01-02T00:00:00Z), which is more than 5 years",
	"0s" + strings.Repeat(",1", 300):       "more than 256 columns",
	"{\n\"status\":}":                      "f:2: the JSON is broken",
	`{"status":"error","error":"bad"}`:     `an error from Prometheus: "bad"`,
	`{"data":{"resultType":"vector"}}`:     "not the reply of a Prometheus range query",
	`[]`:                                   "matched no series",
	`[{"values":[[1741957200,"+Inf"]]}]`:   "is not a rate",
}

func TestRefusalsNameTheCause(t *testing.T) {
	for text, want := range refusals {
		if _, err := Read("f", strings.NewReader(text), Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestAFilePastTheLimitIsRefusedUnread(t *testing.T) {
	path := filepath.Join(t.TempDir(), "huge.csv")
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Truncate(path, MaxBytes+1); err != nil {
		t.Fatal(err)
	}
	if _, err := Load(path, Options{}); err == nil || !strings.Contains(err.Error(), "larger than 256 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestWriteKeepsNamesAsText(t *testing.T) {
	want := &Trace{Start: DefaultStart, Seconds: []float64{0, 0.5}}
	for _, name := range []string{"=cmd()", `Source: "a", b; c`} {
		want.Columns = append(want.Columns, Column{name, []float64{1.234, 0}})
	}
	var out bytes.Buffer
	if err := Write(&out, want); err != nil || !strings.HasPrefix(out.String(), "timestamp,'=cmd(),") {
		t.Fatal(err, out.String())
	}
	got, err := Read("f", &out, Options{})
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

// Whatever is accepted keeps Trace's promises.
func FuzzRead(f *testing.F) {
	for _, text := range spellings {
		f.Add(text)
	}
	for text := range refusals {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		tr, err := Read("f", strings.NewReader(text), Options{})
		if err != nil {
			return
		}
		if len(tr.Seconds) < 2 || tr.Seconds[0] != 0 || len(tr.Columns) == 0 || tr.Duration() > MaxDuration {
			t.Fatal(describe(tr))
		}
		for i := range tr.Seconds {
			for _, column := range tr.Columns {
				if rate := column.Rates[i]; !(rate >= 0 && rate <= MaxRate) || i > 0 && tr.Seconds[i] <= tr.Seconds[i-1] {
					t.Fatal(describe(tr))
				}
			}
		}
	})
}

func BenchmarkReadAMillionRows(b *testing.B) {
	var file bytes.Buffer
	tr := FromFunc(DefaultStart, 1e6*time.Second, time.Second, func(at time.Duration) float64 { return float64(at/time.Second%9973) / 4 })
	if err := Write(&file, tr); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		if _, err := Read("f", bytes.NewReader(file.Bytes()), Options{}); err != nil {
			b.Fatal(err)
		}
	}
}
