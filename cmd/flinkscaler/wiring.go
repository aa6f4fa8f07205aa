package main

import (
	"context"
	"fmt"
	"net/http"
	"sync"

	"go.uber.org/zap"

	"github.com/flinkscaler/flinkscaler/flinkrest"
	"github.com/flinkscaler/flinkscaler/metrics/flink"
	"github.com/flinkscaler/flinkscaler/policies"
	"github.com/flinkscaler/flinkscaler/scaler"
	"github.com/flinkscaler/flinkscaler/scaler/state"
	"github.com/flinkscaler/flinkscaler/scaler/status"
	"github.com/flinkscaler/flinkscaler/scaler/telemetry"
)

// wiring is the sidecar while it is being put together.
type wiring struct {
	Config scaler.Config
	Client *flinkrest.Client
	// Collector configures the REST source, which is made last.
	Collector flink.Options
	// WatchSource, if set, is put around that source.
	WatchSource func(scaler.Source) scaler.Source
	// State is the value of --state. It is taken for a folder unless Config.Store is set.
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

// serveStatus adds the status page, /metrics and /healthz.
func (w *wiring) serveStatus() {
	server, own := &status.Server{View: w.View, Flink: w.Client}, telemetry.NewMetrics(w.View)
	server.Handle(w.Mux)
	own.Handle(w.Mux)
	w.Config.Listeners = append(w.Config.Listeners, &server.Journal, own)
}

func (w *wiring) storeInFolder() {
	folder := state.Folder(w.State)
	if folder == "" {
		var err error
		if folder, err = state.DefaultFolder(w.Client.URL()); err != nil {
			w.Config.Log.Error("What is learned will be lost at exit", zap.String("error", err.Error()))
			return
		}
	}
	w.Config.Log.Info("Using a state folder", zap.String("folder", string(folder)))
	w.Config.Store = folder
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
