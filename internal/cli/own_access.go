package cli

import (
	"context"
	"errors"
	"net/url"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/plan"
)

// addInsideFlag is for a command that shows a plan.
func (g *globals) addInsideFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&g.looksInside, "check-disruption-budgets", false,
		"look inside each cluster, through your kubeconfig, for disruption budgets and for APIs that the upgrade removes")
}

// addLoginFlag is for a command that only reads Azure.
func (g *globals) addLoginFlag(cmd *cobra.Command) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	const usage = "read Azure as yourself, through `cli` (az login) or workload identity, and read no credential"
	flags.Func("azure-login", usage, func(value string) error {
		g.azure.OwnLogin = azure.OwnLogin(value)
		if g.azure.OwnLogin != azure.LoginCLI && g.azure.OwnLogin != azure.LoginWorkload {
			return errors.New("use cli or workload")
		}
		return nil
	})
	cmd.Flags().AddFlagSet(allowEnvironment(flags))
}

// ownAccess finds the context of the person's kubeconfig that leads to a cluster, directly or through Rancher.
func (g *globals) ownAccess(_ context.Context, _ *azure.Client, in *plan.Input) (*rest.Config, error) {
	kubeconfig, err := g.loadingRules().Load()
	if err != nil {
		return nil, err
	}
	for _, name := range collect.Keys(kubeconfig.Contexts) {
		cluster := kubeconfig.Clusters[kubeconfig.Contexts[name].Cluster]
		if cluster == nil {
			continue
		}
		server, err := url.Parse(cluster.Server)
		if err == nil && (server.Hostname() != "" && collect.ContainsFold(in.Observed.Hosts, server.Hostname()) ||
			in.Policy.InRancher() && server.Path == "/k8s/clusters/"+in.Name) {
			return clientcmd.NewNonInteractiveClientConfig(*kubeconfig, name, &clientcmd.ConfigOverrides{},
				nil).ClientConfig()
		}
	}
	return nil, errors.New("your kubeconfig has no context for the cluster. Add one with az aks get-credentials")
}
