package azure_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/plan"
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
			equal(t, must(c.client.Region(t.Context(), "ukwest", time.Hour)), plan.Region{NoZones: true, Releases: []plan.Release{
				{Version: "1.32.9", LongTerm: true, Upgrades: []string{"1.33.0"}}, {Version: "1.33.0", Standard: true, Preview: true},
			}})
			pass(40 * time.Minute)
		}
		equal(t, len(c.requests(emulator.ListVersions)), 2)
		equal(t, must(c.client.Region(t.Context(), "eastus", time.Hour)).NoZones, false)

		_, err := c.client.Region(t.Context(), "atlantis", time.Hour)
		fails(t, err, api.OutcomeRefused, `has no region "atlantis"`)
	})
}

func TestWhatACredentialMayNotAskAboutARegionIsLeftForAzureToJudge(t *testing.T) {
	inCloud(t, func(t *testing.T, c *cloud) {
		c.Inject(emulator.Fault{Effect: emulator.Refuse, Status: http.StatusForbidden})
		region := must(c.client.Region(t.Context(), "ukwest", time.Hour))
		equal(t, []bool{region.NoZones, region.Releases != nil}, []bool{false, false})
	})
}
