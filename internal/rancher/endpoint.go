package rancher

import (
	"context"
	"encoding/base64"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
)

// HasEndpoint reports whether the Secret exists from which Rancher learns the
// cluster's address. It must, before the phase is active.
func (c *Client) HasEndpoint(ctx context.Context, config *api.AKSClusterConfig) (bool, error) {
	err := c.kube.Get(ctx, client.ObjectKeyFromObject(config), &corev1.Secret{})
	if client.IgnoreNotFound(err) != nil {
		return false, fmt.Errorf("reading the CA Secret: %w", err)
	}
	return err == nil, nil
}

// SaveEndpoint creates that Secret. It never overwrites one of the same name,
// which may be somebody's credential.
func (c *Client) SaveEndpoint(ctx context.Context, config *api.AKSClusterConfig, server string, ca []byte) error {
	err := c.kube.Create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: config.Namespace, Name: config.Name,
			OwnerReferences: []metav1.OwnerReference{
				{APIVersion: api.GroupVersion.String(), Kind: api.Kind, Name: config.Name, UID: config.UID},
			},
		},
		Data: EndpointData(server, ca),
	})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("creating the CA Secret: %w", err)
	}
	return nil
}

// EndpointData returns that Secret's data. Rancher expects the certificate as base64 text, so it ends up encoded twice.
func EndpointData(server string, ca []byte) map[string][]byte {
	return map[string][]byte{"endpoint": []byte(server), "ca": base64.StdEncoding.AppendEncode(nil, ca)}
}
