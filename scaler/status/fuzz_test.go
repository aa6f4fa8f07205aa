package status

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/flinkscaler/flinkscaler/scaler/status/statustest"
	"github.com/flinkscaler/flinkscaler/scaler/words"
)

// FuzzStatusReply checks that whatever answers `flinkscaler status` can be printed, and cannot drive the terminal.
func FuzzStatusReply(f *testing.F) {
	job := statustest.Job("orders", 2)
	job.Past, job.Plan = job.Past[:2], job.Plan[:2]
	_, url := serve(f, statustest.View(job, statustest.Late(statustest.Job("clicks", 1))))
	for _, query := range []string{"", "?job=orders", "?job=none"} {
		_, reply := get(f, url+apiPath+query)
		f.Add(reply)
	}
	f.Add(`{"now":"2026-01-05T12:00:00Z","jobs":[null],"job":{"vertices":[{}],"rescales":[{}]}}`)
	f.Fuzz(func(t *testing.T, reply string) {
		var out bytes.Buffer
		report, err := readReport(strings.NewReader(reply))
		if err != nil {
			out.WriteString(err.Error())
		} else if errText, errJSON := report.WriteText(&out), report.WriteJSON(&out); errText != nil || errJSON != nil {
			t.Fatal(errText, errJSON)
		}
		if strings.ContainsFunc(out.String(), func(c rune) bool { return c != '\n' && words.DrivesTerminal(c) }) {
			t.Errorf("printed %q", out.String())
		}
	})
}

func TestAnEndlessReplyIsRefused(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		for err := error(nil); err == nil; {
			_, err = io.WriteString(w, strings.Repeat(" ", 1<<20))
		}
	}))
	defer server.Close()
	if _, err := Fetch(t.Context(), server.URL, ""); err == nil || !strings.Contains(err.Error(), "larger than 64 MiB") {
		t.Errorf("got %v", err)
	}
}
