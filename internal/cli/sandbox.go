package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/aksflow/aksflow/internal/demo"
)

func newSandbox(g *globals) *cobra.Command {
	var o demo.SandboxOptions
	cmd := &cobra.Command{
		Use: "sandbox", Args: cobra.NoArgs,
		Short: "Run aksflow against local servers until Ctrl-C",
		Long: `Runs aksflow with real Temporal and Kubernetes servers, an Azure emulator, a
Rancher stand-in and one cluster. It prints how to edit the cluster, watch the
update and make it fail. Nothing is kept.`,
		Example: "  aksflow sandbox --operation-time 30s\n  aksflow sandbox --clusters 12",
		RunE: func(cmd *cobra.Command, _ []string) error {
			if o.Clusters < 0 || o.Clusters > demo.MaxClusters {
				return fmt.Errorf("--clusters %d is not from 0 to %d", o.Clusters, demo.MaxClusters)
			}
			err := demo.Sandbox(cmd.Context(), cmd.OutOrStdout(), g.libraryLog, o)
			if cmd.Context().Err() != nil {
				return nil // Ctrl-C is how it ends.
			}
			return err
		},
	}
	cmd.Flags().DurationVar(&o.OperationTime, "operation-time", 10*time.Second, "how long each Azure operation takes")
	cmd.Flags().IntVar(&o.Clusters, "clusters", 0, "add this many clusters, labelled env=dev, env=staging and env=prod")
	return cmd
}
