package lifecycle_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

func TestEachChangeOfTagsIsOneCall(t *testing.T) {
	eachOrigin(t, rig.InProcess, func(t *testing.T, c *cluster) {
		c.start()
		c.then("two added, one of them empty", func() {
			c.apply(setTags(map[string]string{"Account Type": "group", "team": "web", "empty": ""}), "PatchTags")
		})
		c.then("one changed", func() {
			c.apply(func(s *api.Spec) { s.Tags["team"] = "api" }, "PatchTags")
			c.expectInAzure("", `{"tags":{"Account Type":"group", "team":"api", "empty":""}}`)
		})
		c.then("all removed", func() {
			c.apply(setTags(map[string]string{}), "PatchTags")
			expectEqual(t, "the number of tags in Azure", len(c.Azure().Tags), 0)
			c.Refresh()
			expectEqual(t, "the tags read back", string(c.encode(c.Spec.Tags)), "{}")
			c.ExpectWrites("PatchTags")
		})
	})
}

func TestATagThatAzurePolicyAddsStays(t *testing.T) {
	eachAzure(t, rig.InProcess, func(t *testing.T, c *cluster) {
		c.Sub.Configure(func(s *emulator.Settings) { s.PolicyTags = map[string]string{"costCentre": "42"} })
		c.start()
		c.apply(setTags(map[string]string{"team": "web"}), "PatchTags")
		c.expectInAzure("", `{"tags":{"team":"web", "costCentre":"42", "Account Type":null}}`)
		expectEqual(t, "the foreign tags", fmt.Sprint(c.WaitSettled().Record.Report.ForeignTags), "[costCentre]")
	})
}

func TestAnEditThatAzurePolicyOverridesIsSentTwiceAndThenNamed(t *testing.T) {
	type edit struct {
		change func(*api.Spec)
		named  string
	}
	eachVariant(t, rig.InProcess, map[string]edit{
		"a changed tag": {func(s *api.Spec) { s.Tags["owner"] = "web" }, `tags[owner]: "platform" → "web"`},
		"a dropped tag": {func(s *api.Spec) { delete(s.Tags, "owner") }, "tags[owner]"},
	}, func(_ *testing.T, c *cluster, e edit) {
		c.Sub.Configure(func(s *emulator.Settings) { s.PolicyTags = map[string]string{"owner": "platform"} })
		c.Spec.Tags["owner"] = "platform" // As Rancher's refresher lists it, in time.
		c.start()
		c.save(e.change)
		c.waitError(api.OutcomeRefused, "twice", e.named, "Azure Policy")
		c.ExpectWrites("PatchTags", "PatchTags")
	})
}

func TestAForbiddenTagWriteNamesThePermissionAndRecoversByItself(t *testing.T) {
	eachAzure(t, rig.InProcess, func(t *testing.T, c *cluster) {
		c.start()
		denied := c.Sub.Inject(emulator.Fault{
			Effect: emulator.Refuse, Kind: emulator.PatchTags, Status: http.StatusForbidden,
		})
		c.save(setTags(map[string]string{"team": "web"}))
		c.waitError(api.OutcomeBlocked, "update tags", "AuthorizationFailed",
			"Microsoft.ContainerService/managedClusters/write", "Grant that permission")
		c.WaitFailure(api.OutcomeBlocked, "request ID") // The dashboard has no room for it.

		denied.Remove()
		c.WaitSettled()
		c.expectTries("PatchTags refused AuthorizationFailed", "PatchTags")
		if denied.Hits() > 4 {
			t.Errorf("the forbidden call was made %d times", denied.Hits())
		}
	})
}
