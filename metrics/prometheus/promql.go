package prometheus

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/flinkscaler/flinkscaler/flinkrest"
)

// The names that Flink's reporter gives.
const (
	task     = "flink_taskmanager_job_task_"
	operator = task + "operator_"

	busyTime          = task + flinkrest.BusyTime
	idleTime          = task + flinkrest.IdleTime
	backpressuredTime = task + flinkrest.BackpressuredTime
	busyNow           = task + flinkrest.BusyNow
	taskIn            = task + flinkrest.RecordsIn
	taskOut           = task + flinkrest.RecordsOut
	operatorIn        = operator + flinkrest.RecordsIn
	operatorOut       = operator + flinkrest.RecordsOut
	pendingRecords    = operator + "pendingRecords"
	emitLag           = operator + "currentEmitEventTimeLag"
	worstLag          = operator + "KafkaSourceReader_KafkaConsumer_records_lag_max"
	legacyWorstLag    = operator + "KafkaConsumer_records_lag_max"
	offset            = operator + "KafkaSourceReader_topic_partition_currentOffset"
	legacyOffset      = operator + "KafkaConsumer_topic_partition_currentOffsets"
)

// series writes a selector that is confined to this cluster.
func (c *Client) series(name string, matchers ...string) string {
	all := strings.Join(matchers, ",")
	if c.selector != "" {
		all += "," + c.selector
	}
	return name + "{" + all + "}"
}

func equals(label, value string) string { return label + "=" + strconv.Quote(value) }

func oneOf(label string, values ...string) string {
	patterns := make([]string, len(values))
	for i, value := range values {
		patterns[i] = regexp.QuoteMeta(value)
	}
	return label + "=~" + strconv.Quote(strings.Join(patterns, "|"))
}

// tagged lets one query carry several results, which the label "part" tells apart.
func tagged(part, expression string) string {
	return fmt.Sprintf(`label_replace(%s, "part", %q, "", "")`, expression, part)
}

var unsafeInLabel = regexp.MustCompile(`[^a-zA-Z0-9:_]`)

// mangle changes a name as Flink's reporter does to a label's value, unless filterLabelValueCharacters is off.
func mangle(name string) string { return unsafeInLabel.ReplaceAllString(name, "_") }
