package rancher

import (
	"context"
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/text"
)

// Shown returns the cluster as Rancher last read it from Azure and shows it in
// its form, or nil if Rancher has no such reading.
func (c *Client) Shown(ctx context.Context, config *api.AKSClusterConfig) (*api.Spec, error) {
	cluster, err := c.managementCluster(ctx, config)
	if cluster == nil {
		return nil, err
	}
	return specAt(cluster.Unstructured, "status", "aksStatus", "upstreamSpec")
}

// Saved returns the spec in Rancher's cluster, which Rancher copies to the
// config a moment after each edit, or nil if Rancher does not own the config.
func (c *Client) Saved(ctx context.Context, config *api.AKSClusterConfig) (*api.Spec, error) {
	cluster, err := c.managementCluster(ctx, config)
	if cluster == nil {
		return nil, err
	}
	return specAt(cluster.Unstructured, "spec", "aksConfig")
}

func specAt(cluster *unstructured.Unstructured, path ...string) (*api.Spec, error) {
	fields, _, _ := unstructured.NestedMap(cluster.Object, path...)
	if fields == nil {
		return nil, nil
	}
	spec := &api.Spec{}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, spec); err != nil {
		return nil, fmt.Errorf("reading the spec in Rancher's cluster %s: %w", cluster.GetName(), err)
	}
	return spec, nil
}

// PatchCommand returns the kubectl command that applies a merge patch to the
// spec where it is owned: Rancher would overwrite an edit to its config.
func PatchCommand(config *api.AKSClusterConfig, patch []byte) string {
	if owner := Owner(config); owner != nil {
		return fmt.Sprintf("kubectl patch clusters.%s %s --type merge -p %s",
			ManagementGroup, text.Shell(owner.Name), text.Shell(`{"spec":{"aksConfig":`+string(patch)+`}}`))
	}
	return fmt.Sprintf("kubectl patch akscc -n %s %s --type merge -p %s", config.Namespace, config.Name, text.Shell(`{"spec":`+string(patch)+`}`))
}

// SetPools replaces the pool list where the spec is owned with what edit makes
// of it. It fails with a conflict if the spec changes meanwhile.
func (c *Client) SetPools(ctx context.Context, config *api.AKSClusterConfig, edit func(*api.Spec) ([]api.NodePool, error)) error {
	type pools struct {
		NodePools []api.NodePool `json:"nodePools,omitempty"`
		AKSConfig *pools         `json:"aksConfig,omitempty"`
	}
	var patch struct {
		Metadata struct {
			ResourceVersion string `json:"resourceVersion"`
		} `json:"metadata"`
		Spec pools `json:"spec"`
	}
	cluster, err := c.managementCluster(ctx, config)
	if err != nil {
		return err
	}
	spec, target := &config.Spec, &patch.Spec
	patch.Metadata.ResourceVersion = config.ResourceVersion
	if cluster != nil {
		if spec, err = specAt(cluster.Unstructured, "spec", "aksConfig"); err != nil {
			return err
		} else if spec == nil {
			return fmt.Errorf("the management cluster %s has no aksConfig", cluster.GetName())
		}
		target = &pools{}
		patch.Metadata.ResourceVersion, patch.Spec.AKSConfig = cluster.GetResourceVersion(), target
	}
	if target.NodePools, err = edit(spec); err != nil {
		return err
	}
	data, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	if cluster == nil {
		return c.kube.Patch(ctx, config, client.RawPatch(types.MergePatchType, data))
	}
	_, err = cluster.client.Patch(ctx, cluster.GetName(), types.MergePatchType, data, metav1.PatchOptions{})
	return err
}
