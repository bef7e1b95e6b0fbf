package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/aksflow/aksflow/internal/operator"
)

func newRun(g *globals) *cobra.Command {
	p := &process{globals: g, withStarter: true, withWorker: true}
	var observing bool
	var local string
	cmd := p.command(&cobra.Command{
		Use:   "run",
		Short: "Run the starter and a worker in one process",
		Example: `  # Beside aks-operator: log what aksflow would do, and write nothing
  aksflow run --observe

  # Operate, with a Temporal server and web UI of its own
  aksflow run --local-temporal ~/.aksflow

  # Operate, with your Temporal
  TEMPORAL_ADDRESS=temporal.example.com:7233 aksflow run`,
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case observing:
				return p.operate(cmd.Context(), operator.Observe)
			case local != "":
				return p.operate(cmd.Context(), func(ctx context.Context, o operator.Options) error {
					return operator.RunWithLocalTemporal(ctx, o, local)
				})
			}
			return p.run(cmd, args)
		},
	})
	cmd.Flags().BoolVar(&observing, "observe", false,
		"write nothing to Azure or Kubernetes, and log what would be done; needs no Temporal")
	cmd.Flags().StringVar(&local, "local-temporal", "",
		"run Temporal and its web UI on loopback, with its database in this `folder`")
	cmd.MarkFlagsMutuallyExclusive("observe", "local-temporal")
	return cmd
}
