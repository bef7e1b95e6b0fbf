package configs

import (
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/policy"
)

// PublishedName is that of the ConfigMap which holds the workers' defaults, in each namespace that has a config.
const PublishedName = "aksflow-defaults"

const (
	keyCredentialNamespaces = "credential-namespaces"
	keySince                = "since"
	// policyPrefix makes a policy's key the name of its flag.
	policyPrefix = "default-"
)

// Published is what the flags of the newest worker say. During a rolling restart the older ones follow it too.
type Published struct {
	Policies policy.Defaults
	// CredentialNamespaces is only for previews. No worker takes the right to use a Secret from a ConfigMap.
	CredentialNamespaces []string
	// Since is when that worker started.
	Since time.Time
}

func (p *Published) data() map[string]string {
	data := map[string]string{
		keySince:                p.Since.UTC().Format(time.RFC3339Nano),
		keyCredentialNamespaces: strings.Join(p.CredentialNamespaces, ","),
	}
	for name, value := range p.Policies {
		data[policyPrefix+strings.TrimPrefix(name, api.AnnotationPrefix)] = value
	}
	return data
}

func publishedIn(object *corev1.ConfigMap) *Published {
	p := &Published{
		Policies: policy.Defaults{}, CredentialNamespaces: strings.Split(object.Data[keyCredentialNamespaces], ","),
	}
	p.Since, _ = time.Parse(time.RFC3339Nano, object.Data[keySince]) // Without a time, any worker replaces it.
	for key, value := range object.Data {
		if name, isPolicy := strings.CutPrefix(key, policyPrefix); isPolicy {
			p.Policies[api.AnnotationPrefix+name] = value
		}
	}
	return p
}

// Published returns the defaults of a namespace. It returns nil if there are none, or if the caller may not read them.
func (s *Store) Published(ctx context.Context, namespace string) (*Published, error) {
	return s.defaults.refresh(namespace, func() (*Published, error) { return s.readPublished(ctx, namespace) })
}

// RecentlyPublished is [Store.Published] for a caller that can do with the answer of a moment ago.
func (s *Store) RecentlyPublished(ctx context.Context, namespace string) (*Published, error) {
	return s.defaults.get(namespace, func() (*Published, error) { return s.readPublished(ctx, namespace) })
}

func (s *Store) readPublished(ctx context.Context, namespace string) (*Published, error) {
	var object corev1.ConfigMap
	switch err := s.kube.Get(ctx, client.ObjectKey{Namespace: namespace, Name: PublishedName}, &object); {
	case apierrors.IsNotFound(err), apierrors.IsForbidden(err):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("reading the default policies: %w", err)
	}
	return publishedIn(&object), nil
}

// Publish replaces the defaults of a namespace.
// A caller who may not, or a namespace that is being deleted, is no error:
// a worker then goes by its own flags, and others by those of the last run.
func (s *Store) Publish(ctx context.Context, namespace string, p *Published) error {
	object := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: PublishedName}, Data: p.data()}
	defer s.defaults.answers.Delete(namespace)
	err := s.kube.Update(ctx, object)
	if apierrors.IsNotFound(err) {
		err = client.IgnoreAlreadyExists(s.kube.Create(ctx, object))
	}
	if err != nil && !apierrors.IsForbidden(err) {
		return fmt.Errorf("publishing the default policies: %w", err)
	}
	return nil
}
