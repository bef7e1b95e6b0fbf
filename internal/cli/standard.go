package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/standard"
	"github.com/aksflow/aksflow/internal/status"
)

func newStandard(g *globals) *cobra.Command {
	cmd := &cobra.Command{
		Use: "standard", Args: cobra.NoArgs,
		Short: "See which clusters meet a Standard, and steer its rollouts",
		Long: `A Standard says what a fleet must have, such as the newest patch or an owner tag.
It reports the clusters that lack it, and on a schedule starts rollouts for them.
Create one with kubectl apply.`,
		Example: `  aksflow plan -f patched.yaml && kubectl apply -f patched.yaml
  aksflow standard status patched`,
		RunE: showHelp,
	}
	cmd.AddCommand(newStandardList(g), newStandardStatus(g), newStandardRun(g), newStandardExempt(g),
		newSuspension(g, true, &cobra.Command{Use: "suspend STANDARD", Short: "Let the schedule start no rollout"}),
		newSuspension(g, false, &cobra.Command{Use: "resume STANDARD", Short: "Let the schedule start rollouts again"}))
	return cmd
}

// onStandard is [globals.onRollout] for a Standard.
func (g *globals) onStandard(
	cmd *cobra.Command, run func(*rolloutSession, *v1alpha1.Standard, []string) error,
) *cobra.Command {
	g.rolloutCommand(cmd, func(s *rolloutSession, args []string) error {
		found, err := s.fleet.Standards().Find(cmd.Context(), g.namespace, args[0])
		if err != nil {
			return err
		}
		return run(s, found, args[1:])
	})
	cmd.ValidArgsFunction = fromServer(g.standardNames)
	return cmd
}

func (g *globals) standardNames(ctx context.Context, args []string, _ string) []cobra.Completion {
	f, err := g.fleet()
	if err != nil || len(args) > 0 {
		return nil
	}
	all, _ := f.Standards().List(ctx, g.namespace)
	return collect.Map(all, func(s v1alpha1.Standard) cobra.Completion { return s.Name })
}

func newSuspension(g *globals, suspend bool, cmd *cobra.Command) *cobra.Command {
	cmd.Args, cmd.Long, cmd.Example = exactArgs("STANDARD"), cmd.Short+".", "  aksflow standard "+cmd.Name()+" patched"
	return g.onStandard(cmd, func(s *rolloutSession, of *v1alpha1.Standard, _ []string) error {
		if err := s.fleet.Standards().Suspend(cmd.Context(), of, suspend); err != nil {
			return err
		} else if !suspend {
			s.line("Standard %s is no longer suspended.", of.Name)
			return nil
		}
		s.line("Standard %s is suspended. It still reports.", of.Name)
		for _, r := range of.Status.Rollouts {
			if !r.Phase.Ended() {
				s.line("Its open rollout goes on, unless you run aksflow rollout pause %s", r.Name)
			}
		}
		return nil
	})
}

func newStandardExempt(g *globals) *cobra.Command {
	var why reason
	var until string
	var end bool
	cmd := &cobra.Command{
		Use: "exempt STANDARD CLUSTER {--until DATE --reason TEXT | --end}", Args: exactArgs("STANDARD", "CLUSTER"),
		Short:   "Leave one cluster alone until a date",
		Long:    "Adds an exemption to the Standard's spec. An open rollout skips the cluster, unless it has edited it.",
		Example: `  aksflow standard exempt patched shop-eu --until 2027-03-31 --reason "Audit, CHG-1234"`,
		PreRunE: func(*cobra.Command, []string) error {
			if _, err := time.Parse(time.DateOnly, until); end {
				return nil
			} else if err != nil || why == "" {
				return errors.New("give its last day as --until 2027-03-31, and a --reason")
			} else if !standard.Lasts(v1alpha1.Exemption{Until: until}, time.Now()) {
				return fmt.Errorf("--until %s has passed", until)
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&until, "until", "", "the last `day` of the exemption, in UTC")
	cmd.Flags().Var(&why, "reason", "why, which the report shows")
	cmd.Flags().BoolVar(&end, "end", false, "end the cluster's exemption")
	cmd.MarkFlagsMutuallyExclusive("until", "end")
	return g.onStandard(cmd, func(s *rolloutSession, of *v1alpha1.Standard, args []string) error {
		config, err := s.fleet.Find(cmd.Context(), of.Namespace, args[0])
		if err != nil {
			return err
		}
		exemption, outcome := &v1alpha1.Exemption{Cluster: config.Name, Until: until, Reason: string(why)}, "until "+until
		if end {
			covers := func(e v1alpha1.Exemption) bool { return standard.Covers(e, status.NamesOf(config)) }
			if !slices.ContainsFunc(of.Spec.Exemptions, covers) {
				return fmt.Errorf("%s has no exemption from Standard %s", status.TitleOf(config), of.Name)
			}
			exemption, outcome = nil, "no longer"
		}
		err = s.fleet.Standards().Exempt(cmd.Context(), of, status.NamesOf(config), exemption)
		if err == nil {
			s.line("%s is exempt from Standard %s %s.", status.TitleOf(config), of.Name, outcome)
		}
		return err
	})
}
