package main

import (
	"github.com/spf13/cobra"

	"github.com/flinkscaler/flinkscaler/policies"
)

func checkCommand() *cobra.Command {
	var strict bool
	cmd := &cobra.Command{
		Use:   "check FILE...",
		Short: "Validate policy files",
		Long: "Prints every mistake in each policy as file:line:column: message, and exits with 1 if there is one.\n" +
			"A FILE of - is standard input.",
		Example: "  flinkscaler check policy.yaml",
		Args:    withUsage(cobra.MinimumNArgs(1)),
		PreRun:  dieOnSignal,
		RunE: func(cmd *cobra.Command, paths []string) error {
			return policies.CheckFiles(cmd.OutOrStdout(), cmd.InOrStdin(), paths, strict)
		},
	}
	cmd.Flags().BoolVar(&strict, "strict", false, "fail on warnings too")
	return cmd
}
