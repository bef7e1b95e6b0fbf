package fleet

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/status"
)

// Versions is what a cluster runs, as Azure has it now, and what lies ahead of it.
type Versions struct {
	status.Names
	status.Seen
	// OldestImage is the node image that was built first, on OldestImageDate.
	OldestImage     string    `json:"oldestImage,omitempty"`
	OldestImageDate time.Time `json:"oldestImageDate,omitzero"`
	// Support is that of the control plane's version.
	Support  aks.Support      `json:"support,omitempty"`
	Upgrades []string         `json:"upgrades,omitempty"`
	Retiring []aks.Retirement `json:"retiring,omitempty"`
	// Error is why the cluster could not be read.
	Error string `json:"error,omitempty"`
}

// Versions asks Azure once for the cluster, and once for each subscription and region.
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
	live, az, err := f.ReadCluster(ctx, config)
	if live == nil {
		return cmp.Or(err, errors.New("the cluster does not exist in Azure"))
	}
	v.Seen, v.Retiring = status.SeenOf(live.Seen()), aks.Retiring(live)
	v.Support, v.Upgrades = aks.Outlook(live, az.Region(ctx, live.ResourceLocation, time.Hour))
	for _, pool := range live.Pools {
		if built := aks.ImageDate(pool.NodeImage); !built.IsZero() &&
			(v.OldestImage == "" || built.Before(v.OldestImageDate)) {
			v.OldestImage, v.OldestImageDate = pool.NodeImage, built
		}
	}
	return nil
}
