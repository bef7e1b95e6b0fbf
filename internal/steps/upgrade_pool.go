package steps

import (
	"context"
	"time"

	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/failure"
)

// upgradePool goes to the highest version that Azure offers for the pool, until it is at the target.
// Azure does not document whether a pool may skip minor versions, so it is asked.
func upgradePool(ctx context.Context, j *Job) error {
	target, hop := j.Step.Pool.OrchestratorVersion, j.Step.Pool
	at, err := j.poolVersion(ctx)
	hop.OrchestratorVersion = ""
	for err == nil && hop.OrchestratorVersion != target {
		hop.OrchestratorVersion, err = j.nextVersion(ctx, at, target)
		if err == nil {
			err = j.write(ctx, poolUpdate{j, &hop})
		}
		at = hop.OrchestratorVersion
	}
	return j.verified(ctx, err)
}

// poolVersion returns "" for a pool that is gone, which the write then reports.
func (j *Job) poolVersion(ctx context.Context) (version string, err error) {
	watch, began := j.Azure.Watch(j.ID), time.Now()
	defer watch.Close()
	err = j.retry(ctx, func() error {
		v, err := watch.Since(ctx, began, false)
		if err == nil && v.Pool(j.Step.Pool.Name) != nil {
			version = v.Pool(j.Step.Pool.Name).OrchestratorVersion
		}
		return err
	})
	return version, err
}

func (j *Job) nextVersion(ctx context.Context, at, target string) (string, error) {
	if at == "" || aks.VersionOf(at).MinorsBehind(aks.VersionOf(target)) <= 1 {
		return target, nil
	}
	var offer aks.PoolOffer
	err := j.retry(ctx, func() (err error) {
		offer, err = j.Azure.PoolOffer(ctx, j.ID, j.Step.Pool.Name)
		return err
	})
	if err != nil && failure.Of(err) == nil {
		return "", err
	}
	// If Azure will not say what it offers, it gets to judge the whole way.
	return aks.NextVersion(offer.Upgrades, at, target), nil
}
