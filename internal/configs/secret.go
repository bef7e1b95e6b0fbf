package configs

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/internal/failure"
)

// Credential returns the Secret that a spec names as namespace:name. The caller must not change it.
func (s *Store) Credential(ctx context.Context, name string) (*corev1.Secret, error) {
	key, ok := secretKey(name)
	if name == "" {
		return nil, failure.Refused("secret name not provided in azureCredentialSecret")
	}
	if !ok {
		return nil, failure.Refused("azureCredentialSecret %q must name a Secret as namespace:name", name)
	}
	secret, err := s.secrets.get(name, s.readSecret(ctx, key))
	switch {
	case apierrors.IsNotFound(err):
		return nil, failure.Blocked("couldn't find secret [%s] in namespace [%s]", key.Name, key.Namespace).
			Advise("Create it, or name another credential in the spec")
	case apierrors.IsForbidden(err):
		return nil, fmt.Errorf("this needs the cluster's Azure credential, or for a plan --azure-login: %w", err)
	case err != nil:
		return nil, fmt.Errorf("reading the credential: %w", err)
	}
	return secret, nil
}

// noSecret is the version of a credential that does not exist.
const noSecret = "none"

// CredentialVersion returns the resourceVersion of the named Secret, or
// a word for its absence, or "" if this process cannot tell.
func (s *Store) CredentialVersion(ctx context.Context, name string) (string, error) {
	key, ok := secretKey(name)
	if !ok {
		return "", nil
	}
	secret, err := s.secrets.refresh(name, s.readSecret(ctx, key))
	switch {
	case apierrors.IsNotFound(err):
		return noSecret, nil
	case apierrors.IsForbidden(err):
		return "", nil
	case err != nil:
		return "", fmt.Errorf("reading the credential: %w", err)
	}
	return secret.ResourceVersion, nil
}

func (s *Store) readSecret(ctx context.Context, key client.ObjectKey) func() (*corev1.Secret, error) {
	return func() (*corev1.Secret, error) {
		secret := &corev1.Secret{}
		return secret, s.kube.Get(ctx, key, secret)
	}
}

func secretKey(name string) (key client.ObjectKey, ok bool) {
	key.Namespace, key.Name, _ = strings.Cut(name, ":")
	return key, content.IsDNS1123Label(key.Namespace) == nil && content.IsDNS1123Subdomain(key.Name) == nil
}
