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
	return withSession(ctx, out, libraryLog, pace{rancher: fastRancher, watch: watchPeriod}, createAndEdit)
}

func createAndEdit(ctx context.Context, s *session) error {
	s.subscription.Configure(func(azure *emulator.Settings) { azure.OperationTime = 1800 * time.Millisecond })
	s.spec.NodePools[0].Count = new(int64(4))
	fmt.Fprintf(s.out, "\nCreating %s: Kubernetes %s, node pools np1 and np2.\n\n", clusterName, s.spec.KubernetesVersion)
	if err := s.Rancher.CreateCluster(ctx, configName, s.spec); err != nil {
		return err
	}
	if err := s.follow(ctx); err != nil {
		return err
	}

	fmt.Fprint(s.out, "\nOne edit: enable routing, upgrade to 1.30.0, add np3 and np4, delete np2.\n\n")
	s.spec.HTTPApplicationRouting = new(true)
	s.spec.NodePools = []api.NodePool{s.spec.NodePools[0], sandbox.Pool("np3", 2), sandbox.Pool("np4", 1)}
	setVersion(&s.spec, "1.30.0")
	if err := standin.Edit(ctx, s.Rancher, configName, func(spec *api.Spec) { *spec = s.spec }); err != nil {
		return err
	}
	// The refresher is what erases half of an edit under an operator that is slow to leave "active".
	stop := s.Rancher.RefreshEvery(configName, 2*time.Second)
	defer stop()
	if err := s.follow(ctx); err != nil {
		return err
	}
	return s.verify()
}

// follow prints each step as the workflow's query gives it, and as the dashboard does.
func (s *session) follow(ctx context.Context) error {
	var shown string
	err := s.await(ctx, configName, func(view standin.ManagementView) {
		// These two conditions are aksflow's. The dashboard also shows what Rancher itself waits for.
		ours := view.Conditions.Get("NodesCreated").Message + view.Conditions.Get("Updating").Message
		if ours == "" || view.Message == shown {
			return
		}
		var message string
		workflow := run.WorkflowID(standin.ConfigNamespace, configName)
		answer, err := s.Temporal.Client.QueryWorkflow(ctx, workflow, "", run.QueryMessage)
		if err == nil {
			err = answer.Get(&message)
		}
		if err != nil {
			message = "no answer: " + err.Error()
		}
		shown = view.Message
		s.stamp("Temporal                %s", message)
		fmt.Fprintf(s.out, "        Rancher   %-12s  %s\n", view.State, view.Message)
	})
	if err == nil {
		s.stamp("Rancher   active")
	}
	return err
}

func setVersion(spec *api.Spec, version string) {
	spec.KubernetesVersion = version
	for i := range spec.NodePools {
		spec.NodePools[i].OrchestratorVersion = version
	}
}

func (s *session) verify() error {
	cluster, _ := s.subscription.Cluster(s.spec.ResourceGroup, s.spec.ClusterName)
	fmt.Fprintf(s.out, "\nAzure now has Kubernetes %s, application routing %t, and these pools:\n",
		cluster.CurrentVersion, cluster.WebAppRouting)
	for _, pool := range cluster.Pools {
		fmt.Fprintf(s.out, "  %s  %-6s  %d × %s  %s\n", pool.Name, pool.Mode, pool.Count, pool.VMSize, pool.CurrentVersion)
	}
	unmet := sandbox.Unmet(s.spec, s.subscription)
	if len(cluster.Pools) != len(s.spec.NodePools) {
		unmet = append(unmet, fmt.Sprintf("there are %d pools, not %d", len(cluster.Pools), len(s.spec.NodePools)))
	}
	if len(unmet) > 0 {
		return fmt.Errorf("the cluster in Azure differs from the spec: %s", strings.Join(unmet, "; "))
	}
	fmt.Fprintln(s.out, "\nThat equals the spec. To try your own edits and faults, run aksflow sandbox.")
	return nil
}
