package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/flinkscaler/flinkscaler/policies/yamlfile"
	"github.com/flinkscaler/flinkscaler/scaler/doctor"
	"github.com/flinkscaler/flinkscaler/sim/capture"
)

type captureFlags struct {
	watchFlags
	request capture.Request
	history string
}

func captureCommand() *cobra.Command {
	var f captureFlags
	command := &cobra.Command{
		Use:   "capture",
		Short: "Write a job model and a trace of a live job, for simulate and tune",
		Long: "Measures a running job and writes " + capture.JobFile + ". With --prometheus-url it also writes " + capture.TraceFile +
			",\nthe job's input rate over the last weeks. It writes nothing to the cluster.",
		Example: "  flinkscaler capture --job orders --prometheus-url http://localhost:9090 --out orders",
		Args:    onlyFlags,
		RunE:    func(command *cobra.Command, _ []string) error { return f.run(command) },
	}
	flags := command.Flags()
	f.registerWiring(flags)
	withEnvironment(command)
	flags.StringVar(&f.job, "job", "", "name or id of the job; not needed if only one runs")
	flags.StringVar(&f.request.Folder, "out", ".", "folder for the two files")
	flags.BoolVar(&f.request.Overwrite, "force", false, "replace files that exist")
	flags.StringVar(&f.history, "history", "21d", "how far back to look")
	flags.DurationVar(&f.request.History.Step, "step", time.Minute, "time between the trace's rows; at least three scrapes")
	flags.DurationVar(&f.watch, "watch", doctor.DefaultWatch, "how long to measure the live job")
	return command
}

func (f *captureFlags) run(command *cobra.Command) (err error) {
	request, progress := f.request, command.ErrOrStderr()
	if request.History.Span, err = yamlfile.ParseDuration(f.history); err != nil {
		return fmt.Errorf("--history: %w", err)
	}
	f.watch = max(f.watch, time.Second) // One look gives no rates.
	watch, _, sources, err := f.open(progress)
	if err != nil {
		return err
	}
	defer sources.close()
	request.Watch, request.Prometheus, request.History.Rate = watch, sources.prometheus, sources.rate
	said := time.Now()
	request.History.Progress = func(done float64) {
		if time.Since(said) > 3*time.Second {
			said = time.Now()
			fmt.Fprintf(progress, "Reading the history: %.0f%%\n", 100*done)
		}
	}
	return request.Run(command.Context(), command.OutOrStdout())
}
