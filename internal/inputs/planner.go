package inputs

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/record"
)

// Lookup answers what a plan needs to know of the objects around a config.
type Lookup interface {
	// Credential returns the Secret that a spec names.
	Credential(ctx context.Context, name string) (*corev1.Secret, error)
	// Namesakes returns the other configs that name the same resource group and cluster, in the order of their claims.
	Namesakes(context.Context, *api.AKSClusterConfig) ([]*configs.Config, error)
	// Provenance returns what Rancher's cluster tells of the spec, or nil.
	Provenance(context.Context, *api.AKSClusterConfig) (*api.Provenance, error)
	// Departure returns what the namespace, the CRD and Rancher's cluster say of the config's deletion.
	Departure(context.Context, *api.AKSClusterConfig) (api.Departure, error)
	// HasEndpoint reports whether the Secret with the cluster's address exists, and is as it was written.
	HasEndpoint(context.Context, *api.AKSClusterConfig) (bool, error)
}

// Planner makes the plan for a config from what it finds in Azure.
type Planner struct {
	Lookup Lookup
	Azure  *azure.Clients
	// Defaults is nil in a process that only previews, which uses the published ones.
	Defaults policy.Defaults
	// CredentialNamespaces names those whose Secrets the configs of any namespace may use.
	CredentialNamespaces []string
	// ReadsBudgets lets a worker look for disruption budgets inside clusters. A preview does as the last run did.
	ReadsBudgets bool
	// OwnAccess, if set, has a preview look inside with a person's own rights.
	OwnAccess Access
	// SubscriptionOf finds a credential's subscription without its Secret, for a caller with a login of their own.
	SubscriptionOf func(ctx context.Context, credential string) (string, error)
}

// Result is a plan and what came with it.
type Result struct {
	plan.Plan
	// Record is the record to store before the first step.
	Record api.Record
	// Observed is nil if Azure has no such cluster, or was not asked.
	Observed *aks.Cluster
}

// Plan returns what a run would do about the config now. If the planner fails
// after Azure was read, the result has the observed cluster and what was learnt of it.
func (p *Planner) Plan(ctx context.Context, c *configs.Config) (Result, error) {
	if c.Deleting() {
		return p.planDeletion(ctx, c)
	}
	pol, mistake := c.PolicySources(p.Defaults).Policy()
	if mistake != nil && !record.Aborts(&c.Record, pol.Abort) {
		return Result{}, failure.Refused("%v", mistake)
	}
	if err := check(c, &pol); err != nil {
		return Result{}, err
	}
	if err := p.checkFirst(ctx, c); err != nil {
		return Result{}, err
	}
	if err := c.NoteShown(ctx, p.Lookup.Provenance); err != nil {
		return Result{}, err
	}
	az, in, err := p.observe(ctx, c, pol)
	if err != nil {
		return Result{}, err
	}
	if mistake != nil {
		in.Mistake = mistake.Error()
	} else {
		in.Record.Policies = c.PolicyAnnotations()
	}
	result, err := Make(ctx, az, in, p.access(c))
	if err == nil || result.Record.Cluster != "" {
		result.Record.First = true
	}
	return result, err
}

// PlanPatiently is [Planner.Plan] for a caller that does not try again. It keeps one
// throttled request from failing the plans of a whole subscription.
func (p *Planner) PlanPatiently(ctx context.Context, c *configs.Config) (result Result, err error) {
	err = p.Azure.OutwaitThrottling(ctx, func() error {
		result, err = p.Plan(ctx, c)
		return err
	})
	return result, err
}

// check finds what is wrong before Azure is asked anything.
func check(c *configs.Config, pol *policy.Policy) error {
	_, bound := plan.Bound(&c.Record, "")
	problems := plan.CheckReference(c.Name, c.Spec)
	if !bound && problems != nil {
		problems = plan.Validate(c.Name, c.Spec, &pol.Settings)
	}
	if problems != nil {
		return failure.Refused("%s", strings.Join(problems, "; "))
	}
	return nil
}

// checkCredentialNamespace keeps whoever may create a config in one namespace from acting with the Secrets of another.
func (p *Planner) checkCredentialNamespace(c *configs.Config) error {
	allowed := p.CredentialNamespaces
	if p.Defaults == nil && c.Published != nil {
		allowed = slices.Concat(allowed, c.Published.CredentialNamespaces)
	}
	namespace, _, named := strings.Cut(c.Spec.AzureCredentialSecret, ":")
	if !named || namespace == c.Namespace || slices.Contains(allowed, namespace) {
		return nil
	}
	return failure.Blocked("a config in namespace [%s] may not use a credential of namespace [%s]. "+
		"Name a Secret of its own namespace, or add that one to the worker's --credential-namespaces",
		c.Namespace, namespace)
}

// Connect returns a client with the config's credential, and the cluster that
// the config manages: the record's if it has one, whatever the spec now says.
func (p *Planner) Connect(ctx context.Context, c *configs.Config) (*azure.Client, aks.ID, error) {
	if err := p.checkCredentialNamespace(c); err != nil {
		return nil, aks.ID{}, err
	}
	az, err := p.login(ctx, c)
	if err != nil {
		return nil, aks.ID{}, err
	}
	id, bound := plan.Bound(&c.Record, az.Subscription())
	if !bound {
		id = aks.ID{Group: c.Spec.ResourceGroup, Name: c.Spec.ClusterName}
	}
	id.Subscription = az.Subscription()
	return az, id, plan.CheckBinding(&c.Record, id)
}

