package fleet

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/status"
)

// Versions is what a cluster runs, and what lies ahead of it.
type Versions struct {
	status.Names
	status.Seen
	// OldestImage is the node image that was built first, on OldestImageDate.
	OldestImage     string    `json:"oldestImage,omitempty"`
	OldestImageDate time.Time `json:"oldestImageDate,omitzero"`
	// Support is that of the control plane's version.
	Support aks.Support `json:"support,omitempty"`
	// LeavesSupportNext says that it is the oldest version that is supported.
	LeavesSupportNext bool             `json:"leavesSupportNext,omitempty"`
	Upgrades          []string         `json:"upgrades,omitempty"`
	Retiring          []api.Retirement `json:"retiring,omitempty"`
	// Reading says how old this is. It is nil if Azure has just been asked.
	Reading *status.Reading `json:"reading,omitempty"`
	// Error is why the cluster could not be read.
	Error string `json:"error,omitempty"`
}

// Versions asks Azure once for each subscription and region, and for a cluster that the watch has no fresh reading of.
func (f *Fleet) Versions(ctx context.Context, object *api.AKSClusterConfig) Versions {
	v := Versions{Names: status.NamesOf(object)}
	if err := f.readVersions(ctx, object, &v); err != nil {
		v.Error = configs.Explain(err).Error()
	}
	return v
}

func (f *Fleet) readVersions(ctx context.Context, object *api.AKSClusterConfig, v *Versions) error {
	ctx, cancel := context.WithTimeout(ctx, edit.AzureTimeout)
	defer cancel()
	config, err := configs.Open(object)
	if err != nil {
		return err
	}
	seen, az, err := f.see(ctx, config, v)
	if err != nil {
		return err
	}
	v.Seen, v.Retiring = status.SeenOf(seen), seen.Retiring
	region := az.Region(ctx, seen.Region, time.Hour)
	v.Support, v.Upgrades = aks.Outlook(seen, region)
	v.LeavesSupportNext = aks.CatalogFor(seen, region).LeavesNext(aks.VersionOf(seen.KubernetesVersion))
	for _, pool := range seen.Pools {
		if built := aks.ImageDate(pool.NodeImage); !built.IsZero() &&
			(v.OldestImage == "" || built.Before(v.OldestImageDate)) {
			v.OldestImage, v.OldestImageDate = pool.NodeImage, built
		}
	}
	return nil
}

// see returns the watch's reading of a cluster, or else a new one.
func (f *Fleet) see(ctx context.Context, c *configs.Config, v *Versions) (api.Seen, *azure.Client, error) {
	reading := f.Configs.Readings(ctx, c.Namespace).Of(c.AKSClusterConfig)
	if reading != nil && !reading.Stale() && c.Settled() && c.Record.Seen.Region != "" {
		v.Reading = reading
		az, _, err := f.Connect(ctx, c)
		return c.Record.Seen, az, err
	}
	live, az, err := f.ReadCluster(ctx, c)
	if live == nil {
		return api.Seen{}, nil, cmp.Or(err, errors.New("the cluster does not exist in Azure"))
	}
	return live.Seen(), az, nil
}
