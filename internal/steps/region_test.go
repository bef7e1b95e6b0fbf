package steps_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
)

func TestARegionIsAskedAboutOnceUntilTheAnswerIsTooOld(t *testing.T) {
	inCloud(t, func(t *testing.T, c *cloud) {
		c.Configure(func(s *emulator.Settings) {
			s.Versions = []emulator.Version{
				{Minor: "1.32", Patches: []string{"1.32.9"}, Plans: []emulator.SupportPlan{emulator.LongTermSupport}},
				{Minor: "1.33", Patches: []string{"1.33.0"}, Preview: true},
			}
		})
		for range 3 {
			equal(t, c.client.Region(t.Context(), "ukwest", time.Hour), aks.Region{NoZones: true, Releases: []aks.Release{
				{
					Version: "1.32.9", LongTerm: true, Upgrades: []string{"1.33.0"},
				}, {Version: "1.33.0", Standard: true, Preview: true},
			}})
			pass(40 * time.Minute)
		}
		equal(t, len(c.requests(emulator.ListVersions)), 2)
		equal(t, c.client.Region(t.Context(), "eastus", time.Hour).NoZones, false)

		spec := newSpec()
		spec.ResourceLocation = "atlantis"
		fails(t, manage(c, spec).run(), api.OutcomeRefused, `has no region "atlantis"`)
	})
}

func TestWhatACredentialMayNotAskAboutARegionIsLeftForAzureToJudge(t *testing.T) {
	inCloud(t, func(t *testing.T, c *cloud) {
		c.Inject(emulator.Fault{Effect: emulator.Refuse, Status: http.StatusForbidden})
		region := c.client.Region(t.Context(), "ukwest", time.Hour)
		equal(t, []bool{region.NoZones, region.Releases != nil}, []bool{false, false})
	})
}

func TestAFailedLookupStopsOnlyAnUpgradeOfSeveralHops(t *testing.T) {
	for _, status := range []int{http.StatusInternalServerError, http.StatusTooManyRequests, http.StatusNotFound} {
		t.Run(http.StatusText(status), func(t *testing.T) {
			withImport(t, "{}", func(t *testing.T, m *managed) {
				versions := m.Inject(emulator.Fault{Effect: emulator.Refuse, Kind: emulator.ListVersions, Status: status})
				m.Inject(emulator.Fault{Effect: emulator.Refuse, Kind: emulator.ListLocations, Status: status})
				m.want("work").Count = new(int64(3))
				m.settles("PutPool work")
				equal(t, versions.Hits(), 0)

				m.spec.KubernetesVersion = "1.32.9"
				m.spec.NodePools = append(m.spec.NodePools, api.NodePool{
					Name: "zonal", VMSize: "Standard_DS2_v2", AvailabilityZones: []string{"1"},
				})
				m.settles("PutCluster", "PutPool zonal")

				m.spec.KubernetesVersion, m.want("work").OrchestratorVersion, m.want("work").Count = "1.34", "1.34",
					new(int64(4))
				fails(t, m.run(), api.OutcomeBlocked, "the region's versions could not be listed")
				m.wrote("PutPool work")
				versions.Remove()
				pass(10 * time.Second)
				m.settles("PutCluster", "PutCluster", "PutPool work")
			})
		})
	}
}

func TestACloudThatShowsNoZonesAnywhereMayStillHaveThem(t *testing.T) {
	withImport(t, "{}", func(_ *testing.T, m *managed) {
		m.Configure(func(s *emulator.Settings) { s.OmitZoneMappings = true })
		m.spec.NodePools = append(m.spec.NodePools, api.NodePool{
			Name: "zonal", VMSize: "Standard_DS2_v2", AvailabilityZones: []string{"1"},
		})
		m.settles("PutPool zonal")
	})
}
