package flink

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/flinkscaler/flinkscaler/flinkrest/flinktest"
	"github.com/flinkscaler/flinkscaler/metrics"
)

func TestSourceNames(t *testing.T) {
	const odd = `Source__my_orders_v1__eu_west_(a/b)_[x]+"q"_50%_&_a_very_long_name_that_goes_on_`
	const sql = "Source__KafkaSource-default_catalog_default_database_orders"
	for _, c := range []struct {
		name, vertex        string
		names               []string
		operator            string
		pending, partitions int
		topics              []string
	}{
		{"Kafka", "Source: orders -> parse", recordedNames(t, "kafka", "1.18-names"), "Source__orders", 1, 12, []string{"orders-1_18"}},
		{"quiet topic", "Source: orders -> parse", recordedNames(t, "kafka", "2.2-quiet-names"), "Source__orders", 0, 12, []string{"quiet-2_2"}},
		{"SQL", "", recordedNames(t, "kafka", "2.3-sql-names"), sql, 1, 12, []string{"window-2_3"}},
		{"odd and cut", "", recordedNames(t, "1.20.1", "odd-name-metric-names"), odd, 1, 0, nil},
		{
			"a chained operator named like a source", "Source: a.b -> Source: check",
			[]string{"Source__check.numRecordsIn", "Source__check.pendingRecords", "Source__a_b.numRecordsIn"}, "Source__a_b", 0, 0, nil,
		},
		{
			"one topic name in two clusters, and another topic", "Source: s",
			slices.Concat(
				[]string{"Source__s.numRecordsIn", "Source__s.kafkaCluster.x.pendingRecords", "Source__s.kafkaCluster.y.pendingRecords"},
				partitionNames("Source__s.kafkaCluster.x", "t", 4), partitionNames("Source__s.kafkaCluster.y", "t", 4), partitionNames("Source__s.kafkaCluster.y", "a", 1)),
			"Source__s", 2, 9, []string{"a", "t"},
		},
		{
			"Pulsar", "Source: s",
			[]string{"Source__s.numRecordsIn", "Source__s.PulsarConsumer.t-partition-0.c1.numMsgsReceived", "Source__s.PulsarConsumer.t-partition-0.c2.numMsgsReceived"},
			"Source__s", 0, 1, []string{"t"},
		},
	} {
		got := parseSourceNames(c.vertex, c.names)
		equal(t, c.name, got.read, []string{c.operator + ".numRecordsIn"})
		equal(t, c.name+": lag metrics and partitions", []int{len(got.pending), got.partitions}, []int{c.pending, c.partitions})
		equal(t, c.name, got.topics, c.topics)
	}
}

const pendingName = "Source__orders.pendingRecords"

func TestLagThatAppearsLateAndVanishes(t *testing.T) {
	f := newFixture(t, "2.2.0")
	lag := func() metrics.Source { return f.job().Vertices[0].Source }
	f.setSource(nil)
	equal(t, "quiet", lag(), metrics.Source{})

	f.setSource([]string{aggregate(pendingName, 40, 1)})
	f.now = f.now.Add(metrics.RetryEvery)
	equal(t, "one subtask", lag(), metrics.Source{Pending: metrics.Some(40.0), PendingSubtasks: 1})

	// A lag of zero hides how many subtasks report it.
	f.setSource([]string{aggregate(pendingName, 0, 2)})
	f.Get(f.Job+"/vertices/"+flinktest.Source+"/metrics", `[{"id":"0.`+pendingName+`","value":"0"},{"id":"1.`+pendingName+`","value":"0"}]`)
	f.now = f.now.Add(metrics.RetryEvery)
	equal(t, "caught up", lag(), metrics.Source{Pending: metrics.Some(0.0), PendingSubtasks: 2})

	f.setSource(nil)
	source := f.job().Vertices[0]
	equal(t, "gone", source.Source, metrics.Source{})
	equal(t, "records in the same tick", source.Counters.Value.RecordsIn, 50)

	f.setSource([]string{aggregate(pendingName, 6, 2)})
	f.now = f.now.Add(metrics.RetryEvery)
	equal(t, "back", lag(), metrics.Source{Pending: metrics.Some(6.0), PendingSubtasks: 2})
}

func TestPartitionCountFallsOnlyOnceTheRunHasSettled(t *testing.T) {
	f := newFixture(t, "2.2.0")
	partitions := func() int { return f.job().Vertices[0].Source.Partitions.Value }
	f.setSource(nil, partitionNames("Source__orders", "t", 12)...)
	equal(t, "at first", partitions(), 12)

	f.setSource(nil, partitionNames("Source__orders", "t", 5)...)
	f.restart(5)
	equal(t, "while names are being registered", partitions(), 12)
	f.restart(60)
	equal(t, "later", partitions(), 5)

	f.setSource([]string{aggregate("Source__orders.activeSplitCount", 8, 2)}, partitionNames("Source__orders", "t", 16)...)
	f.now = f.now.Add(metrics.RefreshEvery)
	equal(t, "with names that linger", partitions(), 8)
}

func TestLagOfTheRunBeforeALongRestoreIsForgotten(t *testing.T) {
	f := newFixture(t, "2.2.0")
	lag := func() metrics.Source { return f.job().Vertices[0].Source }
	f.Get(f.Job, strings.ReplaceAll(f.recorded("job"), `"RUNNING":2,`, `"RUNNING":0,`))
	equal(t, "restoring", lag(), metrics.Source{})

	f.Get(f.Job, f.recorded("job"))
	f.setSource([]string{aggregate(pendingName, 40, 2)})
	lag() // Flink still serves the attempt before.
	f.setSource(nil)
	equal(t, "before the first record", lag(), metrics.Source{})
	f.setSource([]string{aggregate(pendingName, 7, 1)})
	equal(t, "a tick later", lag(), metrics.Source{Pending: metrics.Some(7.0), PendingSubtasks: 1})
}

// Subtask 1 was 9,000 behind at the last rescale, and has since been given only quiet partitions.
func TestLagLeftOverFromTheRunBeforeIsTakenOff(t *testing.T) {
	f := newFixture(t, "2.2.0")
	expect := func(what string, read, lag, want float64) {
		f.setSource([]string{aggregate(pendingName, 40+lag, 2)}, partitionNames("Source__orders", "t", 4)...)
		f.Get(f.Job+"/vertices/"+flinktest.Source+"/metrics", fmt.Sprintf(`[{"id":"0.Source__orders.numRecordsIn","value":"50"},
			{"id":"1.Source__orders.numRecordsIn","value":"%g"},{"id":"0.%s","value":"40"},{"id":"1.%[2]s","value":"%g"}]`, read, pendingName, lag))
		equal(t, what, f.job().Vertices[0].Source.Pending, metrics.Some(want))
	}
	expect("at first", 0, 9000, 40)
	expect("a tick later", 0, 9000, 40)
	expect("once it has read", 1, 7, 47)
	f.Requests()
	expect("from then on", 2, 8, 48)
	if slices.ContainsFunc(f.Requests(), func(r flinktest.Request) bool { return strings.HasSuffix(r.Path, flinktest.Source+"/metrics") }) {
		t.Error("the subtasks are still asked one by one")
	}
}
