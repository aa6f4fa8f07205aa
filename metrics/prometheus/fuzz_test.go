package prometheus

import (
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/flinkscaler/flinkscaler/metrics"
)

// FuzzPrometheusReplies answers each kind of query with any text. No rate, backlog or counter that results may be negative or infinite.
func FuzzPrometheusReplies(f *testing.F) {
	type replies struct{ times, instant, ranged string }
	var current atomic.Pointer[replies]
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reply := current.Load().instant
		switch {
		case strings.HasSuffix(r.URL.Path, "query_range"):
			reply = current.Load().ranged
		case strings.Contains(r.FormValue("query"), "timestamp("):
			reply = current.Load().times
		}
		_, _ = io.WriteString(w, `{"status":"success","data":`+reply+`}`)
	}))
	f.Cleanup(server.Close)
	client, err := New(Config{URL: server.URL})
	if err != nil {
		f.Fatal(err)
	}

	at := noon.Unix()
	for _, value := range []string{"15", "-15", "NaN", "+Inf", "1e308"} {
		var samples, series []string
		for _, name := range []string{busyTime, idleTime, backpressuredTime, taskIn, taskOut, operatorOut, pendingRecords} {
			for part, value := range map[string]string{"sum": value, "count": "2"} {
				samples = append(samples, fmt.Sprintf(`{"metric":{"part":%q,"__name__":%q,"task_id":"v","operator_id":"v"},"value":[%d,%q]}`, part, name, at, value))
			}
		}
		for _, part := range []string{"read", "pending"} {
			series = append(series, fmt.Sprintf(`{"metric":{"part":%q,"job_id":"id","task_id":"v"},"values":[[%d,"10"],[%d,%q],[%d,%[4]q]]}`, part, at-600, at-540, value, at-480))
		}
		f.Add(fmt.Sprintf(`{"resultType":"vector","result":[{"metric":{"job_id":"id","tm_id":"tm"},"value":[%d,"%d"]}]}`, at, at-10),
			`{"resultType":"vector","result":[`+strings.Join(samples, ",")+`]}`, `{"resultType":"matrix","result":[`+strings.Join(series, ",")+`]}`)
	}
	f.Add(`{"resultType":"vector","result":[null]}`, `{"resultType":"vector","result":[null]}`, `{"resultType":"matrix","result":[null]}`)
	f.Add(`null`, `{"resultType":"scalar","result":[1,"15"]}`, `{"resultType":"matrix","result":[null]}`)

	f.Fuzz(func(t *testing.T, times, instant, ranged string) {
		current.Store(&replies{times, instant, ranged})
		check := func(what string, values ...float64) {
			for _, value := range values {
				if !(value >= 0) || math.IsInf(value, 0) {
					t.Fatalf("%s: %v", what, values)
				}
			}
		}
		filled := job(time.Hour)
		// Either may fail, and still fill in a part.
		_ = NewScrapes(client).Fill(t.Context(), &metrics.Cluster{}, []*metrics.Job{filled}, false)
		_ = NewQueries(client, "lag", "rate").Fill(t.Context(), &metrics.Cluster{}, []*metrics.Job{filled}, false)
		for _, v := range filled.Vertices {
			c := v.Counters.Value
			check("counters", c.RecordsIn, c.RecordsOut, c.IdleMs, c.BackpressuredMs, float64(c.Subtasks), v.Source.Pending.Value)
		}
		for _, rate := range []Template{"", "rate"} {
			if history, err := client.History(t.Context(), filled, HistoryQuery{Until: noon, Span: time.Hour, Step: time.Minute, Rate: rate}); err == nil {
				for _, total := range history.Total() {
					if !math.IsNaN(total) {
						check("history", total)
					}
				}
			}
		}
	})
}
