package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/fleet"
	"github.com/aksflow/aksflow/internal/settings"
	"github.com/aksflow/aksflow/internal/specfile"
)

func newRolloutStart(g *globals) *cobra.Command {
	var l launch
	var change setFlags
	var stages stageFlags
	var file, selector string
	r := &v1alpha1.Rollout{}
	cmd := &cobra.Command{
		Use: "start [NAME]", Args: cobra.MaximumNArgs(1),
		Short: "Plan a rollout for every member, and start it",
		Long: `The change has the flags of aksflow set. Each --stage is followed by its own limits
and gates; those before the first --stage apply to all. Or give a Rollout with -f.`,
		Example: `  aksflow rollout start q1 --kubernetes 1.33 --stage env=dev --soak 24h \
    --stage env=prod --max-parallel 2 --approval
  aksflow rollout start tier --setting cluster.sku.tier=Standard --stage env=dev --stage rest: --dry-run -o yaml
  aksflow rollout start -f q1.yaml`,
		PreRunE: func(cmd *cobra.Command, args []string) (err error) {
			l.fromFile = file != ""
			if l.fromFile {
				*r, err = readFile(cmd, file, readRollout)
				r.Name = cmp.Or(strings.Join(args, ""), r.Name)
				return err
			}
			if len(args) == 0 || len(stages.stages) == 0 {
				return errors.New("give the rollout a name and at least one --stage, or give -f FILE")
			}
			r.Name = args[0]
			r.Spec = v1alpha1.RolloutSpec{Change: &change.Change, Stages: stages.stages}
			r.Spec.Selector, err = labelSelector(selector)
			if err != nil {
				return fmt.Errorf("--selector: %w", err)
			}
			err = change.parse(cmd)
			// The pool's whole change may be in the fields or the settings.
			change.Pools = slices.DeleteFunc(change.Pools, func(pool v1alpha1.PoolChange) bool {
				return pool.Set == v1alpha1.PoolValues{}
			})
			return err
		},
	}
	change.add(cmd)
	stages.add(cmd.Flags())
	cmd.Flags().StringVarP(&selector, "selector", "l", "", "only clusters with these labels, such as team=shop")
	cmd.Flags().StringVarP(&file, "filename", "f", "", "YAML or JSON `file` with a Rollout, or - for the standard input")
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if f.Name != "filename" {
			cmd.MarkFlagsMutuallyExclusive("filename", f.Name)
		}
	})
	l.addFlags(cmd)
	g.addInsideFlag(cmd)
	return g.rolloutCommand(cmd, func(s *rolloutSession, _ []string) (err error) {
		r.Namespace = cmp.Or(r.Namespace, g.namespace)
		if r.Namespace == "" {
			r.Namespace, err = onlyNamespace(cmd.Context(), s.fleet)
		} else if g.namespace != "" && r.Namespace != g.namespace {
			err = fmt.Errorf("the rollout is in namespace %s, but --namespace is %s", r.Namespace, g.namespace)
		}
		if err != nil {
			return err
		}
		return l.run(s, r)
	})
}

func readRollout(file string, source io.Reader) (v1alpha1.Rollout, error) {
	r, err := specfile.ReadRollout(file, source)
	delete(r.Annotations, edit.AnnotationConfirmed)
	if err != nil || r.Spec.Change == nil || r.Spec.Change.Settings == nil {
		return r, err
	}
	// This gives each value the type of its setting.
	doc, err := settings.Parse(string(r.Spec.Change.Settings.Raw))
	if err != nil {
		return r, fmt.Errorf("%s: spec.change.settings: %w", file, err)
	}
	r.Spec.Change.Settings.Raw = []byte(cmp.Or(doc.String(), "{}"))
	return r, nil
}

func onlyNamespace(ctx context.Context, f *fleet.Fleet) (string, error) {
	all, err := f.List(ctx, fleet.Selection{})
	switch {
	case err != nil:
		return "", err
	case len(all) == 0:
		return "", errors.New("there are no clusters")
	case all[0].Namespace != all[len(all)-1].Namespace:
		return "", errors.New("several namespaces have clusters, and a rollout is about one, so pass --namespace")
	}
	return all[0].Namespace, nil
}
