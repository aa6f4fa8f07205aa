// Command flinkscaler is an autoscaler for Apache Flink.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	_ "time/tzdata" // Schedules name time zones, and the container image has none.

	"github.com/spf13/cobra"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := rootCommand().ExecuteContext(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "flinkscaler:", err)
		os.Exit(1)
	}
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "flinkscaler",
		Short:         "Keeps Flink jobs within a lag goal on as few TaskManagers, and with as few restarts, as it can",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(
		runCommand(), statusCommand(), doctorCommand(), checkCommand(), importCommand(),
		captureCommand(), simulateCommand(), tuneCommand(), demoCommand(), versionCommand(),
	)
	return root
}