func (p *Planner) login(ctx context.Context, c *configs.Config) (*azure.Client, error) {
	if p.Azure.UsesOwnLogin() {
		if id, bound := aks.ParseID(c.Record.Cluster); bound {
			return p.Azure.Own(ctx, id.Subscription)
		}
		subscription, err := p.SubscriptionOf(ctx, c.Spec.AzureCredentialSecret)
		if err != nil {
			return nil, err
		}
		return p.Azure.Own(ctx, subscription)
	}
	secret, err := p.Lookup.Credential(ctx, c.Spec.AzureCredentialSecret)
	if apierrors.IsForbidden(err) && p.Defaults != nil {
		namespace, name, _ := strings.Cut(c.Spec.AzureCredentialSecret, ":")
		return nil, failure.Blocked(
			"aksflow may not read secret [%s] in namespace [%s]. Grant its service account get on it", name, namespace)
	} else if err != nil {
		return nil, err
	}
	return p.Azure.For(ctx, c.Spec.AzureCredentialSecret, secret.Data)
}

// PrometheusToken returns a token of the named cloud credential for Azure's managed Prometheus.
func (p *Planner) PrometheusToken(ctx context.Context, credential string) (string, error) {
	secret, err := p.Lookup.Credential(ctx, credential)
	if err != nil {
		return "", err
	}
	az, err := p.Azure.For(ctx, credential, secret.Data)
	if err != nil {
		return "", err
	}
	return az.PrometheusToken(ctx)
}

// inputOf returns the part of the planner's input that needs no reading.
func inputOf(c *configs.Config, pol policy.Policy) plan.Input {
	return plan.Input{
		Name: c.Name, Spec: c.Spec, Record: c.Record, Policy: pol, Signatures: c.Approvers(),
		Provenance: c.Provenance, Now: time.Now(),
	}
}

func (p *Planner) observe(
	ctx context.Context, c *configs.Config, pol policy.Policy,
) (*azure.Client, plan.Input, error) {
	in := inputOf(c, pol)
	az, id, err := p.Connect(ctx, c)
	if err != nil {
		return nil, in, err
	}
	in.ID = aks.ID{Subscription: id.Subscription, Group: c.Spec.ResourceGroup, Name: c.Spec.ClusterName}
	if c.Deleting() {
		in.ID = id // Whatever the spec says by now.
	}

	in.Observed, err = az.Observe(ctx, id, doubtfulPools(&c.Record)...)
	if err != nil {
		return az, in, err
	}
	// The first plan for an edit saves this read, since a later one looks.
	_, planned := record.FieldsOf(&c.Record)
	begins := c.Edited() && (c.Status.Phase == api.PhaseActive || c.Status.Phase == api.PhaseUpdating && !planned)
	if err := explainFailures(ctx, az, &in); err != nil || begins {
		return az, in, err
	} else if p.Azure.UsesOwnLogin() { // Such a caller may read no Secret.
		return az, in, nil
	}
	hasEndpoint, err := p.Lookup.HasEndpoint(ctx, c.AKSClusterConfig)
	in.NeedsEndpoint = !hasEndpoint
	return az, in, err
}

// doubtfulPools returns those with an unfinished write, behind which the cluster's view of them may lag.
func doubtfulPools(r *api.Record) []string {
	return collect.Map(r.Pending, func(write api.Pending) string { return write.Pool })
}

// Reread returns the config's cluster as Azure has it now, or nil if there is none.
func (p *Planner) Reread(ctx context.Context, c *configs.Config) (live *aks.Cluster, _ error) {
	az, id, err := p.Connect(ctx, c)
	if err != nil {
		return nil, err
	}
	err = p.Azure.OutwaitThrottling(ctx, func() error {
		live, err = az.Observe(ctx, id, doubtfulPools(&c.Record)...)
		return err
	})
	return live, err
}

// explainFailures asks Azure why an operation failed that no step saw end.
func explainFailures(ctx context.Context, az *azure.Client, in *plan.Input) error {
	for _, write := range in.Record.Pending {
		if write.State != "" || write.Operation == "" || !in.Observed.StateOf(write.Pool).Broken() {
			continue
		}
		running, err := az.Running(ctx, in.Observed.ResourceLocation, write.Operation)
		failed, known := errors.AsType[*azure.OperationFailure](err)
		switch {
		case known && failure.Of(failed.Cause) == nil: // It was preempted.
			record.Release(&in.Record, write.Pool)
		case known:
			write.Failure = "the operation on " + aks.ResourceName(write.Pool) + " failed: " + failed.Error()
			write.Retry = in.Policy.Retry // Nobody had been told of the failure, so no retry so far is about it.
			record.Fail(&in.Record, write, failure.Of(failed.Cause).Outcome)
		// It has succeeded, so what has failed since is somebody else's, and may be an upgrade.
		case err == nil && !running:
			record.RaiseRisk(&in.Record, write.Pool)
		case err != nil && !errors.Is(err, azure.ErrUnreadable):
			return err
		}
	}
	return nil
}
