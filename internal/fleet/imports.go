package fleet

import (
	"context"
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/rancher"
)

// Candidate is a cluster of a subscription.
type Candidate struct {
	Name              string            `json:"name"`
	ResourceGroup     string            `json:"resourceGroup"`
	Region            string            `json:"region"`
	KubernetesVersion string            `json:"kubernetesVersion"`
	Tags              map[string]string `json:"tags,omitempty"`
	// ManagedBy names the config or the cluster in Rancher that has it already.
	ManagedBy string `json:"-"`

	id aks.ID
}

func (c *Candidate) String() string { return c.ResourceGroup + "/" + c.Name }

// Survey is what a credential sees, and what stands in Kubernetes already.
type Survey struct {
	Clusters []*Candidate

	credential, namespace string
	inRancher             bool
	// taken has the names that a new object cannot get.
	taken sets.Set[string]
}

// Survey lists the clusters of a credential's subscription. It writes nothing.
func (f *Fleet) Survey(ctx context.Context, credential string) (*Survey, error) {
	s := &Survey{credential: credential, taken: sets.New[string]()}
	s.namespace, _, _ = strings.Cut(credential, ":")
	az, err := f.Login(ctx, s.namespace, credential)
	if err != nil {
		return nil, err
	}
	var listed []*azure.Listed
	err = f.Azure.OutwaitThrottling(ctx, func() (err error) {
		listed, err = az.List(ctx)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("listing the subscription's clusters: %w", err)
	}
	managers, err := f.managers(ctx, s, az.Subscription())
	if err != nil {
		return nil, err
	}
	for _, entry := range listed {
		live, err := entry.Cluster()
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", entry.ID.Name, err)
		}
		c := &Candidate{
			Name: entry.ID.Name, ResourceGroup: entry.ID.Group, id: entry.ID,
			Region: live.ResourceLocation, KubernetesVersion: live.KubernetesVersion, Tags: live.Tags,
		}
		c.ManagedBy = managers[c.id.Key()]
		s.Clusters = append(s.Clusters, c)
	}
	return s, nil
}

// managers returns who has each cluster of the subscription, by its [aks.ID.Key].
func (f *Fleet) managers(ctx context.Context, s *Survey, subscription string) (map[string]string, error) {
	all, err := f.List(ctx, Selection{})
	if IsDenied(err) {
		all, err = f.List(ctx, Selection{Namespace: s.namespace})
	}
	if err != nil {
		return nil, err
	}
	specs, err := f.Rancher.Specs(ctx)
	if err != nil {
		return nil, fmt.Errorf("listing Rancher's clusters: %w", err)
	}
	managers := map[string]string{}
	for _, config := range all {
		if config.Namespace == s.namespace {
			s.taken.Insert(config.Name)
		}
		if owner := rancher.Owner(config); owner != nil && specs != nil {
			specs[owner.Name] = nil
		}
		// One that has no cluster yet may be about this subscription.
		c, err := configs.Open(config)
		if err != nil || c.Record.Cluster == "" || strings.Contains(strings.ToLower(c.Record.Cluster),
			"/"+strings.ToLower(subscription)+"/") {
			managers[configs.ClusterKey(config)] = config.Namespace + "/" + config.Name
		}
	}
	for name, spec := range specs {
		s.taken.Insert(name)
		if spec != nil { // Rancher has yet to make its config.
			managers[aks.ID{Group: spec.ResourceGroup, Name: spec.ClusterName}.Key()] = name
		}
	}
	s.inRancher = specs != nil
	return managers, nil
}

// Find returns the cluster that is named as NAME or GROUP/NAME.
func (s *Survey) Find(name string) (*Candidate, error) {
	switch found := collect.Filter(s.Clusters, func(c *Candidate) bool {
		return strings.EqualFold(c.Name, name) || strings.EqualFold(c.String(), name)
	}); len(found) {
	case 0:
		return nil, fmt.Errorf("the credential sees no cluster named %q. Without a name, this command lists them", name)
	case 1:
		return found[0], nil
	default:
		return nil, fmt.Errorf("%q is ambiguous. Name one of %s",
			name, strings.Join(collect.Map(found, (*Candidate).String), ", "))
	}
}

// Manifest returns the object that imports a cluster. FromTags has the tag that gives each label its value.
func (s *Survey) Manifest(c *Candidate, fromTags map[string]string) (*unstructured.Unstructured, error) {
	labels := map[string]string{}
	for _, label := range collect.Keys(fromTags) {
		value, tagged := c.Tags[collect.Spelling(collect.Keys(c.Tags), fromTags[label])]
		if problems := content.IsLabelValue(value); problems != nil {
			return nil, fmt.Errorf("the tag %s of %s is %q, which no label can be: %s", fromTags[label], c, value,
				problems[0])
		} else if tagged {
			labels[label] = value
		}
	}
	spec := rancher.ImportSpec{
		Imported: true, AzureCredentialSecret: s.credential, ResourceGroup: c.ResourceGroup, ClusterName: c.Name,
		ResourceLocation: c.Region,
	}
	metadata := metav1.ObjectMeta{Name: s.nameFor(c), Labels: labels}
	if s.inRancher {
		return manifest(rancher.ClusterKind, metadata, rancher.ClusterSpec[rancher.ImportSpec]{
			DisplayName: c.Name, FleetWorkspaceName: rancher.DefaultWorkspace, AKSConfig: spec,
		})
	}
	metadata.Namespace = s.namespace
	return manifest(configKind, metadata, spec)
}

var configKind = metav1.TypeMeta{APIVersion: api.GroupVersion.String(), Kind: api.Kind}

func manifest[Spec any](kind metav1.TypeMeta, metadata metav1.ObjectMeta, spec Spec) (*unstructured.Unstructured,
	error,
) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&struct {
		metav1.TypeMeta `json:",inline"`
		Metadata        metav1.ObjectMeta `json:"metadata"`
		Spec            Spec              `json:"spec"`
	}{kind, metadata, spec})
	return &unstructured.Unstructured{Object: fields}, err
}

// nameFor takes a free name. It follows from the cluster, so that a manifest is the same each time it is printed.
func (s *Survey) nameFor(c *Candidate) string {
	base := strings.ToLower(strings.ReplaceAll(c.Name, "_", "-"))
	name := base
	if s.inRancher { // Rancher tells a cluster of its own by this form.
		base, name = "c", ""
	}
	for try := 0; name == "" || s.taken.Has(name); try++ {
		sum := sha256.Sum256(fmt.Append(nil, strings.ToLower(c.id.String()), try))
		name = fmt.Sprintf("%.57s-%.5s", base, strings.ToLower(base32.StdEncoding.EncodeToString(sum[:])))
	}
	s.taken.Insert(name)
	return name
}
