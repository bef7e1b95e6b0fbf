package keeper

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/rancher"
	"github.com/aksflow/aksflow/internal/rollout/driver"
	"github.com/aksflow/aksflow/internal/standard"
	"github.com/aksflow/aksflow/internal/status"
)

// Round is one judgement of some Standards. It is shown every config, and then the clusters that have been read.
type Round struct {
	*Keeper
	subjects  []*subject
	inRancher rancher.Labels
	earlier   map[types.UID]*cluster
	// unlabelled is why the labels of some config are not known, so that no selector can be trusted.
	unlabelled error
	// mu guards the subjects' findings.
	mu sync.Mutex
}

// subject is one Standard in a round.
type subject struct {
	*v1alpha1.Standard
	mistakes    []string
	digest      string
	selector    labels.Selector
	requirement standard.Requirement
	findings    map[types.UID]standard.Finding
}

// cluster is one version of a config, and the last comparison of its cluster.
type cluster struct {
	standard.Cluster
	version, credential string
	compared            comparison
}

// RoundFor returns a round for Standards that need not be stored.
func (k *Keeper) RoundFor(ctx context.Context, all []v1alpha1.Standard) *Round {
	r := &Round{Keeper: k, earlier: k.clusters}
	k.clusters = map[types.UID]*cluster{}
	if time.Since(k.offersSince) >= k.OfferLife {
		k.offersSince = time.Now()
	}
	for i := range all {
		s := &subject{Standard: &all[i], mistakes: Mistakes(&all[i]), findings: map[types.UID]standard.Finding{}}
		s.digest, s.selector = standard.Digest(s.Standard), labels.Nothing()
		if s.mistakes == nil {
			s.selector, s.requirement = standard.Selector(s.Spec.Selector), standard.RequirementOf(s.Standard)
		}
		r.subjects = append(r.subjects, s)
	}
	if len(all) > 0 {
		r.inRancher = k.Rancher.Labels(ctx)
	}
	return r
}

// SeeConfig keeps what a verdict needs of it. It must not be called by several at once.
func (r *Round) SeeConfig(object *api.AKSClusterConfig) {
	if object.DeletionTimestamp != nil ||
		!slices.ContainsFunc(r.subjects, func(s *subject) bool { return s.Namespace == object.Namespace }) {
		return
	}
	c := cmp.Or(r.earlier[object.UID], &cluster{})
	if c.version != object.ResourceVersion {
		c.Cluster, c.version, c.credential = r.describe(object), object.ResourceVersion, object.Spec.AzureCredentialSecret
	}
	var err error
	c.Labels, err = r.inRancher.Of(object)
	r.unlabelled = cmp.Or(r.unlabelled, err)
	r.clusters[object.UID] = c
}

func (r *Round) describe(object *api.AKSClusterConfig) standard.Cluster {
	described := standard.Cluster{Names: status.NamesOf(object), UID: object.UID}
	c, err := configs.Open(object)
	if err != nil {
		described.Created, described.Hindrance = true, err.Error()
		return described
	}
	pol, _ := c.PolicySources(r.Defaults).Policy() // With a mistake in it, the cluster has failed.
	described.Seen, described.InForce, described.Own = c.Record.Seen, pol.InForce, policy.Controls(c.Annotations)
	described.Created, described.TakenBack = c.Record.Settled != nil, edit.TakenBack(c)
	switch now := c.Describe(); {
	case now.Paused:
		described.Hindrance = "it is paused"
	case now.Failure != "" || now.Faults() != "":
		described.Hindrance = "it has failed: " + cmp.Or(now.Problem, now.Faults())
	case now.Power == status.Stopped && pol.Power[""].Schedule == "":
		described.Hindrance = "it is stopped"
	case now.Group() == status.GroupApproval:
		described.Hindrance = "an earlier update waits for aksflow approve " + c.Name
	}
	return described
}

// Report judges one of the round's Standards by what has been seen.
func (r *Round) Report(ctx context.Context, of *v1alpha1.Standard) (*standard.Report, error) {
	in := standard.Input{Standard: of, Now: time.Now()}
	for _, s := range r.subjects {
		if s.Namespace == of.Namespace && s.Name == of.Name {
			in.Mistakes, in.Findings = s.mistakes, s.findings
		} else if s.Namespace == of.Namespace && s.mistakes == nil {
			in.Others = append(in.Others, s.Standard)
		}
	}
	readings := r.Configs.Readings(ctx, of.Namespace)
	for _, c := range r.clusters {
		if c.Namespace == of.Namespace {
			c.Reading = readings.With(c.Names, c.credential)
			in.Clusters = append(in.Clusters, &c.Cluster)
		}
	}
	slices.SortFunc(in.Clusters, func(a, b *standard.Cluster) int { return cmp.Compare(a.Name, b.Name) })
	var err error
	in.Rollouts, err = driver.Store{Editor: r.Editor}.List(ctx, of.Namespace)
	if err := cmp.Or(err, r.unlabelled); err != nil {
		return nil, err
	}
	return standard.Judge(in), nil
}
