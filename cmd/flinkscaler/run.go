package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/flinkscaler/flinkscaler/metrics/flink"
	"github.com/flinkscaler/flinkscaler/scaler"
	"github.com/flinkscaler/flinkscaler/scaler/telemetry"
)

type runFlags struct {
	flink                 flinkFlags
	log                   logFlags
	kube                  kubeFlags
	sources               sourceFlags
	policy, state, listen string
	dryRun                bool
	interval, settle      time.Duration
}

func runCommand() *cobra.Command {
	var f runFlags
	command := &cobra.Command{
		Use:   "run",
		Short: "Scale the jobs of a Flink cluster",
		Long: "Runs beside a JobManager and keeps its jobs within the policy's lag goal.\n" +
			"Without a policy, or with --dry-run, it advises and writes nothing.",
		Args: onlyFlags,
		RunE: func(command *cobra.Command, _ []string) error { return f.run(command.Context(), command.ErrOrStderr()) },
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.policy, "policy", "", "policy file, reloaded when it changes")
	flags.BoolVar(&f.dryRun, "dry-run", false, "log what would be done, and write nothing")
	flags.StringVar(&f.state, "state", "", "a folder, or configmap/NAME, for what is learned (default: a ConfigMap in a pod, else the user's state folder)")
	flags.StringVar(&f.listen, "listen", defaultStatusAddress, "address of the status page, /metrics and /healthz, or off")
	f.log.register(flags)
	flags.DurationVar(&f.interval, "interval", scaler.DefaultInterval, "time between readings; keep it just above Flink's metrics.fetcher.update-interval")
	flags.DurationVar(&f.settle, "metrics-wait", flink.DefaultSettle, "time that Flink gets to fetch its metrics before they are read")
	f.flink.register(flags)
	f.kube.register(flags)
	f.sources.register(flags)
	return withEnvironment(command)
}

func (f *runFlags) check() error {
	if f.interval < time.Second || f.interval > time.Minute {
		return fmt.Errorf("--interval must be between 1s and 1m, not %s", f.interval)
	}
	if f.settle < 0 || f.settle >= f.interval {
		return fmt.Errorf("--metrics-wait must be between 0s and --interval, not %s", f.settle)
	}
	if strings.HasPrefix(f.state, "~") {
		return errors.New("--state begins with ~, which only a shell expands; write the folder out")
	}
	if info, err := os.Stat(f.state); err == nil && !info.IsDir() {
		return fmt.Errorf("--state must be a folder or configmap/NAME, and %s is a file", f.state)
	}
	if f.listen == "off" {
		return nil
	}
	_, port, err := net.SplitHostPort(f.listen)
	if err == nil {
		_, err = net.LookupPort("tcp", port)
	}
	if err != nil {
		return fmt.Errorf("--listen must be like 127.0.0.1:9464, :9464 or off: %w", err)
	}
	return nil
}

func (f *runFlags) run(ctx context.Context, logOutput io.Writer) error {
	if err := f.check(); err != nil {
		return err
	}
	log, err := f.log.logger(logOutput)
	if err != nil {
		return err
	}
	client, err := f.flink.client()
	if err != nil {
		return err
	}
	log.Info("Starting", zap.String("flink", client.URL()))

	var background sync.WaitGroup
	defer background.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	var loop *scaler.Loop
	w := &wiring{
		Config:    scaler.Config{DryRun: f.dryRun, Log: log, Interval: f.interval},
		Collector: flink.Options{Settle: f.settle, JobTimeout: f.flink.timeout},
		Client:    client, State: f.state, Mux: http.NewServeMux(), View: func() *scaler.View { return loop.View() },
	}
	defer func() {
		for _, f := range w.onExit {
			f()
		}
	}()
	if f.policy != "" {
		w.Config.Policy = watchPolicy(ctx, &background, f.policy, log)
	}
	if err := f.kube.wire(ctx, w); err != nil {
		return err
	}
	if err := f.sources.wire(w); err != nil {
		return err
	}
	w.serveStatus()
	if w.Config.Store == nil {
		w.storeInFolder()
	}
	collector := flink.New(client, w.Collector)
	w.Config.Source, w.Config.Flink = collector, collector
	if w.WatchSource != nil {
		w.Config.Source = w.WatchSource(collector)
	}
	loop = scaler.New(w.Config)
	if f.listen != "off" {
		background.Go(func() { telemetry.Serve(ctx, f.listen, w.Mux, log) })
	}
	loop.Run(ctx)
	log.Info("Stopped; the jobs keep their sizes")
	return nil
}
