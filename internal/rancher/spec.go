package rancher

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
)

func specAt(cluster *unstructured.Unstructured, path ...string) (*api.Spec, error) {
	fields, _ := valueAt(cluster, path).(map[string]any)
	if fields == nil {
		return nil, nil
	}
	spec := &api.Spec{}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, spec); err != nil {
		return nil, fmt.Errorf("reading the spec in Rancher's cluster %s: %w", cluster.GetName(), err)
	}
	return spec, nil
}

// Owned is a spec where it is owned: in Rancher's cluster, or else in the config.
type Owned struct {
	Spec api.Spec

	config  *api.AKSClusterConfig
	cluster *object
}

// Owned reads the spec that an edit must be made to.
func (c *Client) Owned(ctx context.Context, config *api.AKSClusterConfig) (*Owned, error) {
	cluster, err := c.managementCluster(ctx, config)
	if cluster == nil {
		return &Owned{Spec: *config.Spec.DeepCopy(), config: config}, err
	}
	spec, err := specAt(cluster.Unstructured, specPath...)
	if spec == nil {
		return nil, cmp.Or(err, fmt.Errorf("the management cluster %s has no aksConfig", cluster.GetName()))
	}
	return &Owned{Spec: *spec, config: config, cluster: cluster}, nil
}

// InRancher reports whether the spec is that of Rancher's cluster.
func (o *Owned) InRancher() bool { return o != nil && o.cluster != nil }

// Save makes one write of the edited spec and of annotations on the same object, where nil removes one.
// It fails with a conflict if that object has changed since it was read.
func (c *Client) Save(
	ctx context.Context, o *Owned, edited api.Spec, annotations map[string]*string, options ...client.PatchOption,
) error {
	before, beforeErr := json.Marshal(o.Spec)
	after, afterErr := json.Marshal(edited)
	change, err := jsonpatch.CreateMergePatch(before, after)
	if err := errors.Join(beforeErr, afterErr, err); err != nil {
		return err
	}
	var patch struct {
		Metadata struct {
			ResourceVersion string             `json:"resourceVersion"`
			Annotations     map[string]*string `json:"annotations,omitempty"`
		} `json:"metadata"`
		Spec json.RawMessage `json:"spec"`
	}
	patch.Metadata.ResourceVersion, patch.Metadata.Annotations, patch.Spec = o.config.ResourceVersion, annotations, change
	if o.cluster != nil {
		patch.Metadata.ResourceVersion = o.cluster.GetResourceVersion()
		patch.Spec = fmt.Appendf(nil, `{"aksConfig":%s}`, change)
	}
	data, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	if o.cluster == nil {
		return c.kube.Patch(ctx, o.config.DeepCopy(), client.RawPatch(types.MergePatchType, data), options...)
	}
	_, err = o.cluster.client.Patch(ctx, o.cluster.GetName(), types.MergePatchType, data,
		*new(client.PatchOptions).ApplyOptions(options).AsPatchOptions())
	return err
}
