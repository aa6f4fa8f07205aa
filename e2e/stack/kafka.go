//go:build e2e

package stack

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// KafkaOptions adds to a broker with one plain-text listener.
type KafkaOptions struct {
	Listeners  []Listener
	Config     map[string]string // broker properties, such as listener.name.NAME.ssl.keystore.location
	FormatArgs []string          // for Kafka's storage tool, such as --add-scram
}

// Listener is a further port of the broker.
type Listener struct {
	Name     string // in capitals
	Protocol string // such as SASL_SSL
	Port     int    // from Stack.FreePort
}

// Kafka is a single broker that is its own KRaft controller.
type Kafka struct {
	Addr    string // the plain-text listener
	Process *Process
	Admin   *kadm.Client

	stack *Stack
}

// StartKafka starts a broker and waits until it answers.
func (s *Stack) StartKafka(ctx context.Context, opts KafkaOptions) (*Kafka, error) {
	jars, err := FetchKafka(ctx)
	if err != nil {
		return nil, err
	}
	k := &Kafka{Addr: Loopback(s.FreePort()), stack: s}
	properties := filepath.Join(s.Dir, "kafka.properties")
	if err := writeSettings(properties, "=", k.settings(opts)); err != nil {
		return nil, err
	}
	java := append(s.java("512m"), "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", filepath.Join(jars, "*"))
	format, err := s.Start(Command{Name: "kafka", Args: slices.Concat(java,
		[]string{"kafka.tools.StorageTool", "format", "--cluster-id", "flinkscaler-e2e-kafkaA", "--config", properties}, opts.FormatArgs)})
	if err != nil {
		return nil, err
	}
	if err := format.Wait(); err != nil {
		return nil, err
	}
	client, err := k.client()
	if err != nil {
		return nil, err
	}
	k.Admin = kadm.NewClient(client)
	k.Process, err = s.StartReady(ctx, Command{Name: "kafka", Args: append(java, "kafka.Kafka", properties)}, func() error {
		// The client backs off after a refusal, so ask it only once the port is open.
		if err := listens(k.Addr); err != nil {
			return err
		}
		return client.Ping(ctx)
	})
	return k, err
}

func (k *Kafka) settings(opts KafkaOptions) map[string]string {
	controller := Loopback(k.stack.FreePort())
	listeners, protocols := "PLAINTEXT://"+k.Addr, "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT"
	for _, l := range opts.Listeners {
		listeners += "," + l.Name + "://" + Loopback(l.Port)
		protocols += "," + l.Name + ":" + l.Protocol
	}
	settings := map[string]string{
		"process.roles":                            "broker,controller",
		"node.id":                                  "1",
		"controller.quorum.voters":                 "1@" + controller,
		"controller.listener.names":                "CONTROLLER",
		"listeners":                                listeners + ",CONTROLLER://" + controller,
		"advertised.listeners":                     listeners,
		"listener.security.protocol.map":           protocols,
		"log.dirs":                                 filepath.Join(k.stack.Data, "kafka"),
		"auto.create.topics.enable":                "false",
		"offsets.topic.num.partitions":             "1",
		"offsets.topic.replication.factor":         "1",
		"transaction.state.log.num.partitions":     "1",
		"transaction.state.log.replication.factor": "1",
		"transaction.state.log.min.isr":            "1",
		"log.cleaner.dedupe.buffer.size":           "2097152",
		"num.network.threads":                      "1",
		"num.io.threads":                           "2",
		"broker.session.timeout.ms":                "120000", // a starved broker must not be fenced
	}
	maps.Copy(settings, opts.Config)
	return settings
}

func (k *Kafka) client(opts ...kgo.Opt) (*kgo.Client, error) {
	client, err := kgo.NewClient(append(opts, kgo.SeedBrokers(k.Addr), kgo.MetadataMinAge(250*time.Millisecond))...)
	if err == nil {
		k.stack.OnClose(client.Close)
	}
	return client, err
}

// CreateTopic makes a topic.
func (k *Kafka) CreateTopic(ctx context.Context, topic string, partitions int) error {
	if _, err := k.Admin.CreateTopic(ctx, int32(partitions), 1, nil, topic); err != nil {
		return fmt.Errorf("create topic %s: %w", topic, err)
	}
	return nil
}

// writeSettings writes one key and value a line, as Java properties and flat YAML both have it.
func writeSettings(path, separator string, settings map[string]string) error {
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		text.WriteString(key + separator + settings[key] + "\n")
	}
	return os.WriteFile(path, []byte(text.String()), 0o644)
}
