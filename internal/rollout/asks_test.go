package rollout_test

import (
	"errors"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/rollout"
)

func TestWhichChangesShareAFieldAndWhichOpposeEachOther(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ a, b, shared, opposed string }{
		{`kubernetesVersion: "1.33"`, `nodeImage: latest`, "", ""},
		{`kubernetesVersion: patch`, `pools: [{match: {}, set: {kubernetesVersion: "1.33"}}]`, "kubernetesVersion", ""},
		{`tags: {Owner: a}`, `fields: {tags.owner: A}`, "tags.owner", "tags.owner"},
		{`tags: {a.b: x}`, `tags: {a: z}`, "", ""},
		{`tags: {owner: ""}`, `removeTags: [owner]`, "tags.owner", "tags.owner"},
		{`ipRanges: {add: [192.0.2.0/24]}`, `ipRanges: {remove: [203.0.113.0/24]}`, "authorizedIpRanges", ""},
		{`ipRanges: {add: [192.0.2.0/24]}`, `ipRanges: {remove: [192.0.2.0/24]}`, "authorizedIpRanges", "authorizedIpRanges.192.0.2.0/24"},
		{`fields: {nodePools.*.maxSurge: "1"}`, `fields: {nodePools.work.maxSurge: "2"}`, "nodePools.*.maxSurge", "nodePools.*.maxSurge"},
		{`fields: {nodePools.*.maxSurge: "1"}`, `removePools: [work]`, "nodePools.*.maxSurge", ""},
		{`fields: {nodePools.work.count: "1"}`, `removePools: [work]`, "nodePools.work.count", "nodePools.work.count"},
		{`settings: {cluster: {sku: {tier: Free}}}`, `settings: {cluster: {sku: {tier: Standard}}}`, "settings.cluster.sku.tier", "settings.cluster.sku.tier"},
		{`policies: {freeze: 2027-01-01 UTC}`, `policies: {freeze: 2027-02-02 UTC}`, "policies.freeze", ""},
		{`policies: {deletion: protect}`, `removePolicies: [deletion]`, "policies.deletion", "policies.deletion"},
	} {
		var a, b v1alpha1.Change
		if err := errors.Join(yaml.UnmarshalStrict([]byte(c.a), &a), yaml.UnmarshalStrict([]byte(c.b), &b)); err != nil {
			t.Fatal(err)
		}
		if shared, opposed := rollout.SharedField(&a, &b), rollout.OpposedField(&a, &b); shared != c.shared ||
			opposed != c.opposed {
			t.Errorf("%s and %s share %q, and oppose each other in %q", c.a, c.b, shared, opposed)
		}
	}
}
