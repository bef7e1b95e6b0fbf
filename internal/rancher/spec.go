package rancher

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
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

// AnnotateCommand returns the kubectl command that sets annotations on the config or on its cluster in Rancher. Nil removes one.
func AnnotateCommand(config *api.AKSClusterConfig, inRancher bool, values map[string]*string) string {
	command := fmt.Sprintf("kubectl annotate --overwrite akscc -n %s %s", config.Namespace, config.Name)
	if owner := Owner(config); inRancher && owner != nil {
		command = fmt.Sprintf("kubectl annotate --overwrite clusters.%s %s", ManagementGroup, text.Shell(owner.Name))
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if values[name] == nil {
			command += " " + text.Shell(name+"-")
		} else {
			command += " " + text.Shell(name+"="+*values[name])
		}
	}
	return command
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
	spec, err := specAt(cluster.Unstructured, "spec", "aksConfig")
	if spec == nil {
		return nil, cmp.Or(err, fmt.Errorf("the management cluster %s has no aksConfig", cluster.GetName()))
	}
	return &Owned{Spec: *spec, config: config, cluster: cluster}, nil
}

// InRancher reports whether the spec is that of Rancher's cluster.
func (o *Owned) InRancher() bool { return o.cluster != nil }

// Save makes one write of the edited spec and of annotations on the same object, where nil removes one.
// It fails with a conflict if that object has changed since it was read.
func (c *Client) Save(ctx context.Context, o *Owned, edited api.Spec, annotations map[string]*string) error {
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
		patch.Metadata.ResourceVersion, patch.Spec = o.cluster.GetResourceVersion(), fmt.Appendf(nil, `{"aksConfig":%s}`, change)
	}
	data, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	if o.cluster == nil {
		return c.kube.Patch(ctx, o.config.DeepCopy(), client.RawPatch(types.MergePatchType, data))
	}
	_, err = o.cluster.client.Patch(ctx, o.cluster.GetName(), types.MergePatchType, data, metav1.PatchOptions{})
	return err
}

// Annotations returns those of Rancher's cluster, from the same read as the spec. It is nil without one.
func (o *Owned) Annotations() map[string]string {
	if o.cluster == nil {
		return nil
	}
	return o.cluster.GetAnnotations()
}

// Unready says why Rancher does not show the cluster as Ready, or is empty.
func (o *Owned) Unready() string {
	if o.cluster == nil {
		return ""
	}
	conditions, _, _ := unstructured.NestedSlice(o.cluster.Object, "status", "conditions")
	for _, entry := range conditions {
		if condition, _ := entry.(map[string]any); condition["type"] == "Ready" && condition["status"] == string(metav1.ConditionTrue) {
			return ""
		} else if message, _ := condition["message"].(string); condition["type"] == "Ready" && message != "" {
			return "Rancher does not show it as Ready: " + message
		}
	}
	return "Rancher does not show it as Ready"
}

// managerMarks are labels and annotations that a tool leaves on the objects that it applies.
var managerMarks = [][2]string{
	{"argocd.argoproj.io/tracking-id", "Argo CD"}, {"argocd.argoproj.io/instance", "Argo CD"}, {"kustomize.toolkit.fluxcd.io/name", "Flux"},
	{"meta.helm.sh/release-name", "Helm or Fleet"}, {"app.kubernetes.io/managed-by", "another tool"},
}

// Manager names the tool that seems to manage the spec, or is empty.
func (o *Owned) Manager() string {
	var object metav1.Object = o.config
	if o.cluster != nil {
		object = o.cluster
	}
	for _, mark := range managerMarks {
		if object.GetLabels()[mark[0]]+object.GetAnnotations()[mark[0]] != "" {
			return mark[1]
		}
	}
	return ""
}
