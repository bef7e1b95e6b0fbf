package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/aksflow/aksflow/internal/demo"
)

func newDemo(g *globals) *cobra.Command {
	var ofFleet bool
	cmd := &cobra.Command{
		Use: "demo", Args: cobra.NoArgs,
		Short: "Create and update a cluster in a local sandbox, step by step",
		Long: `Creates a cluster, then makes one edit that enables routing, upgrades
Kubernetes, adds two node pools and deletes one. Each step is shown beside what
Rancher's dashboard would say. It exits 0 only if Azure ends equal to the spec.

Temporal, Kubernetes and the Azure SDK are real; Azure's servers and Rancher's
controllers are simulated. No Azure account is needed.`,
		Example: "  aksflow demo\n  aksflow demo --fleet",
		RunE: func(cmd *cobra.Command, _ []string) error {
			run := demo.Run
			if ofFleet {
				run = demo.RunFleet
			}
			err := run(cmd.Context(), cmd.OutOrStdout(), g.libraryLog)
			if err != nil && cmd.Context().Err() != nil {
				return errors.New("the demo was interrupted")
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&ofFleet, "fleet", false,
		"show a rollout that halts on a failure and goes on after a retry, and then a Standard")
	return cmd
}
