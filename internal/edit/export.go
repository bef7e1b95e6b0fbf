package edit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/settings"
	"github.com/aksflow/aksflow/internal/specfile"
	"github.com/aksflow/aksflow/internal/status"
)

// Export is a cluster as Azure has it, in the terms of one object: Rancher's cluster if it has one, or else its config.
type Export struct {
	*configs.Config
	// Entry has the spec, and the annotations of that object.
	Entry specfile.Entry
	// Notes say what a person should know before they commit it.
	Notes []string

	// left names the settings that Azure has, and the entry has not.
	left []string
	live *aks.Cluster
}

// Export reads a cluster. It fails unless applying the result would have no steps.
func (e *Editor) Export(ctx context.Context, object *api.AKSClusterConfig) (*Export, error) {
	x, err := e.export(ctx, object)
	return x, withTitle(status.NamesOf(object), err)
}

func (e *Editor) export(ctx context.Context, object *api.AKSClusterConfig) (*Export, error) {
	config, err := e.Open(ctx, object)
	if err != nil {
		return nil, err
	} else if _, err := e.owned(ctx, config); err != nil {
		return nil, err
	}
	result, err := e.plan(ctx, config)
	switch {
	case err != nil:
		return nil, err
	case config.Deleting() || result.Observed == nil || !result.Empty() || !config.Settled():
		return nil, errors.New("its last change has yet to land, and a file of what Azure has would take that back")
	}
	az, id, err := e.Connect(ctx, config)
	if err != nil {
		return nil, err
	}
	maintenance, err := az.Maintenance(ctx, id)
	if err != nil {
		return nil, fmt.Errorf("reading its maintenance configurations: %w", err)
	}
	x := &Export{Config: config, live: result.Observed}
	x.Entry = specfile.Entry{Name: config.Name, Home: specfile.InConfig, Spec: x.specInAzure()}
	doc := config.Policy().Settings
	for _, f := range result.Findings {
		if f.Accept(&api.Spec{}, &doc, &api.Request{}) == nil {
			x.Notes = append(x.Notes, "the file has Azure's value, and so accepts this drift: "+f.String())
		}
	}
	doc, x.left = doc.Completed(x.live.Document, x.live.PoolProperties(func(string) bool { return true }), maintenance)
	x.annotate(doc)
	v := e.Preview(ctx, Subject{Config: object, Entry: &x.Entry})
	if len(v.Steps) > 0 {
		return nil, fmt.Errorf("it is not exported, since applying the file would %s", v.Steps[0].Title())
	}
	return x, v.problem()
}

// specInAzure keeps the spec's own value where Azure's would not say the same.
func (x *Export) specInAzure() api.Spec {
	own, spec := stateOf(x.Config).Spec, *x.live.DeepCopy()
	spec.Imported, spec.ResourceGroup, spec.ClusterName = own.Imported, own.ResourceGroup, own.ClusterName
	spec.AzureCredentialSecret, spec.ResourceLocation = own.AzureCredentialSecret, own.ResourceLocation
	if x.Policy().Routing != policy.RoutingAddOn {
		spec.HTTPApplicationRouting = own.HTTPApplicationRouting
	}
	if !ptr.Deref(spec.Monitoring, false) {
		spec.LogAnalyticsWorkspaceGroup, spec.LogAnalyticsWorkspaceName = "", ""
	}
	if len(spec.AuthorizedIPRanges) == 0 {
		spec.AuthorizedIPRanges = nil // An empty list would open the API server again after somebody has closed it.
	}
	for _, live := range x.live.Pools {
		pool := plan.WithoutAzureNames(live.NodePool)
		if live.Stopped || ptr.Deref(live.EnableAutoScaling, false) {
			pool.Count = cmp.Or(plan.FindPool(own.NodePools, pool.Name), &api.NodePool{}).Count
		}
		spec.NodePools = append(spec.NodePools, *pool)
	}
	return spec
}

const onlyOnConfig = " is not in the file, since it counts only on the config"

// lasting reports whether an annotation says how the cluster is to be, and is not about one occasion.
func lasting(name string) bool {
	return slices.Contains(policy.Settable, strings.TrimPrefix(name, api.AnnotationPrefix))
}

// annotate gives the entry the policies of both objects.
func (x *Export) annotate(doc settings.Document) {
	all, pol := annotations{}, x.Policy()
	for _, choice := range pol.InForce {
		if lasting(choice.Annotation) && (choice.Source == policy.FromConfig || choice.Source == policy.FromRancher) {
			all[choice.Annotation] = choice.Value
		}
	}
	all.set(api.AnnotationSettings, asYAML(doc))
	if x.Cluster == nil {
		x.Entry.Annotations = all
		return
	}
	x.Entry.Home, x.Entry.RancherAnnotations = specfile.InRancher, all
	alone, _ := policy.Sources{Defaults: x.PolicySources(nil).Defaults, Rancher: all}.Policy()
	var shadowing []string
	for _, name := range collect.Keys(all) {
		if _, own := x.Annotations[name]; own && lasting(name) && alone.Source(name) != policy.FromRancher {
			delete(all, name)
			x.Notes = append(x.Notes, name+"="+x.Annotations[name]+onlyOnConfig)
		} else if own {
			shadowing = append(shadowing, name+"-")
		}
	}
	if shadowing != nil && pol.Trust != policy.TrustNone {
		x.Notes = append(x.Notes, fmt.Sprintf("the config has annotations that win over the file's. Once that is applied, "+
			"run kubectl annotate akscc %s -n %s %s", x.Name, x.Namespace, strings.Join(shadowing, " ")))
	}
}
