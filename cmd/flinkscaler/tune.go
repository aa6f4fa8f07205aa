package main

import (
	"github.com/spf13/cobra"

	"github.com/flinkscaler/flinkscaler/sim/batch"
	"github.com/flinkscaler/flinkscaler/sim/controllers"
	"github.com/flinkscaler/flinkscaler/sim/tune"
)

func tuneCommand() *cobra.Command {
	var (
		flags  caseFlags
		search tune.Search
	)
	cmd := &cobra.Command{
		Use:   "tune",
		Short: "Search for the policy settings that suit a job and its load",
		Long: "Simulates the job under many settings of preset, maxUtilization, rescaleCost, scaleDown.delay and alignment.\n" +
			"It prints a policy file, with the trade-offs in a comment. The policy is no more often late than the given one,\n" +
			"unless --max-late-minutes allows it. It exits with 1 if no policy keeps to the --max-... limits.",
		Example: "  flinkscaler tune --job job.yaml --trace load.csv --policy policy.yaml > tuned.yaml\n" +
			"  flinkscaler tune --job job.yaml --trace load.csv --minimize cost --max-rescales-per-day 6",
		Args:   onlyFlags,
		PreRun: dieOnSignal,
		RunE: func(cmd *cobra.Command, _ []string) error {
			heading, err := flags.load(cmd)
			if err != nil {
				return err
			}
			search.Case, search.Limits = heading.Case, flags.limits
			search.Simulate = batch.Each(controllers.Flinkscaler, batch.NewProgress(cmd.ErrOrStderr()))
			outcome, err := search.Run(cmd.Context())
			if err != nil {
				return err
			}
			write := outcome.WritePolicy
			if flags.output == "json" {
				write = outcome.WriteJSON
			}
			if err := write(cmd.OutOrStdout(), heading); err != nil {
				return err
			}
			return outcome.Check()
		},
	}
	flags.register(cmd)
	choiceFlag(cmd.Flags(), &search.Objective, "minimize", tune.Overhead, tune.Objectives, "the `FIGURE` to lower")
	cmd.Flags().IntVar(&search.Rounds, "rounds", 2, "go through the settings at most `N` times")
	return cmd
}
