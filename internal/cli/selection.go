package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/rancher"
	"github.com/aksflow/aksflow/internal/survey"
	"github.com/aksflow/aksflow/internal/text"
)

var errNoSuchCluster = errors.New("no config or Azure cluster is named")

// selection is the flags that choose clusters, and the connections to reach them.
type selection struct {
	*globals
	// Surveyor is nil until connect.
	*survey.Surveyor

	allNamespaces bool
	selector      string
	failed        bool
}

// command makes cmd one that takes clusters by name.
func (s *selection) command(cmd *cobra.Command) *cobra.Command {
	cmd.GroupID, cmd.ValidArgsFunction = groupClusters, s.completeCluster
	cmd.Flags().BoolVarP(&s.allNamespaces, "all-namespaces", "A", false, "look in all namespaces, even if --namespace is given")
	return cmd
}

func (s *selection) addSelectorFlag(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&s.selector, "selector", "l", "", "only clusters whose labels match, on the config or in Rancher, such as `env=prod`")
}

func (s *selection) addFailedFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&s.failed, "failed", false, "only clusters whose last run failed")
}

func (s *selection) connect() (err error) {
	if s.Surveyor == nil {
		s.Surveyor, err = s.surveyor(nil)
	}
	return err
}

// scope is the namespace to look in, or "" for all.
func (s *selection) scope() string {
	if s.allNamespaces {
		return ""
	}
	return s.namespace
}

// list returns the configs that the flags choose, in order.
func (s *selection) list(ctx context.Context) ([]*api.AKSClusterConfig, error) {
	return s.listIn(ctx, s.scope())
}

func (s *selection) listIn(ctx context.Context, namespace string) ([]*api.AKSClusterConfig, error) {
	selector, err := labels.Parse(s.selector)
	if err != nil {
		return nil, fmt.Errorf("--selector: %w", err)
	}
	if err := s.connect(); err != nil {
		return nil, err
	}
	var all api.AKSClusterConfigList
	if err := s.Kube.List(ctx, &all, client.InNamespace(namespace)); err != nil {
		return nil, configs.Explain(err)
	}
	labelsOf, err := s.labelReader(ctx, all.Items)
	if err != nil {
		return nil, err
	}
	var chosen []*api.AKSClusterConfig
	for i := range all.Items {
		if object := &all.Items[i]; selector.Matches(labelsOf(object)) && (!s.failed || statusOf(object).Failure != "") {
			chosen = append(chosen, object)
		}
	}
	slices.SortFunc(chosen, func(a, b *api.AKSClusterConfig) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return chosen, nil
}

// labelReader returns the labels that a selector sees: those of a config, over those of its cluster in Rancher.
func (s *selection) labelReader(ctx context.Context, all []api.AKSClusterConfig) (func(*api.AKSClusterConfig) labels.Set, error) {
	var inRancher map[string]map[string]string
	if s.selector != "" && slices.ContainsFunc(all, func(c api.AKSClusterConfig) bool { return rancher.Owner(&c) != nil }) {
		var err error
		if inRancher, err = s.Rancher.Labels(ctx); apierrors.IsForbidden(err) {
			s.warnOfLabels.Do(func() {
				newPrinter(os.Stderr).line("You may not list Rancher's clusters, so the selector sees only the labels of the configs.")
			})
		} else if err != nil {
			return nil, fmt.Errorf("reading the labels of Rancher's clusters: %w", err)
		}
	}
	return func(c *api.AKSClusterConfig) labels.Set {
		if owner := rancher.Owner(c); owner != nil {
			return labels.Merge(inRancher[owner.Name], c.Labels)
		}
		return c.Labels
	}, nil
}

// find returns the one config that has the name, or whose cluster has it in
// Azure. The form namespace/name means only a config, so it is never ambiguous.
func (s *selection) find(ctx context.Context, name string) (*api.AKSClusterConfig, error) {
	if s.selector != "" || s.failed {
		return nil, errors.New("name a cluster or choose by --selector and --failed, not both")
	}
	namespace, _, qualified := strings.Cut(name, "/")
	if !qualified {
		namespace = s.scope()
	}
	all, err := s.listIn(ctx, namespace)
	if err != nil {
		return nil, err
	}
	found, err := only(all, name, func(c *api.AKSClusterConfig) bool {
		if qualified {
			return client.ObjectKeyFromObject(c).String() == name
		}
		return name != "" && (c.Name == name || strings.EqualFold(c.Spec.ClusterName, name))
	})
	if found == nil && err == nil {
		return nil, fmt.Errorf("%w %q%s; aksflow status lists them", errNoSuchCluster, name, inNamespace(namespace))
	}
	return found, err
}

// only returns the config that matches, or nil if none does.
func only(all []*api.AKSClusterConfig, name string, matches func(*api.AKSClusterConfig) bool) (*api.AKSClusterConfig, error) {
	var found *api.AKSClusterConfig
	var names []string
	for _, c := range all {
		if matches(c) {
			found = c
			names = append(names, fmt.Sprintf("%s/%s (%s in resource group %s)", c.Namespace, c.Name, c.Spec.ClusterName, c.Spec.ResourceGroup))
		}
	}
	if len(names) > 1 {
		return nil, fmt.Errorf("%q is ambiguous: it matches %s. Name the config as namespace/name", name, text.List(names, 20))
	}
	return found, nil
}

// sayNone explains an empty result, away from the output that a script reads.
func (s *selection) sayNone(cmd *cobra.Command) {
	what := "clusters"
	if s.failed {
		what = "failed clusters"
	}
	newPrinter(cmd.ErrOrStderr()).line("No %s found%s.", what, inNamespace(s.scope()))
}

// completeCluster offers both names of each cluster for the first argument.
func (s *selection) completeCluster(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), answerTimeout)
	defer cancel()
	all, _ := s.list(ctx) // A shell has no place to show an error.
	var names []cobra.Completion
	for _, c := range all {
		for _, pair := range [][2]string{{c.Name, c.Spec.ClusterName}, {c.Spec.ClusterName, c.Name}} {
			if pair[0] != "" && strings.HasPrefix(pair[0], typed) {
				names = append(names, cobra.CompletionWithDesc(text.Plain(pair[0]), text.Plain(pair[1])))
			}
		}
	}
	return slices.Compact(names), cobra.ShellCompDirectiveNoFileComp
}
