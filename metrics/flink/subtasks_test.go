package flink

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/flinkscaler/flinkscaler/flinkrest/flinktest"
	"github.com/flinkscaler/flinkscaler/metrics"
)

func TestSubtasksThatARescaleRemovedAreLeftOut(t *testing.T) {
	f := newFixture(t, "2.2.0")
	// Flink aggregates over every subtask that it has ever seen, unless it is given a range.
	f.Handle("GET "+f.Job+"/vertices/"+flinktest.Work+"/subtasks/metrics", func(w http.ResponseWriter, r *http.Request) {
		busy, subtasks := 400.0, 2.0
		if r.URL.Query().Get("subtasks") != "0-1" {
			busy, subtasks = busy+2000, 4
		}
		var reply []string
		for _, name := range taskMetrics {
			reply = append(reply, aggregate(name, busy, subtasks))
		}
		fmt.Fprintf(w, "[%s]", strings.Join(reply, ","))
	})
	counters := f.job().Vertices[1].Counters.Value
	equal(t, "busy time", counters.BusyMs, metrics.Some(400.0))
	equal(t, "busiest now", counters.BusyNowMax, metrics.Some(0.2))
}

func TestStateOfAVertexWhoseSubtasksDiffer(t *testing.T) {
	for tasks, want := range map[string]metrics.Vertex{
		`"RUNNING":1,"FINISHED":1`:     {State: metrics.VertexRunning, Finished: 1},
		`"RUNNING":0,"FINISHED":2`:     {State: metrics.VertexFinished, Finished: 2},
		`"RUNNING":1,"INITIALIZING":1`: {State: metrics.VertexStarting},
	} {
		f := newFixture(t, "2.2.0")
		f.Get(f.Job, strings.NewReplacer(`"RUNNING":2,`, tasks+",", `"FINISHED":0,`, "", `,"FINISHED":0}`, "}").Replace(f.recorded("job")))
		got := f.job().Vertices[0]
		equal(t, tasks, metrics.Vertex{State: got.State, Finished: got.Finished}, want)
	}
}

func TestPartitionsOfOneTopicNameInTwoClustersAddUp(t *testing.T) {
	f := newFixture(t, "2.2.0")
	f.setSource(nil, slices.Concat(partitionNames("Source__orders.kafkaCluster.east", "t", 4), partitionNames("Source__orders.kafkaCluster.west", "t", 4))...)
	equal(t, "partitions", f.job().Vertices[0].Source.Partitions, metrics.Some(8))
}
