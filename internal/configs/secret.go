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

// Credential returns the Secret that a spec names as namespace:name.
func (s *Store) Credential(ctx context.Context, name string) (*corev1.Secret, error) {
	key, ok := secretKey(name)
	if name == "" {
		return nil, failure.Refused("secret name not provided in azureCredentialSecret")
	}
	if !ok {
		return nil, failure.Refused("azureCredentialSecret %q must name a Secret as namespace:name", name)
	}
	secret := &corev1.Secret{}
	switch err := s.kube.Get(ctx, key, secret); {
	case apierrors.IsNotFound(err):
		return nil,
			failure.Blocked("couldn't find secret [%s] in namespace [%s]. Create it, or name another credential in the spec",
				key.Name, key.Namespace)
	case apierrors.IsForbidden(err):
		return nil, fmt.Errorf("this needs the cluster's Azure credential: %w", err)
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
	secret := &corev1.Secret{}
	switch err := s.kube.Get(ctx, key, secret); {
	case apierrors.IsNotFound(err):
		return noSecret, nil
	case apierrors.IsForbidden(err):
		return "", nil
	case err != nil:
		return "", fmt.Errorf("reading the credential: %w", err)
	}
	return secret.ResourceVersion, nil
}

func secretKey(name string) (key client.ObjectKey, ok bool) {
	key.Namespace, key.Name, _ = strings.Cut(name, ":")
	return key, content.IsDNS1123Label(key.Namespace) == nil && content.IsDNS1123Subdomain(key.Name) == nil
}
