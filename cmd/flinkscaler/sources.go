package main

import (
	"errors"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/flinkscaler/flinkscaler/flinkrest"
	"github.com/flinkscaler/flinkscaler/metrics/kafka"
	"github.com/flinkscaler/flinkscaler/metrics/prometheus"
	"github.com/flinkscaler/flinkscaler/scaler"
	"github.com/flinkscaler/flinkscaler/scaler/outside"
)

// sourceFlags name the optional sources of metrics.
type sourceFlags struct {
	prometheus          prometheus.Config
	http                httpFlags
	fromPrometheus      bool
	lagQuery, rateQuery string
	kafka               kafka.Config
}

func (f *sourceFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.prometheus.URL, "prometheus-url", "", "address of a Prometheus that scrapes Flink, for the jobs' history")
	flags.BoolVar(&f.fromPrometheus, "prometheus-metrics", false, "read the jobs' live metrics from Prometheus, not from Flink's REST API")
	flags.StringVar(&f.prometheus.Selector, "prometheus-selector", "", `label matchers that single out this cluster, such as namespace="prod"`)
	flags.StringVar(&f.prometheus.Tenant, "prometheus-tenant", "", "X-Scope-OrgID, for Mimir and Cortex")
	flags.StringVar(&f.lagQuery, "prometheus-lag-query", "", `PromQL for a source's unread records; may hold "$job", "$source" and "$topics"`)
	flags.StringVar(&f.rateQuery, "prometheus-rate-query", "", "PromQL for the records a second that arrive for a source")
	f.http.register(flags, "prometheus", "Prometheus")

	k := &f.kafka
	flags.StringSliceVar(&k.Brokers, "kafka-brokers", nil, "host:port of Kafka brokers, to measure lag at")
	flags.StringSliceVar(&k.Topics, "kafka-topics", nil, "true names of topics that cannot be told from Flink's spelling of them")
	flags.StringVar(&k.Protocol, "kafka-security-protocol", "", "PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL (default: SASL_SSL with a user, SSL with a TLS setting)")
	flags.StringVar(&k.Mechanism, "kafka-sasl-mechanism", "", "PLAIN (the default), SCRAM-SHA-256 or SCRAM-SHA-512")
	flags.StringVar(&k.Username, "kafka-username", "", "SASL user")
	flags.StringVar(&k.Password, "kafka-password", "", "password of that user")
	flags.StringVar(&k.PasswordFile, "kafka-password-file", "", "file that holds the password")
	registerTLS(flags, &k.TLS, "kafka", "each broker")
}

func (f *sourceFlags) wire(w *wiring) error {
	s, err := f.open(w.Client)
	if err != nil {
		return err
	}
	w.OnExit(s.close)
	w.Collector.SkipCounters = f.fromPrometheus
	w.Config.Enrichers = append(w.Config.Enrichers, s.enrichers...)
	w.Config.History = s.history()
	return nil
}

// sources are the optional sources, ready to use.
type sources struct {
	// enrichers are in rising order of trust: each overrides those before it.
	enrichers  []scaler.Enricher
	prometheus *prometheus.Client
	rate       prometheus.Template
	close      func()
}

// history is nil without a Prometheus.
func (s *sources) history() scaler.History {
	if s.prometheus == nil {
		return nil
	}
	return outside.History{Client: s.prometheus, Rate: s.rate}
}

func (f *sourceFlags) open(flink *flinkrest.Client) (*sources, error) {
	s := &sources{close: func() {}}
	lag, err := prometheus.ParseTemplate(f.lagQuery)
	if err != nil {
		return nil, fmt.Errorf("--prometheus-lag-query: %w", err)
	}
	if s.rate, err = prometheus.ParseTemplate(f.rateQuery); err != nil {
		return nil, fmt.Errorf("--prometheus-rate-query: %w", err)
	}
	if s.prometheus, err = f.prometheusClient(); err != nil {
		return nil, err
	}
	if f.fromPrometheus {
		s.enrichers = append(s.enrichers, outside.Enricher(prometheus.NewScrapes(s.prometheus).Fill))
	}
	switch {
	case len(f.kafka.Brokers) > 0:
		if err := checkTLS(f.kafka.TLS, "kafka"); err != nil {
			return nil, err
		}
		brokers, err := kafka.Connect(f.kafka)
		if err != nil {
			return nil, err
		}
		s.enrichers, s.close = append(s.enrichers, outside.Enricher(kafka.NewLag(flink, brokers).Fill)), brokers.Close
	case f.kafka.Username != "" || len(f.kafka.Topics) > 0:
		return nil, errors.New("the other --kafka flags need --kafka-brokers")
	case !f.fromPrometheus:
		s.enrichers = append(s.enrichers, outside.Enricher(kafka.NewLag(flink, nil).Fill))
	}
	if lag != "" || s.rate != "" {
		s.enrichers = append(s.enrichers, outside.Enricher(prometheus.NewQueries(s.prometheus, lag, s.rate).Fill))
	}
	return s, nil
}

// prometheusClient is nil when no Prometheus is named.
func (f *sourceFlags) prometheusClient() (client *prometheus.Client, err error) {
	if f.prometheus.URL == "" {
		if f.fromPrometheus || f.lagQuery != "" || f.rateQuery != "" {
			err = errors.New("the other --prometheus flags need --prometheus-url")
		}
		return nil, err
	}
	if f.prometheus.HTTP, err = f.http.config(); err != nil {
		return nil, err
	}
	return prometheus.New(f.prometheus)
}
