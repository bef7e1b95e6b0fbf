package azure

import (
	"cmp"
	"context"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
)

// monitorDomains has that of Azure Monitor in each cloud but the public one.
var monitorDomains = map[string]string{"azurechinacloud": "azure.cn", "azureusgovernmentcloud": "azure.us"}

// PrometheusToken returns a token that is good only for queries to Azure Monitor's workspaces.
func (c *Client) PrometheusToken(ctx context.Context) (string, error) {
	scope := "https://prometheus.monitor." + cmp.Or(monitorDomains[c.environment], "azure.com") + "/.default"
	token, err := c.token.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{scope}})
	return token.Token, c.classify(err)
}
