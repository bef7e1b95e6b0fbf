package azure

import (
	"context"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

	"github.com/aksflow/aksflow/internal/failure"
)

const (
	keyPrefix = "azurecredentialConfig-"
	// windowsPasswordKey is for the administrator of a new cluster's Windows nodes.
	windowsPasswordKey = "aksflow-windowsAdminPassword"
)

// clouds maps the values of a credential's environment key, in lower case.
var clouds = map[string]cloud.Configuration{
	"":                       cloud.AzurePublic,
	"azurepubliccloud":       cloud.AzurePublic,
	"azurechinacloud":        cloud.AzureChina,
	"azureusgovernmentcloud": cloud.AzureGovernment,
}

type loginKind int

const (
	withSecret loginKind = iota
	withWorkloadIdentity
	withManagedIdentity
	withAzureCLI
)

// credential is the content of one of Rancher's cloud credential Secrets.
type credential struct {
	name                                                string
	subscription, tenant, clientID, secret, environment string
	windowsPassword                                     string
	login                                               loginKind
	// own says that it is the caller's, and not one with which aksflow writes.
	own bool
}

func (o *Options) parseCredential(name string, data map[string][]byte) (credential, error) {
	// Trimmed, because a value made with echo ends in a newline.
	value := func(key string) string { return strings.TrimSpace(string(data[keyPrefix+key])) }
	c := credential{
		name: name, subscription: value("subscriptionId"), tenant: value("tenantId"),
		clientID: value("clientId"), secret: value("clientSecret"), environment: strings.ToLower(value("environment")),
		windowsPassword: strings.TrimSpace(string(data[windowsPasswordKey])),
	}
	required := []string{"subscriptionId", "clientId", "clientSecret"}
	// The process's own identity is lent only to credentials that its operator
	// named. Otherwise anybody who can write a Secret could borrow it.
	switch {
	case slices.Contains(o.WorkloadIdentity, name):
		c.login, required = withWorkloadIdentity, required[:2]
	case slices.Contains(o.ManagedIdentity, name):
		c.login, required = withManagedIdentity, required[:1]
	}
	for _, key := range required {
		if value(key) == "" {
			return c, failure.Blocked("field [%s%s] must be provided in cloud credential %s", keyPrefix, key, name)
		}
	}
	if _, ok := clouds[c.environment]; !ok {
		return c, failure.Blocked("cloud credential %s has the environment %q: use AzurePublicCloud, AzureChinaCloud or "+
			"AzureUSGovernmentCloud", name, value("environment"))
	}
	return c, nil
}

// cloud returns the endpoints for a credential. They never come from a spec,
// whose editor could otherwise have the client secret sent anywhere.
func (o *Options) cloud(c credential) cloud.Configuration {
	config := clouds[c.environment]
	if o.Endpoint == "" {
		return config
	}
	return cloud.Configuration{
		ActiveDirectoryAuthorityHost: o.Endpoint,
		Services: map[cloud.ServiceName]cloud.ServiceConfiguration{
			cloud.ResourceManager: {Endpoint: o.Endpoint, Audience: config.Services[cloud.ResourceManager].Audience},
		},
	}
}

func (o *Options) login(
	ctx context.Context, c credential, options azcore.ClientOptions,
) (azcore.TokenCredential, error) {
	var token azcore.TokenCredential
	var err error
	if c.tenant == "" && c.login != withManagedIdentity && c.login != withAzureCLI {
		c.tenant, err = o.discoverTenant(ctx, c)
		if err != nil {
			return nil, err
		}
	}
	// For an authority that it does not know, MSAL would ask the public cloud about it.
	private := o.Endpoint != ""
	switch c.login {
	case withSecret:
		token, err = azidentity.NewClientSecretCredential(c.tenant, c.clientID, c.secret,
			&azidentity.ClientSecretCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: private})
	case withWorkloadIdentity:
		token, err = azidentity.NewWorkloadIdentityCredential(&azidentity.WorkloadIdentityCredentialOptions{
			ClientOptions: options, TenantID: c.tenant, ClientID: c.clientID, DisableInstanceDiscovery: private,
		})
	case withAzureCLI:
		token, err = azidentity.NewAzureCLICredential(&azidentity.AzureCLICredentialOptions{Subscription: c.subscription})
	case withManagedIdentity:
		managed := &azidentity.ManagedIdentityCredentialOptions{ClientOptions: options}
		if c.clientID != "" {
			managed.ID = azidentity.ClientID(c.clientID)
		}
		token, err = azidentity.NewManagedIdentityCredential(managed)
	}
	if err != nil {
		return nil, failure.Blocked("cloud credential %s cannot be used: %v", c.name, err)
	}
	return token, nil
}

var authorizationURI = regexp.MustCompile(`authorization_uri="([^"]+)"`)

// discoverTenant reads the tenant from the challenge that answers an anonymous request.
func (o *Options) discoverTenant(ctx context.Context, c credential) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	endpoint := strings.TrimSuffix(o.cloud(c).Services[cloud.ResourceManager].Endpoint, "/")
	req, err := http.NewRequestWithContext(ctx, http.MethodGet,
		endpoint+"/subscriptions/"+url.PathEscape(c.subscription)+"?api-version="+subscriptionsAPI, http.NoBody)
	if err != nil {
		return "", failure.Blocked("the Azure endpoint is not a URL: %v", err)
	}
	resp, err := o.HTTP.Do(req)
	if err != nil {
		return "", c.classify(err)
	}
	defer resp.Body.Close()
	if challenge := authorizationURI.FindStringSubmatch(resp.Header.Get("WWW-Authenticate")); challenge != nil {
		return path.Base(challenge[1]), nil
	}
	if transientStatus(resp.StatusCode) {
		return "", c.answerError(resp)
	}
	return "", failure.Blocked("Azure names no tenant for subscription %s (%s)", c.subscription, resp.Status).
		Advise("Check %ssubscriptionId in cloud credential %s, or add %[1]stenantId", keyPrefix, c.name)
}
