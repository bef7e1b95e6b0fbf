package rancher

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	metav1apply "k8s.io/client-go/applyconfigurations/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/failure"
)

// HasEndpoint reports whether the Secret from which Rancher learns the cluster's address
// exists, and is as it was written. That must hold before the phase is active.
func (c *Client) HasEndpoint(ctx context.Context, config *api.AKSClusterConfig) (bool, error) {
	secret := &corev1.Secret{}
	err := c.kube.Get(ctx, client.ObjectKeyFromObject(config), secret)
	if client.IgnoreNotFound(err) != nil {
		return false, fmt.Errorf("reading the CA Secret: %w", err)
	}
	return err == nil && !EndpointAltered(secret), nil
}

// EndpointAltered reports whether the Secret is a config's, and somebody has changed or removed a part of its data.
// Its metadata tell: whoever wrote it manages both keys and the owner, and loses a key that somebody else changes.
func EndpointAltered(secret metav1.Object) bool {
	wroteAll := func(entry metav1.ManagedFieldsEntry) bool {
		fields := cmp.Or(entry.FieldsV1, &metav1.FieldsV1{}).String()
		return strings.Contains(fields, "f:endpoint") && strings.Contains(fields, "f:ca") &&
			strings.Contains(fields, "f:ownerReferences")
	}
	return isEndpoint(secret) && len(secret.GetManagedFields()) > 0 &&
		!slices.ContainsFunc(secret.GetManagedFields(), wroteAll)
}

func isEndpoint(secret metav1.Object) bool {
	return slices.ContainsFunc(secret.GetOwnerReferences(), func(owner metav1.OwnerReference) bool {
		return owner.Kind == api.Kind && owner.Name == secret.GetName()
	})
}

// SaveEndpoint creates that Secret, or brings its data up to date. It never overwrites another
// of the same name, which may be somebody's credential.
func (c *Client) SaveEndpoint(ctx context.Context, config *api.AKSClusterConfig, server string, ca []byte) error {
	owner := metav1.OwnerReference{
		APIVersion: api.GroupVersion.String(), Kind: api.Kind, Name: config.Name, UID: config.UID,
	}
	secret := &corev1.Secret{Data: EndpointData(server, ca)}
	secret.Namespace, secret.Name, secret.OwnerReferences = config.Namespace, config.Name, []metav1.OwnerReference{owner}
	err := c.kube.Create(ctx, secret)
	if apierrors.IsAlreadyExists(err) {
		err = c.restoreEndpoint(ctx, secret)
	}
	if apierrors.IsForbidden(err) {
		return failure.Blocked("aksflow may not write the CA Secret: %v", err).Advise("aksflow doctor names the permission")
	} else if err != nil {
		return fmt.Errorf("writing the CA Secret: %w", err)
	}
	return nil
}

// restoreEndpoint applies the Secret, since only that takes over a key whose value is right already.
func (c *Client) restoreEndpoint(ctx context.Context, want *corev1.Secret) error {
	have := &corev1.Secret{}
	if err := c.kube.Get(ctx, client.ObjectKeyFromObject(want), have); err != nil || !isEndpoint(have) {
		return err
	}
	if !EndpointAltered(have) && bytes.Equal(have.Data["ca"], want.Data["ca"]) {
		return nil
	}
	owner := want.OwnerReferences[0]
	secret := corev1apply.Secret(want.Name, want.Namespace).WithResourceVersion(have.ResourceVersion).WithData(want.Data).
		WithOwnerReferences(metav1apply.OwnerReference().
			WithAPIVersion(owner.APIVersion).WithKind(owner.Kind).WithName(owner.Name).WithUID(owner.UID))
	return c.kube.Apply(ctx, secret, client.FieldOwner("aksflow"), client.ForceOwnership)
}

// EndpointData returns that Secret's data. Rancher expects the certificate as base64 text, so it ends up encoded twice.
func EndpointData(server string, ca []byte) map[string][]byte {
	return map[string][]byte{"endpoint": []byte(server), "ca": base64.StdEncoding.AppendEncode(nil, ca)}
}
