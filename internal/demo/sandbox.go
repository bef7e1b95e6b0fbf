package demo

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"go.temporal.io/sdk/client"
	temporallog "go.temporal.io/sdk/log"
	"golang.org/x/sync/errgroup"

	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/fleet"
	"github.com/aksflow/aksflow/internal/history"
	"github.com/aksflow/aksflow/internal/operator"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/internal/sandbox/standin"
	"github.com/aksflow/aksflow/internal/text"
	"github.com/aksflow/aksflow/internal/web"
)

// SandboxOptions shape the sandbox.
type SandboxOptions struct {
	// OperationTime is how long Azure takes, once the clusters exist.
	OperationTime time.Duration
	// Clusters is the size of a fleet beside the one cluster.
	Clusters int
}

// Sandbox creates a cluster, prints how to edit it, and runs until ctx ends.
func Sandbox(ctx context.Context, out io.Writer, libraryLog *slog.Logger, o SandboxOptions) error {
	rancher := standin.Options{Relook: time.Second, RefreshInterval: 5 * time.Minute, KeepsNodes: true}
	return withSession(ctx, out, libraryLog, pace{rancher: rancher, watch: watchPeriod},
		func(ctx context.Context, s *session) error {
			return s.serve(ctx, o)
		})
}

func (s *session) serve(ctx context.Context, o SandboxOptions) error {
	if err := s.Rancher.CreateCluster(ctx, configName, s.spec); err != nil {
		return err
	}
	if err := s.await(ctx, configName, func(standin.ManagementView) {}); err != nil {
		return err
	}
	if err := s.addFleet(ctx, o.Clusters); err != nil {
		return err
	}
	s.subscription.Configure(func(azure *emulator.Settings) {
		azure.OperationTime = o.OperationTime
		// A newer image, so that there is one to upgrade to.
		azure.LatestNodeImage = "AKSUbuntu-2204gen2containerd-" + time.Now().Format("200601.02") + ".0"
	})

	control, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	page, err := s.page(ctx)
	if err != nil {
		return err
	}
	fmt.Fprintf(s.out, "\nThe sandbox is up, with the cluster %s (%s).\nThe fleet's page: %s\nTemporal's web UI: "+
		"%s\n\nIn another terminal:\n\n",
		clusterName, configName, page.URL, s.Temporal.UIURL)
	for _, variable := range append(s.Environ(), "EMULATOR=http://"+control.Addr().String()) {
		name, value, _ := strings.Cut(variable, "=")
		fmt.Fprintf(s.out, "  export %s=%s\n", name, text.Shell(value))
	}
	fmt.Fprintf(s.out, "  export PATH=%s:\"$PATH\"\n",
		text.Shell(filepath.Dir(self)+":"+filepath.Dir(s.Kubernetes.Kubectl)))
	fmt.Fprintf(s.out, sandboxGuide, configName, clusterName)
	if o.Clusters > 0 {
		fmt.Fprint(s.out, fleetGuide)
	}
	fmt.Fprintln(s.out, "\nCtrl-C stops everything.")
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return page.Serve(ctx) })
	group.Go(func() error { return operator.Serve(ctx, control, s.subscription.Control()) })
	return group.Wait()
}

// page connects as aksflow ui would, and so shares neither the operator's limits nor its defaults.
func (s *session) page(ctx context.Context) (*web.Page, error) {
	reader, err := s.connect(nil)
	if err != nil {
		return nil, err
	}
	temporal := history.Temporal{WebUI: s.Temporal.UIURL, Options: func() (client.Options, error) {
		return client.Options{
			HostPort: s.Temporal.Address, Logger: temporallog.NewStructuredLogger(slog.New(slog.DiscardHandler)),
		}, nil
	}}
	return web.Listen(ctx, &fleet.Fleet{Editor: edit.New(reader), Temporal: temporal}, web.Options{})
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

Change the cluster as the Azure portal would, wait for the watch to notice, and put it back:

  curl "$EMULATOR/portal/%[2]s/agentPools/np2" -d '{"properties":{"count":9}}'
  aksflow status %[2]s
  aksflow drift fix %[2]s

Change how long Azure takes:

  curl "$EMULATOR/settings" -d '{"operationTime":"1m"}'
`
