package fleet

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/rancher"
	"github.com/aksflow/aksflow/internal/status"
)

// toolsLabel matches the labels that Rancher and Git tools put on an object by themselves.
var toolsLabel = regexp.MustCompile(
	`^([^/]*\.)?(cattle|fluxcd|argoproj)\.io(/|$)|^app\.kubernetes\.io/(managed-by|instance)$`)

// ManifestOf returns an export as the object to apply.
func ManifestOf(x *edit.Export) (*unstructured.Unstructured, error) {
	metadata := metav1.ObjectMeta{
		Name: x.Entry.Name, Labels: labels.Merge(x.Cluster.Labels(), x.Labels),
		Annotations: collect.Merge(x.Entry.Annotations, x.Entry.RancherAnnotations),
	}
	maps.DeleteFunc(metadata.Labels, func(name, _ string) bool { return toolsLabel.MatchString(name) })
	if x.Cluster == nil {
		metadata.Namespace = x.Namespace
		return manifest(configKind, metadata, x.Entry.Spec)
	}
	spec := rancher.ClusterSpec[api.Spec]{AKSConfig: x.Entry.Spec}
	spec.DisplayName, spec.FleetWorkspaceName = x.Cluster.Placement()
	if x.Entry.Name != x.Name {
		spec.DisplayName = x.Entry.Spec.ClusterName
	}
	return manifest(rancher.ClusterKind, metadata, spec)
}

// Copy turns an export into one of a new cluster, with a name of its own. It notes why that could not be created.
func (f *Fleet) Copy(ctx context.Context, x *edit.Export, as edit.Copy) error {
	x.As(as)
	all, err := f.List(ctx, Selection{Namespace: x.Namespace})
	if err != nil {
		return err
	}
	spec := &x.Entry.Spec
	names := &Survey{inRancher: x.Cluster != nil, taken: sets.New[string]()}
	id := aks.ID{Group: spec.ResourceGroup, Name: spec.ClusterName}
	for _, other := range all {
		names.taken.Insert(other.Name)
		if configs.ClusterKey(other) == id.Key() {
			return fmt.Errorf("%s has that name and resource group already", status.TitleOf(other))
		}
	}
	x.Entry.Name = names.nameFor(&Candidate{Name: spec.ClusterName, id: id})
	if problems := plan.CheckReference(x.Entry.Name, *spec); problems != nil {
		return errors.New(strings.Join(problems, "; "))
	}
	config := &api.AKSClusterConfig{ObjectMeta: metav1.ObjectMeta{Namespace: x.Namespace, Name: x.Entry.Name}}
	if v := f.Preview(ctx, edit.Subject{Config: config, Entry: &x.Entry}); v.Failure+v.Error != "" {
		x.Notes = append(x.Notes, "edit the file before you apply it, since it would fail as it is: "+v.Failure+v.Error)
	}
	return nil
}
