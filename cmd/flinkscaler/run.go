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
	"github.com/spf13/pflag"
	"go.uber.org/zap"

	"github.com/flinkscaler/flinkscaler/flinkrest"
	"github.com/flinkscaler/flinkscaler/metrics/flink"
	"github.com/flinkscaler/flinkscaler/policies"
	"github.com/flinkscaler/flinkscaler/scaler"
	"github.com/flinkscaler/flinkscaler/scaler/state"
	"github.com/flinkscaler/flinkscaler/scaler/telemetry"
)

func init() { commands = append(commands, runCommand) }

// runExtensions is filled by the files that add optional parts to the sidecar. Each defines its flags and returns its wire.
var runExtensions []func(flags *pflag.FlagSet) wire

// wire adds a part to the sidecar before it starts. It should fail only for a mistake in the flags.
type wire func(ctx context.Context, w *wiring) error

// wiring is the sidecar while it is being put together.
type wiring struct {
	Config scaler.Config
	Client *flinkrest.Client
	// Collector configures the REST source, which is made after every wire has run.
	Collector flink.Options
	// WatchSource, when a wire sets it, is put around that source.
	WatchSource func(scaler.Source) scaler.Source
	// State is the value of --state. It is taken for a folder unless a wire sets Config.Store.
	State string
	Mux   *http.ServeMux
	// View may be called only once the sidecar runs.
	View func() *scaler.View

	onExit []func()
}

// Advising reports whether this process will never write, and so has no business in an election.
func (w *wiring) Advising() bool { return w.Config.DryRun || w.Config.Policy == nil }

// OnExit runs f after the memory has been stored for the last time.
func (w *wiring) OnExit(f func()) { w.onExit = append(w.onExit, f) }

type runFlags struct {
	flink                 flinkFlags
	log                   logFlags
	policy, state, listen string
	dryRun                bool
	interval, settle      time.Duration
	wires                 []wire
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
	flags.StringVar(&f.listen, "listen", "127.0.0.1:9464", "address of the status page, /metrics and /healthz, or off")
	f.log.register(flags)
	flags.DurationVar(&f.interval, "interval", scaler.DefaultInterval, "time between readings; keep it just above Flink's metrics.fetcher.update-interval")
	flags.DurationVar(&f.settle, "metrics-wait", flink.DefaultSettle, "time that Flink gets to fetch its metrics before they are read")
	f.flink.register(flags)
	for _, extension := range runExtensions {
		f.wires = append(f.wires, extension(flags))
	}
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
	if err := f.connect(ctx, w); err != nil {
		return err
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

// connect adds the optional parts, the telemetry and the store.
func (f *runFlags) connect(ctx context.Context, w *wiring) error {
	for _, wire := range f.wires {
		if err := wire(ctx, w); err != nil {
			return err
		}
	}
	own := telemetry.NewMetrics(w.View)
	own.Handle(w.Mux)
	w.Config.Listeners = append(w.Config.Listeners, own)
	if w.Config.Store != nil {
		return nil
	}
	folder := state.Folder(w.State)
	if folder == "" {
		var err error
		if folder, err = state.DefaultFolder(w.Client.URL()); err != nil {
			w.Config.Log.Error("What is learned will be lost at exit", zap.String("error", err.Error()))
			return nil
		}
	}
	w.Config.Log.Info("Using a state folder", zap.String("folder", string(folder)))
	w.Config.Store = folder
	return nil
}

// watchPolicy logs each policy that comes into force. The loop logs the files that do not.
func watchPolicy(ctx context.Context, background *sync.WaitGroup, path string, log *zap.Logger) scaler.PolicySource {
	announce := func(status policies.WatchStatus) {
		if status.Err != nil {
			return
		}
		log.Info("Loaded the policy", zap.String("file", path))
		for _, warning := range status.Policy.Warnings {
			log.Warn("The policy has a doubtful setting", zap.String("warning", fmt.Sprint(warning)))
		}
	}
	watcher := policies.NewWatcher(path)
	announce(watcher.Status())
	background.Go(func() { watcher.Run(ctx, announce) })
	return func() (*policies.Policy, error) {
		status := watcher.Status()
		return status.Policy, status.Err
	}
}
