package driver

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/failure"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/rancher"
	"github.com/aksflow/aksflow/internal/rollout"
	"github.com/aksflow/aksflow/internal/settings"
)

// Assign fills in the status with the members that the rollout would have now. It returns the clusters
// that no stage selects. A refusal says what is wrong with the rollout.
func (s Store) Assign(ctx context.Context, r *v1alpha1.Rollout) (leftOut []string, _ error) {
	if r.Spec.Change == nil {
		source, err := s.Find(ctx, r.Namespace, r.Spec.Undo)
		if err != nil {
			return nil, err
		}
		if !source.Status.Phase.Ended() && r.UID != "" { // It could still edit further members.
			return nil, failure.Refused("rollout %s has not ended. Abort it first", source.Name)
		}
		return nil, rollout.AssignUndo(r, source)
	}
	if err := CheckChange(r.Spec.Change); err != nil {
		return nil, failure.Refused("its change is wrong: %v", err)
	}
	for _, stage := range r.Spec.Stages {
		if err := CheckQuery(&stage); err != nil {
			return nil, failure.Refused("stage %s cannot be judged: %v", stage.Name, err)
		}
	}
	selects := slices.ContainsFunc(r.Spec.Stages, func(s v1alpha1.Stage) bool { return s.Selector != nil })
	clusters, err := s.clusters(ctx, r.Namespace, selects || r.Spec.Selector != nil)
	if err == nil && r.Spec.Releases() {
		err = s.noteHolds(ctx, clusters)
	}
	if err != nil {
		return nil, err
	}
	return rollout.Assign(r, collect.Map(clusters, candidate.cluster))
}

// CheckChange finds what is wrong with a change that has come from Kubernetes, whatever the cluster.
func CheckChange(change *v1alpha1.Change) error {
	if err := edit.CheckChange(change); err != nil || change.Settings == nil {
		return err
	}
	return settings.CheckQuoted(change.Settings.Raw)
}

// CheckQuery finds what is wrong with a stage's health query, if it has one.
func CheckQuery(stage *v1alpha1.Stage) (err error) {
	if stage.HealthQuery != "" {
		_, err = readQuery(stage.HealthQuery)
	}
	return err
}

// Rival says which other open rollout has some of this one's members, or is empty.
func (s Store) Rival(ctx context.Context, r *v1alpha1.Rollout) (string, error) {
	all, err := s.List(ctx, r.Namespace)
	return rollout.Rival(r, all), err
}

// Outsiders returns the clusters that match a rollout's selector now, and are not its members.
func (s Store) Outsiders(ctx context.Context, r *v1alpha1.Rollout) []string {
	if r.Status.Started == nil || r.Spec.Change == nil {
		return nil
	}
	// They are only a hint, which whoever may read nothing but the rollout does without.
	clusters, _ := s.clusters(ctx, r.Namespace, r.Spec.Selector != nil)
	return rollout.Outsiders(r, collect.Map(clusters, candidate.cluster))
}

// candidate is a config that may become a member.
type candidate struct {
	rollout.Cluster
	config *api.AKSClusterConfig
}

func (c candidate) cluster() rollout.Cluster { return c.Cluster }

// noteHolds says of each what it holds.
func (s Store) noteHolds(ctx context.Context, all []candidate) error {
	inRancher, err := s.Rancher.Specs(ctx)
	if err != nil {
		return fmt.Errorf("listing Rancher's clusters: %w", err)
	}
	for i := range all {
		c := &all[i]
		now := configs.StatusOf(c.config)
		saved := inRancher[cmp.Or(rancher.Owner(c.config), &metav1.OwnerReference{}).Name]
		c.Undecided = now.Undecided || now.Progress == api.Planning || saved != nil &&
			plan.SpecDigest(*saved) != plan.SpecDigest(c.config.Spec)
		if now.Held != nil && now.Held.NeedsApproval {
			c.Held = now.Held.Hash
		}
	}
	return nil
}

func (s Store) clusters(ctx context.Context, namespace string, withLabels bool) (clusters []candidate, _ error) {
	var all api.AKSClusterConfigList
	if err := s.Kube.List(ctx, &all, client.InNamespace(namespace)); err != nil {
		return nil, configs.Explain(err)
	}
	var inRancher rancher.Labels
	if withLabels {
		inRancher = s.Rancher.Labels(ctx)
	}
	for _, config := range all.Items {
		labels, err := inRancher.Of(&config)
		if err != nil {
			return nil, err
		}
		if config.DeletionTimestamp == nil {
			clusters = append(clusters, candidate{
				rollout.Cluster{Name: config.Name, UID: config.UID, Labels: labels},
				&config,
			})
		}
	}
	return clusters, nil
}

// member reads one. A refusal says that it is gone.
func (s Store) member(ctx context.Context, r *v1alpha1.Rollout, name string) (edit.Member, error) {
	m, err := s.ReadMember(ctx, client.ObjectKey{Namespace: r.Namespace, Name: name})
	if err == nil && !rollout.HasMember(r, m) {
		return m, failure.Refused("its config has been deleted, and another config has taken its name")
	}
	return m, err
}
