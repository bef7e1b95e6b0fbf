// Package survey gathers what the planner needs from Kubernetes, Rancher and
// Azure, and writes nothing. Runs, previews and the observer all plan through it.
package survey

import (
	"context"
	"strings"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/rancher"
)

// Surveyor holds a process's connections to the outside.
type Surveyor struct {
	Kube    client.WithWatch
	Gate    configs.Gate
	Configs *configs.Store
	Rancher *rancher.Client
	Azure   *azure.Clients
	// Defaults is nil in a process that only previews, which uses the last run's.
	Defaults policy.Defaults
}

// New returns a surveyor. It makes no request.
func New(kubeConfig *rest.Config, options azure.Options, defaults policy.Defaults) (*Surveyor, error) {
	// Rancher's clusters are not behind the gate: a slow webhook must not hold up updates.
	gate, gated := configs.NewGate(), rest.CopyConfig(kubeConfig)
	gated.Wrap(gate.Wrap)
	kube, err := configs.NewClient(gated)
	if err != nil {
		return nil, err
	}
	r, err := rancher.New(configs.Tune(kubeConfig), kube)
	if err != nil {
		return nil, err
	}
	return &Surveyor{Kube: kube, Gate: gate, Configs: configs.NewStore(kube), Rancher: r, Azure: azure.NewClients(options), Defaults: defaults}, nil
}

// Result is a plan and what came with it.
type Result struct {
	plan.Plan
	// Record is the record to store before the first step.
	Record api.Record
	// Observed is nil if Azure has no such cluster, or was not asked.
	Observed *plan.Cluster
}

// Inherit gives the config the annotations that its cluster in Rancher has now. A
// policy that was saved together with an edit must govern that edit, so the copy
// in the record counts only once that cluster is gone.
func (s *Surveyor) Inherit(ctx context.Context, c *configs.Config) error {
	annotations, found, err := s.Rancher.Annotations(ctx, c.AKSClusterConfig)
	if found {
		c.Inherit(annotations)
	}
	return err
}

// Open returns a copy of a config as a run would see it.
func (s *Surveyor) Open(ctx context.Context, object *api.AKSClusterConfig) (*configs.Config, error) {
	c, err := configs.Open(object.DeepCopy())
	if err != nil {
		return nil, err
	}
	return c, s.Inherit(ctx, c)
}

// Plan returns what a run would do about the config now. If the planner fails
// after Azure was read, the result has the observed cluster and what was learnt of it.
func (s *Surveyor) Plan(ctx context.Context, c *configs.Config) (Result, error) {
	if c.Deleting() {
		return s.planDeletion(ctx, c)
	}
	pol, err := c.PolicySources(s.Defaults).Policy()
	if err != nil {
		return Result{}, plan.Refused("%v", err)
	}
	if err := s.check(ctx, c); err != nil {
		return Result{}, err
	}
	if err := c.NoteShown(ctx, s.Rancher.Shown); err != nil {
		return Result{}, err
	}
	az, in, err := s.observe(ctx, c, pol)
	if err != nil {
		return Result{}, err
	}
	return Make(ctx, az, in)
}

// Make reads from Azure what else the plan needs, and makes it.
func Make(ctx context.Context, az *azure.Client, in plan.Input) (_ Result, err error) {
	need := plan.Needs(in)
	if need.Logs {
		// Unless this update has to make the logs arrive, the rules are only news.
		if in.Logs, err = az.Logs(ctx, in.ID); err != nil && in.Record.ConnectLogs {
			return Result{}, err
		}
	}
	location := plan.Normalize(in.Spec).ResourceLocation
	if in.Observed != nil {
		location = in.Observed.ResourceLocation
	}
	result := Result{Observed: in.Observed}
	// An edit is never refused on old news: its version may have just been released.
	for _, maxAge := range []time.Duration{time.Hour, 30 * time.Second} {
		if need.Region {
			in.Region = az.Region(ctx, location, maxAge)
		}
		if ctx.Err() != nil {
			return Result{}, context.Cause(ctx)
		}
		in.Now = time.Now()
		if result.Plan, result.Record, err = plan.Make(in); err == nil || !need.Region {
			break
		}
	}
	return result, err
}

