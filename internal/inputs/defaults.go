package inputs

import (
	"context"
	"fmt"
	"maps"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/configs"
)

// Publish makes this process's defaults those of every config in its scope.
// A namespace that gets its first config later is given them when that is first planned.
func (r *Reader) Publish(ctx context.Context) error {
	r.own = &configs.Published{Policies: r.Defaults, CredentialNamespaces: r.CredentialNamespaces, Since: time.Now()}
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(api.GroupVersion.WithKind("AKSClusterConfigList"))
	if err := r.Kube.List(ctx, list, client.InNamespace(r.Configs.Scope)); err != nil {
		return fmt.Errorf("listing configs: %w", configs.Explain(err))
	}
	namespaces := collect.Map(list.Items, func(item metav1.PartialObjectMetadata) string { return item.Namespace })
	for _, namespace := range collect.Union(namespaces) {
		if err := r.Configs.Publish(ctx, namespace, r.own); err != nil {
			return err
		}
	}
	return nil
}

// defaultsReader returns the defaults that are published in a namespace.
type defaultsReader func(ctx context.Context, namespace string) (*configs.Published, error)

// readDefaults gives the config the published defaults. A process that only observes keeps its own.
func (r *Reader) readDefaults(ctx context.Context, c *configs.Config, read defaultsReader) (err error) {
	own := r.own
	if own == nil && r.Defaults != nil {
		return nil
	}
	c.Published, err = read(ctx, c.Namespace)
	if err != nil || own == nil {
		return err
	}
	if c.Published != nil && (c.Published.Since.After(own.Since) ||
		c.Published.Since.Equal(own.Since) && maps.Equal(c.Published.Policies, own.Policies)) {
		return nil
	}
	c.Published = own
	return r.Configs.Publish(ctx, c.Namespace, own)
}
