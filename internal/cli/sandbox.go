package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/aksflow/aksflow/internal/demo"
)

func newSandbox(g *globals) *cobra.Command {
	var operationTime time.Duration
	cmd := &cobra.Command{
		Use: "sandbox", GroupID: groupSandbox, Args: cobra.NoArgs,
		Short: "Run aksflow against local servers until Ctrl-C",
		Long: `Runs aksflow with real Temporal and Kubernetes servers, an Azure emulator, a
Rancher stand-in and one cluster. It prints how to edit the cluster, watch the
update and make it fail. Nothing is kept.`,
		Example: "  aksflow sandbox --operation-time 30s",
		RunE: func(cmd *cobra.Command, _ []string) error {
			err := demo.Sandbox(cmd.Context(), cmd.OutOrStdout(), g.libraryLog, operationTime)
			if cmd.Context().Err() != nil {
				return nil // Ctrl-C is how it ends.
			}
			return err
		},
	}
	cmd.Flags().DurationVar(&operationTime, "operation-time", 10*time.Second, "how long each Azure operation takes")
	return cmd
}