// planDeletion lets a mistyped annotation stop only a deletion that would write to Azure.
func (s *Surveyor) planDeletion(ctx context.Context, c *configs.Config) (Result, error) {
	sources := c.PolicySources(s.Defaults)
	pol, mistyped := sources.Policy()
	if mistyped != nil && pol.Source(api.AnnotationDeletion) == policy.FromConfig {
		// Rancher's cluster is gone by now, so a mistake on it can only be overruled.
		_, mistyped = policy.Parse(sources.Config, sources.Defaults)
	} else if mistyped != nil {
		pol.Deletion = policy.DeletionDelete // The mistake may have been meant to override what is in force.
	}
	result := Result{Record: c.Record}
	var err error
	if plan.LeavesRotation(c.Spec, &c.Record, pol) {
		var in plan.Input
		if _, in, err = s.observe(ctx, c, pol); err == nil {
			result.Plan, result.Record, err = plan.EndRotations(in)
		}
	} else {
		result.Plan, err = plan.Deletion(c.Name, c.Spec, &c.Record, pol)
	}
	if mistyped != nil && err == nil && !result.Empty() {
		return Result{}, plan.Refused("%v", mistyped)
	}
	result.Record.Report = result.Report
	return result, err
}

// check finds what is wrong before Azure is asked anything.
func (s *Surveyor) check(ctx context.Context, c *configs.Config) error {
	_, bound := plan.Bound(&c.Record, "")
	problems := plan.CheckReference(c.Name, c.Spec)
	if !bound && problems != nil {
		problems = plan.Validate(c.Name, c.Spec)
	}
	if problems != nil {
		return plan.Refused("%s", strings.Join(problems, "; "))
	}
	if bound {
		return nil
	}
	other, err := s.Configs.Namesake(ctx, c.AKSClusterConfig)
	if other != "" {
		return plan.Blocked("cannot create cluster %s because an AKSClusterConfig exists with the same name (%s)", plan.Label(c.Name, c.Spec), other)
	}
	return err
}

// Connect returns a client with the config's credential, and the cluster that
// the config manages: the record's if it has one, whatever the spec now says.
func (s *Surveyor) Connect(ctx context.Context, c *configs.Config) (*azure.Client, plan.ID, error) {
	secret, err := s.Configs.Credential(ctx, c.Spec.AzureCredentialSecret)
	if err != nil {
		return nil, plan.ID{}, err
	}
	az, err := s.Azure.For(ctx, c.Spec.AzureCredentialSecret, secret.Data)
	if err != nil {
		return nil, plan.ID{}, err
	}
	id, bound := plan.Bound(&c.Record, az.Subscription())
	if !bound {
		id = plan.ID{Group: c.Spec.ResourceGroup, Name: c.Spec.ClusterName}
	}
	id.Subscription = az.Subscription()
	return az, id, plan.CheckBinding(&c.Record, id)
}

func (s *Surveyor) observe(ctx context.Context, c *configs.Config, pol policy.Policy) (*azure.Client, plan.Input, error) {
	in := plan.Input{Name: c.Name, Spec: c.Spec, Record: c.Record, Policy: pol, Now: time.Now()}
	az, id, err := s.Connect(ctx, c)
	if err != nil {
		return nil, in, err
	}
	in.ID = plan.ID{Subscription: id.Subscription, Group: c.Spec.ResourceGroup, Name: c.Spec.ClusterName}
	if c.Deleting() {
		in.ID = id // Whatever the spec says by now.
	}

	var doubtful []string
	for _, write := range c.Record.Pending {
		if write.Pool != "" {
			doubtful = append(doubtful, write.Pool)
		}
	}
	if in.Observed, err = az.Observe(ctx, id, doubtful...); err != nil || c.Status.Phase == api.PhaseActive {
		return az, in, err
	}
	hasEndpoint, err := s.Rancher.HasEndpoint(ctx, c.AKSClusterConfig)
	in.NeedsEndpoint = !hasEndpoint
	return az, in, err
}
