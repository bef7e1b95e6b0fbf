package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/fleet"
	"github.com/aksflow/aksflow/internal/rollout"
	"github.com/aksflow/aksflow/internal/specfile"
	"github.com/aksflow/aksflow/internal/text"
)

// launch shows what a rollout would do, asks, and creates it.
type launch struct {
	format      format
	yes, dryRun bool
	// fromFile says that the rollout was not typed, so confirming it approves no deletion.
	fromFile bool
	// first runs once the person has agreed.
	first func() error
}

func (l *launch) addFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&l.yes, "yes", "y", false, "go ahead without asking, unless a member would be refused")
	cmd.Flags().BoolVar(&l.dryRun, "dry-run", false, "only show what would happen; with -o, print the Rollout")
	l.format.addFlag(cmd)
}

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
			if l.fromFile = file != ""; l.fromFile {
				return readRollout(cmd, file, args, r)
			} else if len(args) == 0 || len(stages.stages) == 0 {
				return errors.New("give the rollout a name and at least one --stage, or give -f FILE")
			}
			r.Name, r.Spec.Change, r.Spec.Stages = args[0], &change.Change, stages.stages
			if r.Spec.Selector, err = labelSelector(selector); err != nil {
				return fmt.Errorf("--selector: %w", err)
			}
			return change.parse(cmd)
		},
	}
	change.add(cmd)
	stages.add(cmd.Flags())
	cmd.Flags().StringVarP(&selector, "selector", "l", "", "only clusters with these labels, such as team=shop")
	var fromFlags []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) { fromFlags = append(fromFlags, f.Name) })
	cmd.Flags().StringVarP(&file, "filename", "f", "", "YAML or JSON `file` with a Rollout, or - for the standard input")
	for _, name := range fromFlags {
		cmd.MarkFlagsMutuallyExclusive("filename", name)
	}
	l.addFlags(cmd)
	return g.rolloutCommand(cmd, func(ctx context.Context, f *fleet.Fleet, _ *printer, _ []string) (err error) {
		if g.namespace != "" && cmp.Or(r.Namespace, g.namespace) != g.namespace {
			return fmt.Errorf("the rollout is in namespace %s, but --namespace is %s", r.Namespace, g.namespace)
		} else if r.Namespace = cmp.Or(r.Namespace, g.namespace); r.Namespace == "" {
			if r.Namespace, err = onlyNamespace(ctx, f); err != nil {
				return err
			}
		}
		return l.run(cmd, f, r)
	})
}

// maxRolloutFile is what Kubernetes takes in one request.
const maxRolloutFile = 3 << 20

