package main

import (
	"cmp"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/flinkscaler/flinkscaler/scaler/status"
)

const defaultStatusAddress = "127.0.0.1:9464"

func statusCommand() *cobra.Command {
	var address, output string
	cmd := &cobra.Command{
		Use:   "status [JOB]",
		Short: "Show what a running sidecar sees, did and plans",
		Long:  "Lists the jobs of a running sidecar, the worst first. Given a job's name or id, or if there is only one job,\nit shows that job's vertices, rescales and decisions.",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if output != "text" && output != "json" {
				return fmt.Errorf("--output must be text or json, not %q", output)
			}
			address = cmp.Or(address, os.Getenv(variableOf("listen")), defaultStatusAddress)
			report, err := status.Fetch(cmd.Context(), address, cmp.Or(args...))
			if err == nil && output == "text" && len(report.Jobs) == 1 {
				report, err = status.Fetch(cmd.Context(), address, report.Jobs[0].ID)
			}
			if err != nil {
				return err
			}
			if output == "json" {
				return report.WriteJSON(cmd.OutOrStdout())
			}
			return report.WriteText(cmd.OutOrStdout())
		},
	}
	cmd.Flags().StringVar(&address, "sidecar", "", "the sidecar's `ADDRESS` or URL (default: $FLINKSCALER_LISTEN, else "+defaultStatusAddress+")")
	cmd.Flags().StringVarP(&output, "output", "o", "text", "text or json")
	return cmd
}
