package main

import (
	"fmt"
	"io"
	"time"

	"github.com/spf13/pflag"

	"github.com/flinkscaler/flinkscaler/flinkrest"
	"github.com/flinkscaler/flinkscaler/metrics/flink"
	"github.com/flinkscaler/flinkscaler/policies"
	"github.com/flinkscaler/flinkscaler/scaler/doctor"
)

// watchFlags are shared by the commands that look at a live cluster for a short while.
type watchFlags struct {
	flink       flinkFlags
	sources     sourceFlags
	policy, job string
	watch       time.Duration
}

// registerWiring defines the flags that mean the same as they do for run.
func (f *watchFlags) registerWiring(flags *pflag.FlagSet) {
	flags.SortFlags = false
	flags.StringVar(&f.policy, "policy", "", "policy file")
	f.flink.register(flags)
	f.sources.register(flags)
}

// open leaves the sources for the caller to close.
func (f *watchFlags) open(progress io.Writer) (watch doctor.Watch, client *flinkrest.Client, s *sources, err error) {
	if f.watch < 0 {
		return watch, nil, nil, fmt.Errorf("--watch must not be negative, as %s is", f.watch)
	}
	if f.policy != "" {
		if watch.Policy, err = policies.Load(f.policy); err != nil {
			return watch, nil, nil, err
		}
	}
	if client, err = f.flink.client(); err != nil {
		return watch, nil, nil, err
	}
	if s, err = f.sources.open(client); err != nil {
		return watch, nil, nil, err
	}
	watch.Source = flink.New(client, flink.Options{Settle: flink.DefaultSettle, JobTimeout: f.flink.timeout, SkipCounters: f.sources.fromPrometheus})
	watch.Enrichers, watch.Job, watch.For = s.enrichers, f.job, f.watch
	watch.Waiting = func() {
		fmt.Fprintf(progress, "Measuring for %s, and up to a minute more if needed; nothing is written to the cluster.\n", f.watch)
	}
	return watch, client, s, nil
}
