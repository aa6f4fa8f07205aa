package flink

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/flinkscaler/flinkscaler/flinkrest"
)

// sourceNames is what the list of a source vertex's metric names reveals.
type sourceNames struct {
	// read and emitted name the record counters of the source operator, as opposed to those chained to it.
	read, emitted []string
	// pending has several names when the source reads several Kafka clusters.
	pending []string
	emitLag []string
	// activeSplits, where a source has it, outranks partitions: the names of removed partitions linger.
	activeSplits []string
	partitions   int
	topics       []string
}

// partitionPatterns capture the scope (operator and cluster), the topic and the partition.
var partitionPatterns = []*regexp.Regexp{
	regexp.MustCompile(`^(.*)\.(?:KafkaSourceReader|KafkaConsumer)\.topic\.(.+)\.partition\.(\d+)\.currentOffsets?$`),
	regexp.MustCompile(`^(.*)\.PulsarConsumer\.(.+)-partition-(\d+)\..*numMsgsReceived$`),
}

func parseSourceNames(vertexName string, names []string) sourceNames {
	operators := sourceOperators(vertexName, names)
	var found sourceNames
	partitions, topics := map[[3]string]bool{}, map[string]bool{}
	for _, name := range names {
		operator, metric, _ := strings.Cut(name, ".")
		if !operators[operator] {
			continue
		}
		switch last := name[strings.LastIndexByte(name, '.')+1:]; {
		case metric == flinkrest.RecordsIn:
			found.read = append(found.read, name)
		case metric == flinkrest.RecordsOut:
			found.emitted = append(found.emitted, name)
		case metric == "currentEmitEventTimeLag":
			found.emitLag = append(found.emitLag, name)
		case last == "pendingRecords":
			found.pending = append(found.pending, name)
		case last == "activeSplitCount":
			found.activeSplits = append(found.activeSplits, name)
		case last == "currentOffset", last == "currentOffsets", last == "numMsgsReceived":
			for _, pattern := range partitionPatterns {
				if match := pattern.FindStringSubmatch(name); match != nil {
					partitions[[3]string(match[1:])], topics[match[2]] = true, true
				}
			}
		}
	}
	found.partitions, found.topics = len(partitions), slices.Sorted(maps.Keys(topics))
	return found
}

// sourceOperators picks the scopes that belong to a source. Flink begins each such name with "Source: ",
// but a user may name a chained operator so too, and a multiple-input vertex has several sources.
func sourceOperators(vertexName string, names []string) map[string]bool {
	named, proven := map[string]bool{}, map[string]bool{}
	for _, name := range names {
		if operator, metric, scoped := strings.Cut(name, "."); scoped && strings.HasPrefix(operator, "Source__") {
			named[operator] = true
			if metric == "sourceIdleTime" { // Only the runtime's source operator has it; a legacy source does not.
				proven[operator] = true
			}
		}
	}
	if len(proven) > 0 {
		return proven
	}
	// The source heads the chain. Its scope is cut at 80 characters, so it may be only the beginning of the head's name.
	head, _, _ := strings.Cut(vertexName, " -> ")
	head = flinkrest.Scope(head)
	best := ""
	for operator := range named {
		if strings.HasPrefix(head, operator) && len(operator) > len(best) {
			best = operator
		}
	}
	if best != "" {
		return map[string]bool{best: true}
	}
	return named
}