func readRollout(cmd *cobra.Command, name string, args []string, r *v1alpha1.Rollout) error {
	source := cmd.InOrStdin()
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		source = file
	}
	data, err := interruptible(cmd.Context(), func() ([]byte, error) {
		return io.ReadAll(io.LimitReader(source, maxRolloutFile+1))
	})
	if err == nil && len(data) > maxRolloutFile {
		err = fmt.Errorf("it is over %d MiB", maxRolloutFile>>20)
	} else if err == nil {
		err = specfile.ReadOne(data, r)
	}
	if err == nil && r.GroupVersionKind() != v1alpha1.GroupVersion.WithKind("Rollout") {
		err = fmt.Errorf("it is not a Rollout of %s", v1alpha1.GroupVersion)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	// A saved copy starts anew.
	r.ObjectMeta = metav1.ObjectMeta{
		Name: cmp.Or(strings.Join(args, ""), r.Name), Namespace: r.Namespace, Labels: r.Labels, Annotations: r.Annotations,
	}
	if r.Status.Phase != "" {
		r.Status, r.Annotations = v1alpha1.RolloutStatus{}, nil
	}
	delete(r.Annotations, edit.AnnotationConfirmed)
	return nil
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

func newRolloutUndo(g *globals) *cobra.Command {
	var l launch
	cmd := &cobra.Command{
		Use: "undo ROLLOUT [NAME]", Args: cobra.RangeArgs(1, 2),
		Short: "Start a rollout that brings back each member's earlier values",
		Long: `Aborts the rollout if it is open, and starts another in reverse order, by default
named ROLLOUT-undo. It first lists what cannot go back, and what somebody has changed since.`,
		Example: "  aksflow rollout undo q1",
	}
	l.addFlags(cmd)
	return g.rolloutCommand(cmd, func(ctx context.Context, f *fleet.Fleet, _ *printer, args []string) error {
		source, err := f.Rollout(ctx, g.namespace, args[0])
		if err != nil {
			return err
		}
		r := &v1alpha1.Rollout{Spec: rollout.Undo(source)}
		if r.Namespace, r.Name = source.Namespace,
			cmp.Or(strings.Join(args[1:], ""), source.Name+"-undo"); len(r.Spec.Stages) == 0 {
			return fmt.Errorf("no stage of rollout %s has begun, so there is nothing to undo", source.Name)
		}
		if !source.Status.Phase.Ended() {
			l.first = func() error { return abortAndWait(ctx, f, source, r) }
		}
		return l.run(cmd, f, r)
	})
}

// abortAndWait also gives the undo any stage that has begun while the person was reading.
func abortAndWait(ctx context.Context, f *fleet.Fleet, source, undo *v1alpha1.Rollout) error {
	abortErr := f.Control(ctx, source.Namespace, source.Name,
		func(_ *v1alpha1.Rollout, c *rollout.Controls) error { c.Aborted = true; return nil })
	err := wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, fleet.ListTimeout, true,
		func(ctx context.Context) (bool, error) {
			now, err := f.Rollout(ctx, source.Namespace, source.Name)
			if err != nil {
				return false, err
			}
			undo.Spec = rollout.Undo(now)
			return now.Status.Phase.Ended(), nil
		})
	if wait.Interrupted(err) && ctx.Err() == nil {
		return cmp.Or(abortErr,
			fmt.Errorf(
				"rollout %s is aborted, but no worker has ended it yet. Run aksflow doctor, and then this command again",
				source.Name))
	}
	return err
}

func (l *launch) run(cmd *cobra.Command, f *fleet.Fleet, r *v1alpha1.Rollout) error {
	ctx, p := cmd.Context(), newPrinter(cmd.OutOrStdout())
	if r.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("Rollout")); l.format != forPeople {
		p = newPrinter(cmd.ErrOrStderr())
	}
	if _, err := f.Rollouts(ctx, r.Namespace); err != nil {
		return err
	} else if err := f.StartRollout(ctx, r, client.DryRunAll); err != nil {
		return err
	}
	refused, err := previewRollout(cmd, f, p, l.toStart(r))
	if err == nil && l.format != forPeople {
		err = encode(cmd.OutOrStdout(), l.format, r)
	}
	switch {
	case err != nil:
		return err
	case refused > 0 && (l.dryRun || l.yes):
		return &exit{
			exitFailed,
			"nothing was started, since " + text.Count(refused, "cluster") +
				" would fail. Fix or deselect them, or run this without --yes and confirm",
		}
	case l.dryRun:
		return nil
	case !l.yes:
		err = confirm(cmd, "Start rollout "+r.Name+"?", "nothing was started", "--yes or --dry-run")
	}
	if err == nil && l.first != nil {
		err = l.first()
	}
	if err == nil {
		err = f.StartRollout(ctx, l.toStart(r))
	}
	if err == nil {
		p.line("Rollout %s has been created. Follow it with aksflow rollout status %s --watch", r.Name, r.Name)
	}
	return err
}

func (l *launch) toStart(r *v1alpha1.Rollout) *v1alpha1.Rollout {
	if l.fromFile || r.Spec.Change == nil || len(r.Spec.Change.RemovePools) == 0 {
		return r.DeepCopy()
	}
	return edit.Attended(r)
}
