package kafka

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/flinkscaler/flinkscaler/flinkrest"
	"github.com/flinkscaler/flinkscaler/metrics"
)

// topicNames finds a topic's true name from Flink's spelling of it.
type topicNames struct {
	admin *kadm.Client
	given []string
	// listed is every topic that the user may describe, as of listedAt.
	listed   []string
	listedAt time.Time
}

func (n *topicNames) resolve(ctx context.Context, spelt string, now time.Time) (string, error) {
	if !strings.Contains(spelt, "_") {
		return spelt, nil
	}
	matching := func(names []string) []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return flinkrest.Scope(name) != spelt })
	}
	matches := matching(n.given)
	if len(matches) == 0 {
		if matches = matching(n.listed); len(matches) != 1 && now.Sub(n.listedAt).Abs() >= metrics.RetryEvery {
			// A service that cannot list its topics may still know this one as it is spelt.
			if topics, err := n.admin.ListTopics(ctx); err == nil {
				n.listed = topics.Names()
			}
			n.listedAt, matches = now, matching(n.listed)
		}
	}
	switch len(matches) {
	case 0:
		return spelt, nil
	case 1:
		return matches[0], nil
	}
	return "", fmt.Errorf("the topic that Flink calls %q could be any of %q; name the right one in --kafka-topics", spelt, matches)
}
