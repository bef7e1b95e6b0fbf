package azure

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
)

// OwnLogin is a way to log in with the caller's own identity.
type OwnLogin string

// The ways.
const (
	LoginCLI      OwnLogin = "cli"
	LoginWorkload OwnLogin = "workload"
)

// UsesOwnLogin reports whether [Clients.Own] is to be used in place of [Clients.For].
func (cs *Clients) UsesOwnLogin() bool { return cs.options.OwnLogin != "" }

// Own returns a client that logs in as the caller. Like Azure's tools, it reads the AZURE_ variables.
func (cs *Clients) Own(ctx context.Context, subscription string) (*Client, error) {
	cred := credential{
		name: fmt.Sprintf("of --azure-login %s for subscription %s", cs.options.OwnLogin, subscription), own: true,
		subscription: subscription, login: withAzureCLI, environment: strings.ToLower(os.Getenv("AZURE_ENVIRONMENT")),
	}
	if _, known := clouds[cred.environment]; !known {
		return nil, errors.New("AZURE_ENVIRONMENT must be AzurePublicCloud, AzureChinaCloud or AzureUSGovernmentCloud")
	}
	if cs.options.OwnLogin == LoginWorkload {
		cred.login = withWorkloadIdentity
		cred.clientID, cred.tenant = os.Getenv("AZURE_CLIENT_ID"), os.Getenv("AZURE_TENANT_ID")
		if cred.clientID == "" || os.Getenv("AZURE_FEDERATED_TOKEN_FILE") == "" {
			return nil, errors.New("--azure-login workload needs AZURE_CLIENT_ID and AZURE_FEDERATED_TOKEN_FILE")
		}
	}
	return cs.clientOf(ctx, cred)
}
