package azure

import (
	"context"
	"errors"
	"net/http"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/failure"
)

// Endpoint returns the address and CA certificate of a cluster's API server.
// The kubeconfig that holds them never leaves this function.
func (c *Client) Endpoint(ctx context.Context, id aks.ID) (server string, ca []byte, err error) {
	admin, err := c.clusters.ListClusterAdminCredentials(ctx, id.Group, id.Name, nil)
	results, err := admin.CredentialResults, c.classify(err)
	if HasStatus(err, http.StatusBadRequest) {
		// Local accounts are disabled. A user's kubeconfig names the same server.
		user, userErr := c.clusters.ListClusterUserCredentials(ctx, id.Group, id.Name, nil)
		results, err = user.CredentialResults, c.classify(userErr)
	}
	if err != nil {
		return "", nil, err
	}
	for _, result := range results.Kubeconfigs {
		// A parse error is dropped, since it may quote the client key.
		if config, err := clientcmd.Load(value(result).Value); err == nil {
			for _, cluster := range config.Clusters {
				return cluster.Server, cluster.CertificateAuthorityData, nil
			}
		}
	}
	return "", nil,
		failure.Blocked("Azure returned no usable kubeconfig for the cluster, so Rancher has no CA Secret yet")
}

// Access returns how to reach a cluster's API server as its administrator. It takes only values that
// are in the kubeconfig itself, never a file or a program that it names. The caller must not store it.
func (c *Client) Access(ctx context.Context, id aks.ID) (*rest.Config, error) {
	admin, err := c.clusters.ListClusterAdminCredentials(ctx, id.Group, id.Name, nil)
	if err != nil {
		return nil, c.classify(err)
	}
	for _, result := range admin.Kubeconfigs {
		config, err := clientcmd.Load(value(result).Value)
		if err != nil {
			continue // Its text may quote the client key.
		}
		current := value(config.Contexts[config.CurrentContext])
		if cluster, user := config.Clusters[current.Cluster], config.AuthInfos[current.AuthInfo]; cluster != nil &&
			user != nil {
			return &rest.Config{
				Host: cluster.Server, BearerToken: user.Token,
				TLSClientConfig: rest.TLSClientConfig{
					CAData: cluster.CertificateAuthorityData, CertData: user.ClientCertificateData, KeyData: user.ClientKeyData,
				},
			}, nil
		}
	}
	return nil, errors.New("the cluster's kubeconfig from Azure cannot be used")
}
