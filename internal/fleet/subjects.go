package fleet

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/specfile"
)

// SubjectsOf pairs each entry of a file with its live config, or with an empty one if it has none.
func (f *Fleet) SubjectsOf(ctx context.Context, scope string, entries []specfile.Entry) ([]edit.Subject, error) {
	live, err := f.List(ctx, Selection{Namespace: scope})
	if err != nil {
		return nil, err
	}
	subjects := make([]edit.Subject, len(entries))
	for i, entry := range entries {
		if scope != "" && entry.Namespace != "" && entry.Namespace != scope {
			return nil, fmt.Errorf("%s: the config is in namespace %s, but --namespace is %s",
				entry.Place, entry.Namespace, scope)
		}
		config, err := onlyMatch(live, cmp.Or(entry.Name, entry.Spec.ClusterName), func(config *api.AKSClusterConfig) bool {
			return describes(&entry, config)
		})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", entry.Place, err)
		}
		if config == nil {
			credentials, _, _ := strings.Cut(entry.Spec.AzureCredentialSecret, ":")
			config = &api.AKSClusterConfig{}
			config.Namespace, config.Name = cmp.Or(entry.Namespace, scope, credentials),
				cmp.Or(entry.Name, entry.Spec.ClusterName)
		}
		subjects[i] = edit.Subject{Config: config, Entry: &entry}
	}
	return subjects, nil
}

// describes reports whether an entry of a file is about a live config.
func describes(entry *specfile.Entry, config *api.AKSClusterConfig) bool {
	if entry.Namespace != "" && entry.Namespace != config.Namespace {
		return false
	}
	if entry.Name != "" {
		return entry.Name == config.Name
	}
	return strings.EqualFold(entry.Spec.ClusterName, config.Spec.ClusterName) &&
		strings.EqualFold(entry.Spec.ResourceGroup, config.Spec.ResourceGroup)
}
