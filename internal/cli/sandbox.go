package cli

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/internal/sandbox/standin"
	"github.com/aksflow/aksflow/internal/text"
)

func newSandbox(g *globals) *cobra.Command {
	var operationTime time.Duration
	cmd := &cobra.Command{
		Use: "sandbox", GroupID: groupTrial, Args: cobra.NoArgs,
		Short: "Run aksflow against local servers until Ctrl-C",
		Long: `Runs aksflow with real Temporal and Kubernetes servers, an Azure emulator, a
Rancher stand-in and one cluster. It prints how to edit the cluster, watch the
update and make it fail. Nothing is kept.`,
		Example: "  aksflow sandbox --operation-time 30s",
		RunE: func(cmd *cobra.Command, _ []string) error {
			out := cmd.OutOrStdout()
			rancher := standin.Options{Relook: time.Second, RefreshInterval: 5 * time.Minute}
			err := g.withTrial(cmd.Context(), out, emulator.Settings{}, rancher, func(ctx context.Context, t *trial) error {
				return t.serve(ctx, out, operationTime)
			})
			if cmd.Context().Err() != nil {
				return nil // Ctrl-C is how it ends.
			}
			return err
		},
	}
	cmd.Flags().DurationVar(&operationTime, "operation-time", 10*time.Second, "how long each Azure operation takes")
	return cmd
}

func (t *trial) serve(ctx context.Context, out io.Writer, operationTime time.Duration) error {
	if err := t.Rancher.CreateCluster(ctx, trialConfig, t.spec); err != nil {
		return err
	}
	if err := t.await(ctx, func(standin.ManagementView) {}); err != nil {
		return err
	}
	t.subscription.Configure(func(s *emulator.Settings) { s.OperationTime = operationTime })

	control, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "\nThe sandbox is up, with the cluster %s (%s).\nTemporal's web UI: %s\n\nIn another terminal:\n\n", trialCluster, trialConfig, t.Temporal.UIURL)
	for _, variable := range append(t.Environ(), "EMULATOR=http://"+control.Addr().String()) {
		name, value, _ := strings.Cut(variable, "=")
		fmt.Fprintf(out, "  export %s=%s\n", name, text.Shell(value))
	}
	fmt.Fprintf(out, "  export PATH=%s:\"$PATH\"\n", text.Shell(filepath.Dir(self)+":"+filepath.Dir(t.Kubernetes.Kubectl)))
	fmt.Fprintf(out, sandboxGuide, trialConfig, trialCluster)
	return serve(ctx, control, t.subscription.Control())
}

const sandboxGuide = `
Edit the cluster as Rancher's form would, and watch:

  kubectl patch clusters.management.cattle.io %[1]s --type json -p '[
    {"op":"replace","path":"/spec/aksConfig/kubernetesVersion","value":"1.31"},
    {"op":"replace","path":"/spec/aksConfig/nodePools/1/count","value":5}]'
  aksflow status %[2]s --watch

Make the next write to a pool fail, edit again, and retry:

  curl "$EMULATOR/faults" -d '{"effect":"FailOperation","kind":"PutPool","times":1,
    "code":"UpgradeFailed","message":"A pod disruption budget blocked the drain."}'
  kubectl patch clusters.management.cattle.io %[1]s --type json -p '[
    {"op":"replace","path":"/spec/aksConfig/nodePools/1/orchestratorVersion","value":"1.31"}]'
  aksflow status %[2]s --watch
  aksflow retry %[2]s

Change how long Azure takes:

  curl "$EMULATOR/settings" -d '{"operationTime":"1m"}'

Ctrl-C stops everything.
`
