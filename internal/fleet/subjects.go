package fleet

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/specfile"
	"github.com/aksflow/aksflow/internal/status"
)

// many is the number of clusters from which it is quicker to list their subscriptions than to read each.
const many = 100

// Pruning says which of the clusters that have no entry a tool would delete.
type Pruning struct {
	// SameSource takes those that the same application, Kustomization or release has applied as one with an entry.
	SameSource bool
	// All takes every cluster of the selection.
	All bool
}

// SubjectsOf pairs each entry of a file with its live config, or with an empty one if it has none.
// The selection's labels only limit what is pruned.
func (f *Fleet) SubjectsOf(ctx context.Context, which Selection, entries []specfile.Entry,
	prune Pruning,
) ([]edit.Subject, error) {
	live, err := f.List(ctx, Selection{Namespace: which.Namespace})
	if err != nil {
		return nil, err
	}
	subjects, places := make([]edit.Subject, len(entries)), map[client.ObjectKey]string{}
	for i := range entries {
		entry := &entries[i]
		config, err := configOf(entry, live, which.Namespace)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", entry.Place, err)
		}
		key := client.ObjectKeyFromObject(config)
		if places[key] != "" && (config.UID != "" || entry.Name != "") {
			return nil, fmt.Errorf("%s: %s is also in %s", entry.Place, status.TitleOf(config), places[key])
		}
		places[key], subjects[i] = entry.Place, edit.Subject{Config: config, Entry: entry, AmongMany: len(entries) >= many}
	}
	if prune == (Pruning{}) {
		return subjects, nil
	}
	live = collect.Filter(live, func(c *api.AKSClusterConfig) bool {
		return places[client.ObjectKeyFromObject(c)] == "" && c.DeletionTimestamp == nil
	})
	pruned, err := f.pruned(ctx, which, subjects, live, prune.All)
	return append(subjects, pruned...), err
}

func (f *Fleet) pruned(ctx context.Context, which Selection, kept []edit.Subject, others []*api.AKSClusterConfig,
	all bool,
) (pruned []edit.Subject, _ error) {
	selector, err := which.Selector()
	if err != nil || others == nil {
		return nil, err
	}
	inRancher, sources := f.Rancher.Labels(ctx), map[string]bool{}
	for _, s := range kept {
		sources[inRancher.SourceOf(s.Config)] = true
	}
	for _, config := range others {
		labels, err := inRancher.Of(config)
		if err != nil {
			return nil, err
		}
		why := "no file has it"
		if source := inRancher.SourceOf(config); source != "" && sources[source] {
			why += ", and " + source + " has applied it. If that keeps it, pass --prune=false"
		} else if !all {
			continue
		}
		if selector.Matches(labels) {
			pruned = append(pruned, edit.Subject{
				Config: config,
				Entry:  &specfile.Entry{Fate: specfile.Deleted, Notes: []string{why}},
			})
		}
	}
	return pruned, nil
}

func configOf(entry *specfile.Entry, live []*api.AKSClusterConfig, scope string) (*api.AKSClusterConfig, error) {
	if scope != "" && entry.Namespace != "" && entry.Namespace != scope {
		return nil, fmt.Errorf("the config is in namespace %s, but --namespace is %s", entry.Namespace, scope)
	}
	name := cmp.Or(entry.Name, entry.Spec.ClusterName)
	config, err := onlyMatch(live, name, func(config *api.AKSClusterConfig) bool { return describes(entry, config) })
	if config != nil || err != nil {
		return config, err
	} else if entry.Fate == specfile.Updated {
		return nil, fmt.Errorf("there is no config %s%s. Is the kubeconfig that of Rancher's own cluster?", name,
			status.InNamespace(scope))
	}
	credentials, _, _ := strings.Cut(entry.Spec.AzureCredentialSecret, ":")
	config = &api.AKSClusterConfig{}
	config.Namespace, config.Name = cmp.Or(entry.Namespace, scope, credentials), name
	return config, nil
}

// describes reports whether an entry of a file is about a live config.
func describes(entry *specfile.Entry, config *api.AKSClusterConfig) bool {
	if entry.Namespace != "" && entry.Namespace != config.Namespace || entry.Fate == specfile.Created {
		return false
	}
	if entry.Name != "" {
		return entry.Name == config.Name
	}
	return strings.EqualFold(entry.Spec.ClusterName, config.Spec.ClusterName) &&
		strings.EqualFold(entry.Spec.ResourceGroup, config.Spec.ResourceGroup)
}

// UseOwnLogin has the planner learn each credential's subscription from the clusters that use it.
func (f *Fleet) UseOwnLogin() {
	var once sync.Once
	var err error
	known := map[string]string{}
	f.SubscriptionOf = func(ctx context.Context, credential string) (string, error) {
		once.Do(func() {
			namespace, _, _ := strings.Cut(credential, ":")
			note := func(object *api.AKSClusterConfig) {
				if c, err := configs.Open(object); err == nil && c.Record.Settled != nil {
					id, _ := aks.ParseID(c.Record.Cluster)
					known[c.Record.Settled.AzureCredentialSecret] = id.Subscription
				}
			}
			err = f.eachConfig(ctx, "", note)
			if IsDenied(err) {
				err = f.eachConfig(ctx, namespace, note)
			}
		})
		if subscription := cmp.Or(known[credential], os.Getenv("AZURE_SUBSCRIPTION_ID")); subscription != "" || err != nil {
			return subscription, err
		}
		return "", fmt.Errorf("no cluster uses the credential %s yet, so name its subscription in AZURE_SUBSCRIPTION_ID",
			credential)
	}
}
