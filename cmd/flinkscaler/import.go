package main

import (
	"github.com/spf13/cobra"

	"github.com/flinkscaler/flinkscaler/policies/apacheimport"
)

func importCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "import FILE",
		Short: "Turn the Apache autoscaler's settings into a policy",
		Long: "Reads job.autoscaler.* settings from a Flink configuration file, a ConfigMap or a FlinkDeployment, and prints a policy.\n" +
			"Comments in it say what became of each setting. A FILE of - is standard input.",
		Example: "  flinkscaler import config.yaml > policy.yaml\n" +
			"  kubectl get flinkdeployment orders -o yaml | flinkscaler import - > policy.yaml",
		Args:   withUsage(cobra.ExactArgs(1)),
		PreRun: dieOnSignal,
		RunE: func(cmd *cobra.Command, paths []string) error {
			return apacheimport.File(cmd.OutOrStdout(), cmd.InOrStdin(), paths[0])
		},
	}
}
