package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// version is set by the linker in a release. Other builds have the one that Go takes from the checkout.
var version string

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) {
			built := "unknown"
			if info, ok := debug.ReadBuildInfo(); ok {
				built = info.Main.Version
			}
			fmt.Fprintf(cmd.OutOrStdout(), "flinkscaler %s (%s, %s/%s)\n", cmp.Or(version, built), runtime.Version(), runtime.GOOS, runtime.GOARCH)
		},
	}
}
