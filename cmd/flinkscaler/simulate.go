package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flinkscaler/flinkscaler/sim/batch"
	"github.com/flinkscaler/flinkscaler/sim/controllers"
	"github.com/flinkscaler/flinkscaler/sim/report"
)

func simulateCommand() *cobra.Command {
	var (
		flags caseFlags
		names []string
		page  string
	)
	cmd := &cobra.Command{
		Use:   "simulate",
		Short: "Replay a load on a model of a job, and show cost, lag and rescales",
		Long: "Runs the sidecar's own code, and any rivals, on a simulated Flink cluster. What is not given is built in.\n" +
			"With a --max-... flag it exits with 1 when flinkscaler's result is over that limit.",
		Example: "  flinkscaler simulate --controller flinkscaler,apache,static --report report.html\n" +
			"  flinkscaler simulate --job job.yaml --trace load.csv --policy policy.yaml --max-late-minutes 10\n" +
			"  flinkscaler simulate --job job.yaml --shape step:from=20k,to=100k",
		Args:   onlyFlags,
		PreRun: dieOnSignal,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if page != "" {
				if err := flags.inputs.CheckOutput(page); err != nil {
					return err
				}
			}
			outcome, err := flags.load(cmd)
			if err != nil {
				return err
			}
			tasks, err := batch.Tasks(outcome.Case, names)
			if err != nil {
				return err
			}
			if outcome.Results, err = batch.Run(cmd.Context(), tasks, batch.NewProgress(cmd.ErrOrStderr()), "simulating"); err != nil {
				return err
			}
			if err := showSimulation(cmd, outcome, flags.output, page); err != nil {
				return err
			}
			return outcome.Check(flags.limits)
		},
	}
	flags.register(cmd)
	cmd.Flags().StringSliceVar(&names, "controller", []string{controllers.Flinkscaler},
		"`NAME` of a controller to run, once or more: "+strings.Join(controllers.Names, ", ")+", or "+batch.All)
	cmd.Flags().StringVar(&page, "report", "", "write a page with charts to this HTML `FILE`")
	return cmd
}

func showSimulation(cmd *cobra.Command, outcome report.Report, output, page string) error {
	write := outcome.WriteTable
	if output == "json" {
		write = outcome.WriteJSON
	}
	if err := write(cmd.OutOrStdout()); err != nil || page == "" {
		return err
	}
	if err := outcome.SaveHTML(page); err != nil {
		return err
	}
	fmt.Fprintln(cmd.ErrOrStderr(), "wrote", page)
	return nil
}
