package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
	"go.temporal.io/sdk/client"
	temporallog "go.temporal.io/sdk/log"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/aksflow/aksflow/internal/sandbox/servers"
)

// The ports that Temporal's tools, and so aksflow's commands, use by default.
const (
	temporalPort   = 7233
	temporalUIPort = 8233
)

const localRetention = 30 * 24 * time.Hour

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
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch {
			case observing:
				return p.observe(cmd.Context())
			case local != "":
				return p.runWithLocalTemporal(cmd.Context(), local)
			}
			return p.run(cmd.Context())
		},
	})
	cmd.Flags().BoolVar(&observing, "observe", false, "write nothing to Azure or Kubernetes, and log what would be done; needs no Temporal")
	cmd.Flags().StringVar(&local, "local-temporal", "", "run Temporal and its web UI on loopback, with its database in this `folder`")
	cmd.MarkFlagsMutuallyExclusive("observe", "local-temporal")
	return cmd
}

func (p *process) runWithLocalTemporal(ctx context.Context, folder string) (err error) {
	if _, err := p.kubeConfig(); err != nil {
		return err // Before anything is installed or created.
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return fmt.Errorf("--local-temporal: %w", err)
	}
	server, err := servers.StartTemporal(ctx, servers.TemporalOptions{
		DatabaseFile: filepath.Join(folder, "temporal.db"), Port: temporalPort, UIPort: temporalUIPort,
		Retention: localRetention, Progress: os.Stderr,
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Stop()) }()
	log.FromContext(ctx).Info("Temporal started", "address", server.Address, "webUI", server.UIURL)
	return p.runWith(ctx, client.Options{HostPort: server.Address, Logger: temporallog.NewStructuredLogger(p.libraryLog)})
}
