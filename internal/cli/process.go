package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/aksflow/aksflow/internal/operator"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/watch"
	"github.com/aksflow/aksflow/worker"
)

// process is the operator, or one half of it.
type process struct {
	*globals
	withStarter, withWorker bool

	listen         string
	leaseNamespace string
	stepTimeout    time.Duration
	watchPeriod    time.Duration
	readsBudgets   bool
	prometheus     prometheusFlags
	notifications  string
	policies       map[string]*string
}

// command adds to cmd the flags that the process's parts need.
func (p *process) command(cmd *cobra.Command) *cobra.Command {
	cmd.Args = cobra.NoArgs
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.StringVar(&p.listen, "listen", "",
		"`address` on which to serve /metrics and /healthz, such as :8080; by default none")
	if p.withStarter {
		flags.StringVar(&p.leaseNamespace, "leader-elect", "",
			"elect the one starter that starts runs, with a lease in this `namespace`")
	}
	if p.withWorker {
		flags.DurationVar(&p.stepTimeout, "step-timeout", worker.DefaultStepTimeout,
			"how long a step may take before it is called slow or, if Azure is not working on it, fails")
		flags.DurationVar(&p.watchPeriod, "watch-azure", watch.DefaultPeriod,
			"how often each subscription's clusters are listed, to notice what others change; 0 for never")
		flags.BoolVar(&p.readsBudgets, "check-disruption-budgets", false,
			"look inside each cluster, as its administrator, for disruption budgets that would stop a drain")
		p.prometheus.add(flags)
		flags.StringVar(&p.notifications, "notifications", "",
			"YAML `file` with the routes to Slack, Microsoft Teams and webhooks")
		p.policies = map[string]*string{}
		for _, a := range policy.Policies {
			usage := fmt.Sprintf("%s (%s)", a.Help, strings.Join(a.Values, " | "))
			p.policies[a.Name] = flags.String("default-"+a.ShortName(), a.Default(), usage)
		}
	}
	cmd.Flags().AddFlagSet(allowEnvironment(flags))
	return cmd
}

// defaults returns the policies that differ from the built-in ones.
func (p *process) defaults() (policy.Defaults, error) {
	defaults := policy.Defaults{}
	for _, a := range policy.Policies {
		value := p.policies[a.Name]
		if value == nil || *value == a.Default() {
			continue
		}
		if err := a.Check(*value); err != nil {
			return nil, fmt.Errorf("--default-%s: %w", a.ShortName(), err)
		}
		defaults[a.Name] = *value
	}
	return defaults, nil
}

// operate checks the flags, and hands them to one of the operator's ways to run.
func (p *process) operate(ctx context.Context, run func(context.Context, operator.Options) error) error {
	if p.withWorker && p.stepTimeout <= 0 {
		return fmt.Errorf("--step-timeout %s is not above zero", p.stepTimeout)
	}
	if p.watchPeriod != 0 && p.watchPeriod < time.Second {
		return fmt.Errorf("--watch-azure %s is neither 0 nor a second or more", p.watchPeriod)
	}
	if err := p.prometheus.check(); err != nil {
		return err
	}
	defaults, err := p.defaults()
	if err != nil {
		return err
	}
	o := operator.Options{
		Starter: p.withStarter, Worker: p.withWorker, LibraryLog: p.libraryLog,
		Namespace: p.namespace, Listen: p.listen, LeaseNamespace: p.leaseNamespace, StepTimeout: p.stepTimeout,
		Notifications: p.notifications, TemporalUI: p.temporalUI, WatchPeriod: p.watchPeriod,
	}
	o.Inputs, err = p.reader(defaults)
	if err != nil {
		return err
	}
	o.Prometheus = p.prometheus.prometheus(o.Inputs)
	o.Inputs.ReadsBudgets = p.readsBudgets
	o.Inputs.Configs.Scope = p.namespace
	o.Kubernetes, err = p.kubeConfig()
	if err != nil {
		return err
	}
	return run(ctx, o)
}

// run connects to Temporal as the environment says, and operates until the command is stopped.
func (p *process) run(cmd *cobra.Command, _ []string) error {
	temporal, err := p.temporalOptions()
	if err != nil {
		return err
	}
	return p.operate(cmd.Context(), func(ctx context.Context, o operator.Options) error {
		return operator.Run(ctx, o, temporal)
	})
}
