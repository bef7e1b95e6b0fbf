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
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/fleet"
	"github.com/aksflow/aksflow/internal/rollout"
	"github.com/aksflow/aksflow/internal/specfile"
	"github.com/aksflow/aksflow/internal/standard"
)

func newRolloutStart(g *globals) *cobra.Command {
	var l launch
	var change setFlags
	var stages stageFlags
	var file, selector, stagesFrom string
	var why reason
	r := &v1alpha1.Rollout{}
	cmd := &cobra.Command{
		Use: "start [NAME]", Args: cobra.MaximumNArgs(1),
		Short: "Plan a rollout for every member, and start it",
		Long: `The change has the flags of aksflow set. Each --stage is followed by its own limits
and gates; those before the first --stage apply to all. Or give a Rollout with -f.
With --held it edits nothing, and approves in your name the steps that clusters hold now.`,
		Example: `  aksflow rollout start q1 --kubernetes 1.33 --stage env=dev --soak 24h \
    --stage env=prod --max-parallel 2 --approval
  aksflow rollout start tier --setting cluster.sku.tier=Standard --stage env=dev --stage rest: --dry-run -o yaml
  aksflow rollout start merge-42 --held --reason CHG-1234 --stage env=dev --soak 2h --stage env=prod
  aksflow rollout start -f q1.yaml`,
		PreRunE: func(cmd *cobra.Command, args []string) (err error) {
			l.fromFile = file != ""
			if l.fromFile {
				*r, err = readFile(cmd, file, readRollout)
				r.Name = cmp.Or(strings.Join(args, ""), r.Name)
				return err
			}
			if len(args) == 0 || len(stages.stages) == 0 && stagesFrom == "" {
				return errors.New("give the rollout a name and at least one --stage, or give -f FILE")
			} else if stagesFrom != "" && (stages.stages != nil || stages.defaults != v1alpha1.Stage{}) {
				return errors.New("--stages-from brings the stages with their limits and gates, so give none of those")
			}
			r.Name = args[0]
			if why != "" {
				r.Annotations = map[string]string{edit.AnnotationReason: string(why)}
			}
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
	cmd.Flags().BoolVar(&change.Held, "held", false,
		"approve the steps that the clusters hold, such as after a merge in Git")
	cmd.Flags().Var(&why, "reason", "why, such as the number of a change ticket; it is kept in the report")
	cmd.Flags().StringVarP(&selector, "selector", "l", "", "only clusters with these labels, such as team=shop")
	cmd.Flags().StringVar(&stagesFrom, "stages-from", "", "take the stages and the selector of this `Standard`")
	cmd.Flags().StringVarP(&file, "filename", "f", "", "YAML or JSON `file` with a Rollout, or - for the standard input")
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if f.Name != "filename" {
			cmd.MarkFlagsMutuallyExclusive("filename", f.Name)
		}
	})
	l.addFlags(cmd)
	g.addInsideFlag(cmd)
	return g.rolloutCommand(cmd, func(s *rolloutSession, _ []string) (err error) {
		if stagesFrom != "" {
			if err := s.borrowStages(r, g.namespace, stagesFrom); err != nil {
				return err
			}
		}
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

// borrowStages gives a rollout a Standard's stages, for those of its clusters that the rollout selects too.
func (s *rolloutSession) borrowStages(r *v1alpha1.Rollout, namespace, name string) error {
	from, err := s.fleet.Standards().Find(s.cmd.Context(), namespace, name)
	if err != nil {
		return err
	}
	r.Namespace, r.Spec.Stages = from.Namespace, standard.Stages(from)
	if own := r.Spec.Selector; own == nil {
		r.Spec.Selector = from.Spec.Selector
	} else if theirs := from.Spec.Selector; theirs != nil {
		own.MatchExpressions = append(own.MatchExpressions, theirs.MatchExpressions...)
		for _, key := range collect.Keys(theirs.MatchLabels) {
			own.MatchExpressions = append(own.MatchExpressions, metav1.LabelSelectorRequirement{
				Key: key, Operator: metav1.LabelSelectorOpIn, Values: []string{theirs.MatchLabels[key]},
			})
		}
	}
	return nil
}

func readRollout(file string, source io.Reader) (v1alpha1.Rollout, error) {
	r, err := specfile.ReadRollout(file, source)
	delete(r.Annotations, edit.AnnotationConfirmed)
	delete(r.Annotations, rollout.AnnotationShown)
	return r, cmp.Or(err, typeSettings(r.Spec.Change, file+": spec.change"))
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
