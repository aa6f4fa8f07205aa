package kafka

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/flinkscaler/flinkscaler/metrics/fanout"
)

// logEnds is where each partition of some topics begins and ends.
type logEnds struct {
	// written counts open transactions, and stable does not. kept is the first offset that retention has left.
	written, stable, kept kadm.ListedOffsets
	// after is how long after the snapshot they were read.
	after time.Duration
	// refused is why the brokers will not tell of a topic, and err why any other may be missing.
	refused map[string]error
	err     error
}

func (e *logEnds) whyMissing(topic string) error {
	return cmp.Or(e.refused[topic], e.err, errors.New("the brokers do not list it"))
}

func (b *Brokers) ends(ctx context.Context, topics []string) logEnds {
	// kadm fails for all topics if it may not describe one, so those are sorted out first. It then reuses this reply.
	request := kmsg.NewPtrMetadataRequest()
	for _, topic := range topics {
		request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &topic})
	}
	reply, err := b.client.RequestCachedMetadata(ctx, request, 0)
	if err != nil {
		return logEnds{err: err}
	}
	ends := logEnds{refused: map[string]error{}}
	var open []string
	for _, topic := range reply.Topics {
		switch err := kerr.ErrorForCode(topic.ErrorCode); {
		case topic.Topic == nil:
		case err != nil:
			ends.refused[*topic.Topic] = err
		default:
			open = append(open, *topic.Topic)
		}
	}
	if len(open) == 0 {
		return ends // To kadm, no topic means all.
	}
	// Side by side, so that a broker that hangs leaves time to ask the others. A service may offer only the written end.
	var group fanout.Group
	group.Go(func() (err error) { ends.stable, err = b.admin.ListCommittedOffsets(ctx, open...); return err })
	group.Go(func() (err error) { ends.kept, err = b.admin.ListStartOffsets(ctx, open...); return err })
	ends.written, ends.err = b.admin.ListEndOffsets(ctx, open...)
	_ = group.Wait() // Offsets that are missing from these two are done without.
	return ends
}

// offsetOf reports whether the broker has given the partition's offset.
func offsetOf(listed kadm.ListedOffsets, topic string, partition int32) (int64, bool) {
	found, ok := listed.Lookup(topic, partition)
	return found.Offset, ok && found.Err == nil && found.Offset >= 0
}
