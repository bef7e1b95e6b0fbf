package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"go.temporal.io/sdk/client"
	"golang.org/x/sync/errgroup"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/survey"
	"github.com/aksflow/aksflow/starter"
	"github.com/aksflow/aksflow/worker"
)

// process is the operator, or one half of it.
type process struct {
	*globals
	withStarter, withWorker bool

	listen         string
	leaseNamespace string
	stepTimeout    time.Duration
	policies       map[string]*string
}

// command adds to cmd the flags that the process's parts need.
func (p *process) command(cmd *cobra.Command) *cobra.Command {
	cmd.GroupID, cmd.Args = groupProcesses, cobra.NoArgs
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.StringVar(&p.listen, "listen", "", "`address` on which to serve /metrics and /healthz, such as :8080; by default none")
	if p.withStarter {
		flags.StringVar(&p.leaseNamespace, "leader-elect", "", "elect the one starter that starts runs, with a lease in this `namespace`")
	}
	if p.withWorker {
		flags.DurationVar(&p.stepTimeout, "step-timeout", worker.DefaultStepTimeout, "how long one step may take before its run fails and says so")
		p.policies = map[string]*string{}
		for _, s := range policy.Settings {
			name := "default-" + strings.TrimPrefix(s.Annotation, api.AnnotationPrefix)
			p.policies[s.Annotation] = flags.String(name, s.Values[0], fmt.Sprintf("%s (%s)", s.Help, strings.Join(s.Values, " | ")))
		}
	}
	cmd.Flags().AddFlagSet(allowEnvironment(flags))
	return cmd
}

// defaults returns the policies that differ from the built-in ones.
func (p *process) defaults() (policy.Defaults, error) {
	defaults := policy.Defaults{}
	for _, s := range policy.Settings {
		if value := p.policies[s.Annotation]; value != nil && *value != s.Values[0] {
			defaults[s.Annotation] = *value
		}
	}
	if _, err := policy.Parse(nil, defaults); err != nil {
		return nil, errors.New(strings.ReplaceAll(err.Error(), "annotation "+api.AnnotationPrefix, "--default-"))
	}
	return defaults, nil
}

// connect checks the default policies, and returns the connections to Kubernetes and Azure. It makes no request.
func (p *process) connect() (*survey.Surveyor, error) {
	defaults, err := p.defaults()
	if err != nil {
		return nil, err
	}
	return p.surveyor(defaults)
}

// newGroup returns a group for the process's parts, in which --listen is served already.
func (p *process) newGroup(ctx context.Context) (*errgroup.Group, context.Context) {
	group, ctx := errgroup.WithContext(ctx)
	if p.listen != "" {
		group.Go(func() error { return serveMetrics(ctx, p.listen) })
	}
	return group, ctx
}

// run connects to Temporal as the environment says, and operates until ctx ends.
func (p *process) run(ctx context.Context) error {
	options, err := p.temporalOptions()
	if err != nil {
		return err
	}
	return p.runWith(ctx, options)
}

func (p *process) runWith(ctx context.Context, options client.Options) error {
	if p.withWorker && p.stepTimeout <= 0 {
		return fmt.Errorf("--step-timeout %s is not above zero", p.stepTimeout)
	}
	surveyor, err := p.connect()
	if err != nil {
		return err
	}
	kubernetes, err := p.kubeConfig()
	if err != nil {
		return err
	}
	if p.listen != "" {
		if options.MetricsHandler, err = temporalMetrics(); err != nil {
			return err
		}
	}
	// The messages are small, and gzip would cost both ends more than it saves.
	options.ConnectionOptions.GrpcCompression = &client.GrpcCompressionNone{}
	// Lazy, because the starter must keep the 10-second rule while Temporal is down.
	temporal, err := client.NewLazyClient(options)
	if err != nil {
		return fmt.Errorf("setting up the Temporal client: %w", err)
	}
	defer temporal.Close()

	group, ctx := p.newGroup(ctx)
	if p.withStarter {
		group.Go(func() error {
			return starter.Run(ctx, starter.Options{Kubernetes: kubernetes, Temporal: temporal, Namespace: p.namespace, LeaseNamespace: p.leaseNamespace})
		})
	}
	if p.withWorker {
		group.Go(func() error {
			worker.Run(ctx, worker.Options{Temporal: temporal, Surveyor: surveyor, StepTimeout: p.stepTimeout})
			return nil
		})
	}
	return group.Wait()
}
