package emulator_test

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

	"github.com/aksflow/aksflow/internal/sandbox/emulator"
)

func TestEntraSaysWhyASignInFailed(t *testing.T) {
	t.Parallel()
	sub, other := server.AddSubscription(emulator.Settings{}), server.AddSubscription(emulator.Settings{})
	expiredID, expiredSecret := sub.AddPrincipal()
	sub.ExpireSecret(expiredID)
	rotatedID, oldSecret := sub.AddPrincipal()
	newSecret := sub.RotateSecret(rotatedID)
	succeeds(t, errorOf(token(t, secretCredential(server.Client(), sub.TenantID, rotatedID, newSecret))))

	for what, test := range map[string]struct{ tenant, clientID, secret, want string }{
		"a wrong secret":         {sub.TenantID, sub.ClientID, "wrong", "AADSTS7000215"},
		"a rotated secret":       {sub.TenantID, rotatedID, oldSecret, "AADSTS7000215"},
		"an expired secret":      {sub.TenantID, expiredID, expiredSecret, "AADSTS7000222"},
		"an unknown application": {sub.TenantID, "nobody", "secret", "AADSTS700016"},
		"another tenant's app":   {sub.TenantID, other.ClientID, other.ClientSecret, "AADSTS700016"},
		"an unknown tenant":      {"nowhere", sub.ClientID, sub.ClientSecret, "AADSTS90002"},
	} {
		t.Run(what, func(t *testing.T) {
			t.Parallel()
			_, err := token(t, secretCredential(server.Client(), test.tenant, test.clientID, test.secret))
			if _, ok := errors.AsType[*azidentity.AuthenticationFailedError](err); !ok {
				t.Fatalf("want an authentication failure, got %v", err)
			}
			contains(t, err.Error(), test.want)
		})
	}
}

func TestAWorkloadIdentitySignsInWithItsAssertionOnly(t *testing.T) {
	t.Parallel()
	sub := seeded(t, emulator.Settings{}).Subscription
	clientID := sub.AddWorkloadIdentity("projected-token")
	readWith := func(assertion string) error {
		credential := must(azidentity.NewClientAssertionCredential(sub.TenantID, clientID,
			func(context.Context) (string, error) { return assertion, nil },
			&azidentity.ClientAssertionCredentialOptions{
				ClientOptions: clientOptions(server.Client()), DisableInstanceDiscovery: true,
			}))
		return connect(t, sub, server.Client(), credential).read()
	}
	succeeds(t, readWith("projected-token"))
	contains(t, readWith("another").Error(), "AADSTS700213")
}

// Not parallel: azidentity finds the endpoint in the environment.
func TestAManagedIdentityGetsItsTokenInTheAppServiceStyle(t *testing.T) {
	sub := seeded(t, emulator.Settings{}).Subscription
	identity, other := sub.AddManagedIdentity(), sub.AddManagedIdentity()
	t.Setenv("IDENTITY_ENDPOINT", identity.Endpoint)
	readAs := func(clientID, header string) error {
		t.Setenv("IDENTITY_HEADER", header)
		credential := must(azidentity.NewManagedIdentityCredential(&azidentity.ManagedIdentityCredentialOptions{
			ClientOptions: clientOptions(&http.Client{Transport: server}), ID: azidentity.ClientID(clientID),
		}))
		return connect(t, sub, server.Client(), credential).read()
	}
	contains(t, readAs(identity.ClientID, "wrong").Error(), "X-IDENTITY-HEADER")
	contains(t, readAs(other.ClientID, identity.Header).Error(), "Unable to load")
	succeeds(t, readAs(identity.ClientID, identity.Header))
	journal := sub.Journal()
	equal(t, journal[len(journal)-1].ClientID, identity.ClientID)
}

func TestARequestWithoutAValidTokenLearnsTheTenant(t *testing.T) {
	t.Parallel()
	sub := server.AddSubscription(emulator.Settings{})
	for authorization, code := range map[string]string{
		"": "AuthenticationFailed", "Bearer made-up": "InvalidAuthenticationToken",
	} {
		request := must(http.NewRequestWithContext(t.Context(), http.MethodGet,
			server.URL()+"/subscriptions/"+sub.ID+"?api-version=2022-12-01", nil))
		request.Header.Set("Authorization", authorization)
		got := do(request)
		equal(t, got.StatusCode, http.StatusUnauthorized)
		contains(t, got.body, code)
		contains(t, got.Header.Get("WWW-Authenticate"), `Bearer authorization_uri="https://`, "/"+sub.TenantID+`"`)
	}
}

func TestAPrincipalReachesOnlyTheSubscriptionsItWasGranted(t *testing.T) {
	t.Parallel()
	mine, theirs := empty(t, emulator.Settings{}), seeded(t, emulator.Settings{})
	visitor := connect(t, theirs.Subscription, server.Client(), mine.credential)
	refused(t, visitor.patchTags(`{}`), http.StatusForbidden, "AuthorizationFailed", mine.ClientID,
		"Microsoft.ContainerService/managedClusters/write")
	equal(t, theirs.Writes()[0].ClientID, mine.ClientID)
	theirs.Grant(mine.ClientID)
	succeeds(t, visitor.patchTags(`{}`))
}

func TestSecretsListsWhatWasHandedOut(t *testing.T) {
	t.Parallel()
	a := empty(t, emulator.Settings{})
	for _, secret := range []string{a.ClientSecret, must(token(t, a.credential))} {
		if !slices.Contains(a.Secrets(), secret) {
			t.Errorf("%q is not in %q", secret, a.Secrets())
		}
	}
}
