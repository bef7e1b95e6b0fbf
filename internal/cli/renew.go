package cli

import (
	"github.com/spf13/cobra"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/edit"
)

func newRotateCertificates(g *globals) *cobra.Command {
	return newChange(g).command(&cobra.Command{
		Use:   "rotate-certificates [CLUSTER]",
		Short: "Replace a cluster's CA and all of its certificates",
		Long: `Has Azure replace the cluster's CA, its certificates and its service account tokens,
and then renews the Secret with the CA. Every node is rebuilt, and every kubeconfig
stops working. Approvals and windows hold it like an upgrade.`,
		Example: "  aksflow rotate-certificates shop-eu --dry-run",
	}, "gets new certificates", edit.Renew{Task: api.TaskRotateCertificates})
}

func newResetServicePrincipal(g *globals) *cobra.Command {
	return newChange(g).command(&cobra.Command{
		Use:   "reset-service-principal [CLUSTER]",
		Short: "Give a cluster's service principal the credential's present secret",
		Long: `For a cluster without a managed identity. Put the new secret in its cloud credential
first, which must be that of the same service principal. Every node is replaced, so
approvals and windows hold it like an upgrade.`,
		Example: "  aksflow reset-service-principal shop-eu",
	}, "gets the credential's secret", edit.Renew{Task: api.TaskResetServicePrincipal})
}
