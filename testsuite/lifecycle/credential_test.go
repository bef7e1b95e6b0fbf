package lifecycle_test

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

const credentialKey = "azurecredentialConfig-"

// credential returns the cluster's first credential with some keys changed. An empty value leaves a key out.
func (c *cluster) credential(changes map[string]string) *corev1.Secret {
	secret := sandbox.Credential(c.Secret, c.Sub)
	for key, value := range changes {
		if secret.Data[credentialKey+key] = []byte(value); value == "" {
			delete(secret.Data, credentialKey+key)
		}
	}
	return secret
}

func (c *cluster) rewriteCredential(changes map[string]string) {
	c.t.Helper()
	rig.Must(c.t, c.Env.Kube.Update(c.t.Context(), c.credential(changes)))
}

func (c *cluster) deleteCredential() {
	c.t.Helper()
	rig.Must(c.t, c.Env.Kube.Delete(c.t.Context(), c.credential(nil)))
}

// anotherCredential stores one for a new principal, and returns that and the edit that switches to it.
func (c *cluster) anotherCredential(name string) (clientID string, use func(*api.Spec)) {
	c.t.Helper()
	clientID, clientSecret := c.Sub.AddPrincipal()
	secret := c.credential(map[string]string{"clientId": clientID, "clientSecret": clientSecret})
	secret.Name += "-" + name
	rig.Must(c.t, c.Env.Kube.Create(c.t.Context(), secret))
	return clientID, func(s *api.Spec) { s.AzureCredentialSecret = secret.Namespace + ":" + secret.Name }
}

func (c *cluster) lastWriter() string {
	writes := c.Sub.Writes()
	return writes[len(writes)-1].ClientID
}

func TestAClusterMovesToANewCredential(t *testing.T) {
	eachOrigin(t, rig.OnServers, func(t *testing.T, c *cluster) {
		c.start()
		c.then("when its own is deleted, and finishes the pending edit", func() {
			c.deleteCredential()
			c.save(scale("np2", 3))
			c.waitError(api.OutcomeBlocked, "couldn't find secret ["+c.Secret+"] in namespace ["+rig.Namespace+"]")
			c.ExpectWrites()

			principal, use := c.anotherCredential("second")
			c.apply(use, "PutPool np2")
			expectEqual(t, "the writer", c.lastWriter(), principal)
		})
		c.then("by choice, and then adds a pool with it", func() {
			principal, use := c.anotherCredential("third")
			c.apply(use)
			c.apply(addPool("np3"), "PutPool np3")
			expectEqual(t, "the writer", c.lastWriter(), principal)
		})
	})
}

func TestTheTenantIsDiscoveredWhenTheCredentialHasNone(t *testing.T) {
	oneAzure(t, rig.OnServers, rig.Rancher215, func(t *testing.T, c *cluster) {
		c.rewriteCredential(map[string]string{"tenantId": ""})
		c.create()
		expectEqual(t, "the anonymous request for the tenant",
			slices.ContainsFunc(c.Sub.Journal(), func(e emulator.Entry) bool {
				return e.Kind == emulator.GetSubscription && e.ClientID == ""
			}), true)
	})
}

func TestACredentialsEnvironmentChoosesTheCloud(t *testing.T) {
	t.Parallel()
	for environment, cloud := range map[string]struct{ region, audience string }{
		"AzureChinaCloud":        {"chinanorth3", "management.core.chinacloudapi.cn"},
		"AzureUSGovernmentCloud": {"usgovvirginia", "management.core.usgovcloudapi.net"},
	} {
		t.Run(environment, func(t *testing.T) {
			oneAzure(t, rig.OnServers, rig.Rancher215, func(t *testing.T, c *cluster) {
				c.rewriteCredential(map[string]string{"environment": environment})
				c.Spec.ResourceLocation = cloud.region
				c.create()
				journal := c.Sub.Journal()
				rig.ExpectText(t, journal[slices.IndexFunc(journal,
					func(e emulator.Entry) bool { return e.Scope != "" })].Scope, cloud.audience)
			})
		})
	}
}

func TestACreationGoesAheadOnceItsSecretIsFixed(t *testing.T) {
	oneAzure(t, rig.OnServers, rig.Rancher214, func(t *testing.T, c *cluster) {
		c.deleteCredential()
		c.Create()
		c.waitError(api.OutcomeBlocked, "couldn't find secret")

		rig.Must(t, c.Env.Kube.Create(t.Context(), c.credential(map[string]string{"clientId": ""})))
		c.waitBlockedOn("field [azurecredentialConfig-clientId] must be provided in cloud credential")
		c.rewriteCredential(map[string]string{"clientSecret": "mistyped"})
		c.waitBlockedOn("AADSTS7000215")
		c.ExpectWrites()

		c.rewriteCredential(nil)
		c.WaitSettled()
		c.ExpectWrites("PutResourceGroup", "PutCluster")
	})
}

func TestARotatedSecretIsUsedByTheNextUpdate(t *testing.T) {
	oneAzure(t, rig.OnServers, rig.Rancher215, func(t *testing.T, c *cluster) {
		c.start()
		c.Sub.ExpireSecret(c.Sub.ClientID)
		c.rewriteCredential(map[string]string{"clientSecret": c.Sub.RotateSecret(c.Sub.ClientID)})
		before := len(c.Sub.Journal())
		c.apply(scale("np2", 3), "PutPool np2")

		// The old token would still do, so only a new login shows that the Secret was read.
		loggedIn := slices.ContainsFunc(c.Sub.Journal()[before:], func(e emulator.Entry) bool {
			return e.Kind == emulator.Token && e.Accepted
		})
		expectEqual(t, "a login with the new secret", loggedIn, true)
	})
}

// waitBlockedOn is for a block that takes the place of another with no change to the config.
func (c *cluster) waitBlockedOn(fragment string) {
	c.t.Helper()
	rig.Eventually(c.t, func() error {
		failure := c.Config().Status.FailureMessage
		return rig.Unless(strings.Contains(failure, fragment), "the failure lacks %q: %s", fragment, failure)
	})
	c.waitError(api.OutcomeBlocked, fragment)
}
