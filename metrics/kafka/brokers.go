// Package kafka measures the lag of Kafka sources: the end of each partition, as its broker gives it,
// less the position of Flink's reader. It joins no group, and reads no record.
package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	promconfig "github.com/prometheus/common/config"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
)

const requestTimeout = 3 * time.Second

// Config says how to reach the brokers.
type Config struct {
	Brokers []string
	// Protocol is Kafka's security.protocol. Left empty, it has TLS whenever there is a user or a TLS setting.
	Protocol string
	// Mechanism is PLAIN, which is the default, SCRAM-SHA-256 or SCRAM-SHA-512.
	Mechanism          string
	Username, Password string
	// PasswordFile is read for each new connection, so that a rotated secret takes effect.
	PasswordFile string
	TLS          promconfig.TLSConfig
	// Topics holds true names, for where Flink's spelling of one is not enough to find it.
	Topics []string
}

// Brokers is a connection to one Kafka cluster.
type Brokers struct {
	client *kgo.Client
	admin  *kadm.Client
	names  topicNames
}

// Connect checks the configuration. It does not contact the brokers.
func Connect(config Config) (*Brokers, error) {
	options, err := config.security()
	if err != nil {
		return nil, err
	}
	var seeds []string
	for _, broker := range config.Brokers {
		if strings.ContainsAny(broker, "@/") {
			return nil, errors.New("a Kafka broker is written as host:port, with no scheme, user or path")
		}
		if broker = strings.TrimSpace(broker); broker != "" {
			seeds = append(seeds, broker)
		}
	}
	if len(seeds) == 0 {
		return nil, errors.New("the list of Kafka brokers is empty")
	}
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(seeds...), kgo.ClientID("flinkscaler"), kgo.DisableClientMetrics(),
		kgo.DialTimeout(requestTimeout), kgo.RetryTimeout(requestTimeout), kgo.RequestRetries(1))...)
	if err != nil {
		return nil, fmt.Errorf("settings for Kafka: %w", err)
	}
	admin := kadm.NewClient(client)
	return &Brokers{client: client, admin: admin, names: topicNames{admin: admin, given: config.Topics}}, nil
}

// Close ends the connections.
func (b *Brokers) Close() { b.client.Close() }

func (c Config) security() ([]kgo.Opt, error) {
	hasTLS, hasUser := c.TLS != promconfig.TLSConfig{}, c.Username != ""
	useTLS, useSASL := hasTLS || hasUser, hasUser
	switch protocol := strings.ToUpper(strings.TrimSpace(c.Protocol)); protocol {
	case "":
	case "PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL":
		useTLS, useSASL = strings.HasSuffix(protocol, "SSL"), strings.HasPrefix(protocol, "SASL")
	default:
		return nil, fmt.Errorf("the Kafka security protocol must be PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL, not %q", c.Protocol)
	}
	switch {
	case hasTLS && !useTLS:
		return nil, fmt.Errorf("there are TLS settings for Kafka, but the security protocol %s has no TLS", c.Protocol)
	case hasUser && !useSASL:
		return nil, fmt.Errorf("there is a Kafka user, but the security protocol %s has no SASL", c.Protocol)
	case !hasUser && (useSASL || c.Password != "" || c.PasswordFile != "" || c.Mechanism != ""):
		return nil, errors.New("SASL needs a Kafka user name")
	}
	var options []kgo.Opt
	if useTLS {
		config, err := promconfig.NewTLSConfig(&c.TLS)
		if err != nil {
			return nil, fmt.Errorf("TLS settings for Kafka: %w", err)
		}
		options = append(options, kgo.DialTLSConfig(config))
	}
	if useSASL {
		mechanism, err := c.mechanism()
		if err != nil {
			return nil, err
		}
		options = append(options, kgo.SASL(mechanism))
	}
	return options, nil
}

func (c Config) mechanism() (sasl.Mechanism, error) {
	if (c.Password == "") == (c.PasswordFile == "") {
		return nil, errors.New("the Kafka user needs either a password or a password file")
	}
	if _, err := c.password(); err != nil {
		return nil, err
	}
	salted := func(context.Context) (scram.Auth, error) {
		password, err := c.password()
		return scram.Auth{User: c.Username, Pass: password}, err
	}
	switch cmp.Or(strings.ToUpper(strings.TrimSpace(c.Mechanism)), "PLAIN") {
	case "PLAIN":
		return plain.Plain(func(context.Context) (plain.Auth, error) {
			password, err := c.password()
			return plain.Auth{User: c.Username, Pass: password}, err
		}), nil
	case "SCRAM-SHA-256":
		return scram.Sha256(salted), nil
	case "SCRAM-SHA-512":
		return scram.Sha512(salted), nil
	}
	return nil, fmt.Errorf("the Kafka SASL mechanism must be PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512, not %q", c.Mechanism)
}

func (c Config) password() (string, error) {
	if c.PasswordFile == "" {
		return c.Password, nil
	}
	data, err := os.ReadFile(c.PasswordFile)
	if err != nil {
		// The path is left out, in case the secret itself was given in its place.
		return "", fmt.Errorf("cannot read the Kafka password file: %w", errors.Unwrap(err))
	}
	return strings.TrimRight(string(data), "\r\n"), nil
}
