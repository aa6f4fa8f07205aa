package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/flinkscaler/flinkscaler/scaler/status"
	"github.com/flinkscaler/flinkscaler/sim/batch"
	"github.com/flinkscaler/flinkscaler/sim/demo"
)

func demoCommand() *cobra.Command {
	var page, address string
	var serve bool
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Watch the sidecar scale a simulated job, days in seconds",
		Long: "Runs the sidecar's own loop over HTTP against a simulated Flink cluster on loopback, tells each decision,\n" +
			"and compares the result with the Apache autoscaler's rules, the Kubernetes HPA and a fixed size. It needs nothing else.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if page != "" {
				if err := (batch.Inputs{}).CheckOutput(page); err != nil {
					return err
				}
			}
			server := &status.Server{Simulated: true}
			show, err := demo.New(demo.Length, cmd.OutOrStdout(), &server.Journal)
			if err != nil {
				return err
			}
			defer show.Close()
			url, within := "", demo.Within
			if server.View = show.View; serve {
				var stop func() error
				if url, stop, err = server.Listen(address); err != nil {
					return fmt.Errorf("cannot serve the status page; name another address with --listen: %w", err)
				}
				defer func() { _ = stop() }()
				within = 0 // With the page to watch, a slow machine may take its time.
				fmt.Fprintf(cmd.OutOrStdout(), "The status page is at %s\n\n", url)
			}
			outcome, err := show.Run(cmd.Context(), within)
			if err != nil {
				return err
			}
			if err := showSimulation(cmd, outcome, "table", page); err != nil || !serve {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "\nThe status page at %s shows the demo's last day. Ctrl-C ends it.\n", url)
			<-cmd.Context().Done()
			return nil
		},
	}
	cmd.Flags().StringVar(&page, "report", "flinkscaler-demo.html", "write a page with charts to this HTML `FILE`; empty for none")
	cmd.Flags().BoolVar(&serve, "serve", false, "show the status page during the demo, and after it until Ctrl-C")
	cmd.Flags().StringVar(&address, "listen", defaultStatusAddress, "`ADDRESS` of the status page, with --serve")
	return cmd
}
