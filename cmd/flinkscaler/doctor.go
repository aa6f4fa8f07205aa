package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/flinkscaler/flinkscaler/scaler/doctor"
)

type doctorFlags struct {
	watchFlags
	kube          kubeFlags
	state, output string
}

func doctorCommand() *cobra.Command {
	var f doctorFlags
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Tell whether each job can be scaled, and what size it needs",
		Long: "Checks the cluster and each job, names the setting that cures each fault, and measures the size that each job needs now.\n" +
			"It writes nothing, takes the same variables as run, and exits with 1 if a check fails.",
		Example: "  flinkscaler doctor --flink-url http://localhost:8081",
		Args:    onlyFlags,
		RunE:    func(command *cobra.Command, _ []string) error { return f.run(command) },
	}
	flags := command.Flags()
	f.registerWiring(flags)
	flags.StringVar(&f.state, "state", "", "as for run; only the permissions for it are checked")
	f.kube.register(flags)
	withEnvironment(command)
	flags.StringVar(&f.job, "job", "", "name or id of the one job to examine")
	flags.DurationVar(&f.watch, "watch", doctor.DefaultWatch, "how long to measure; 0s checks the settings only")
	flags.StringVarP(&f.output, "output", "o", "text", "text or json")
	return command
}

func (f *doctorFlags) run(command *cobra.Command) error {
	write := map[string]func(*doctor.Report, io.Writer) error{"text": (*doctor.Report).WriteText, "json": (*doctor.Report).WriteJSON}[f.output]
	if write == nil {
		return fmt.Errorf("--output must be text or json, not %q", f.output)
	}
	watch, client, sources, err := f.open(command.ErrOrStderr())
	if err != nil {
		return err
	}
	defer sources.close()
	parts, err := f.kube.parts(client, f.state, nil, zap.NewNop())
	if err != nil {
		return err
	}
	watch.Target, watch.Enrichers = parts.target, append(watch.Enrichers, parts.enrichers...)
	examiner := doctor.Doctor{Watch: watch, Client: client, History: sources.history()}
	if parts.client != nil || parts.noClient != nil {
		examiner.Permissions = parts.missing
	}
	report, err := examiner.Examine(command.Context())
	if err != nil {
		return err
	}
	if err := write(report, command.OutOrStdout()); err != nil {
		return err
	}
	return report.Err()
}
