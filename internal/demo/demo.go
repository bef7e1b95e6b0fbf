package demo

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/run"
	"github.com/aksflow/aksflow/internal/sandbox"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/internal/sandbox/standin"
)

// Run creates a cluster and edits it, and prints each step. It fails unless Azure ends equal to the spec.
func Run(ctx context.Context, out io.Writer, libraryLog *slog.Logger) error {
	azure, rancher := emulator.Settings{OperationTime: 1800 * time.Millisecond},
		standin.Options{Relook: 500 * time.Millisecond}
	return withSession(ctx, out, libraryLog, azure, rancher, func(ctx context.Context, s *session) error {
		return (&demo{session: s, out: out, start: time.Now()}).run(ctx)
	})
}

type demo struct {
	*session
	out   io.Writer
	start time.Time
}

func (d *demo) run(ctx context.Context) error {
	fmt.Fprintf(d.out, "\nCreating %s: Kubernetes %s, node pools np1 and np2.\n\n", clusterName, d.spec.KubernetesVersion)
	if err := d.Rancher.CreateCluster(ctx, configName, d.spec); err != nil {
		return err
	}
	if err := d.follow(ctx); err != nil {
		return err
	}

	fmt.Fprint(d.out, "\nOne edit: enable routing, upgrade to 1.30.0, add np3 and np4, delete np2.\n\n")
	d.spec.HTTPApplicationRouting, d.spec.KubernetesVersion = new(true), "1.30.0"
	d.spec.NodePools = []api.NodePool{d.spec.NodePools[0], sandbox.Pool("np3", 2), sandbox.Pool("np4", 1)}
	for i := range d.spec.NodePools {
		d.spec.NodePools[i].OrchestratorVersion = d.spec.KubernetesVersion
	}
	if err := standin.Edit(ctx, d.Rancher, configName, func(spec *api.Spec) { *spec = d.spec }); err != nil {
		return err
	}
	// The refresher is what erases half of an edit under an operator that is slow to leave "active".
	stop := d.Rancher.RefreshEvery(configName, 2*time.Second)
	defer stop()
	if err := d.follow(ctx); err != nil {
		return err
	}
	return d.verify()
}

// follow prints each step as the workflow's query gives it, and as the dashboard does.
func (d *demo) follow(ctx context.Context) error {
	var shown string
	err := d.await(ctx, configName, func(view standin.ManagementView) {
		if view.Message == shown || !strings.HasPrefix(view.Message, "Waiting for cluster") {
			return
		}
		var message string
		answer, err := d.Temporal.Client.QueryWorkflow(ctx, run.WorkflowID(standin.ConfigNamespace, configName),
			"", run.QueryMessage)
		if err == nil {
			err = answer.Get(&message)
		}
		if err != nil {
			message = "no answer: " + err.Error()
		}
		shown = view.Message
		fmt.Fprintf(d.out, "%5.1fs  Temporal                %s\n", time.Since(d.start).Seconds(), message)
		fmt.Fprintf(d.out, "        Rancher   %-12s  %s\n", view.State, view.Message)
	})
	if err == nil {
		fmt.Fprintf(d.out, "%5.1fs  Rancher   active\n", time.Since(d.start).Seconds())
	}
	return err
}

func (d *demo) verify() error {
	cluster, _ := d.subscription.Cluster(d.spec.ResourceGroup, d.spec.ClusterName)
	fmt.Fprintf(d.out, "\nAzure now has Kubernetes %s, application routing %t, and these pools:\n",
		cluster.CurrentVersion, cluster.WebAppRouting)
	for _, pool := range cluster.Pools {
		fmt.Fprintf(d.out, "  %s  %-6s  %d × %s  %s\n", pool.Name, pool.Mode, pool.Count, pool.VMSize, pool.CurrentVersion)
	}
	unmet := sandbox.Unmet(d.spec, d.subscription)
	if len(cluster.Pools) != len(d.spec.NodePools) {
		unmet = append(unmet, fmt.Sprintf("there are %d pools, not %d", len(cluster.Pools), len(d.spec.NodePools)))
	}
	if len(unmet) > 0 {
		return fmt.Errorf("the cluster in Azure differs from the spec: %s", strings.Join(unmet, "; "))
	}
	fmt.Fprintln(d.out, "\nThat equals the spec. To try your own edits and faults, run aksflow sandbox.")
	return nil
}
