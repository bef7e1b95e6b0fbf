package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/fleet"
	"github.com/aksflow/aksflow/internal/status"
	"github.com/aksflow/aksflow/internal/text"
)

// selection is the flags that choose clusters, and the connections to reach them.
type selection struct {
	*globals
	// Fleet is nil until connect.
	*fleet.Fleet

	allNamespaces bool
	selector      string
	failed        bool
	needsPerson   bool
}

// command makes cmd one that takes clusters by name.
func (s *selection) command(cmd *cobra.Command) *cobra.Command {
	cmd.ValidArgsFunction = fromServer(s.clusterNames)
	cmd.Flags().BoolVarP(&s.allNamespaces, "all-namespaces", "A", false,
		"look in all namespaces, even if --namespace is given")
	return cmd
}

func (s *selection) addSelectorFlag(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&s.selector, "selector", "l", "",
		"only clusters whose labels match, on the config or in Rancher, such as `env=prod`")
}

func (s *selection) addFailedFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&s.failed, "failed", false,
		"only clusters with a failure that is not cured, in a run or in Azure")
}

func (s *selection) connect() (err error) {
	if _, err := s.chosen().Selector(); err != nil {
		return err // A mistake in the command line is reported before a missing kubeconfig.
	}
	if s.Fleet == nil {
		s.Fleet, err = s.fleet()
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
	if err := s.connect(); err != nil {
		return nil, err
	}
	return s.List(ctx, s.chosen())
}

func (s *selection) chosen() fleet.Selection {
	return fleet.Selection{Namespace: s.scope(), Labels: s.selector, Failed: s.failed, NeedsPerson: s.needsPerson}
}

func (s *selection) find(ctx context.Context, name string) (*api.AKSClusterConfig, error) {
	if s.selector != "" || s.failed || s.needsPerson {
		return nil, errors.New("name a cluster or choose by --selector and --failed, not both")
	}
	if err := s.connect(); err != nil {
		return nil, err
	}
	return s.Find(ctx, s.scope(), name)
}

// named returns the config that the arguments name or, without any, those that the flags choose.
func (s *selection) named(ctx context.Context, args []string) ([]*api.AKSClusterConfig, error) {
	if len(args) == 0 {
		return s.list(ctx)
	}
	config, err := s.find(ctx, args[0])
	return []*api.AKSClusterConfig{config}, err
}

// sayNone explains an empty result, away from the output that a script reads.
func (s *selection) sayNone(cmd *cobra.Command) {
	what := "clusters"
	if s.failed {
		what = "failed clusters"
	} else if s.needsPerson {
		what = "clusters that need a person"
	}
	newPrinter(cmd.ErrOrStderr()).line("No %s found%s.", what, status.InNamespace(s.scope()))
}

// clusterNames offers both names of each cluster for the first argument.
func (s *selection) clusterNames(ctx context.Context, args []string, typed string) (names []cobra.Completion) {
	if len(args) > 0 {
		return nil
	}
	all, _ := s.list(ctx)
	for _, c := range all {
		for _, pair := range [][2]string{{c.Name, c.Spec.ClusterName}, {c.Spec.ClusterName, c.Name}} {
			if pair[0] != "" && strings.HasPrefix(pair[0], typed) {
				names = append(names, cobra.CompletionWithDesc(text.Plain(pair[0]), text.Plain(pair[1])))
			}
		}
	}
	return slices.Compact(names)
}

// fromServer completes an argument with names that must be looked up. A shell has no place to show an error.
func fromServer(lookUp func(ctx context.Context, args []string, typed string) []cobra.Completion) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), fleet.AnswerTimeout)
		defer cancel()
		return lookUp(ctx, args, typed), cobra.ShellCompDirectiveNoFileComp
	}
}
