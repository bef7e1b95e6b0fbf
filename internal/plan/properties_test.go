package plan_test

import (
	"encoding/json"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/settings"
)

// set gives the scene a settings annotation, and Azure's document the given properties.
func (s *scene) set(annotation, properties string) {
	s.Policy.Settings, s.Observed.Document = must(settings.Parse(annotation)),
		json.RawMessage(`{"properties":`+properties+`}`)
	for i := range s.Observed.Pools {
		s.Observed.Pools[i].Properties = json.RawMessage(`{"osSKU":"Ubuntu"}`)
	}
}

func notes(sentences ...string) api.Report { return api.Report{Notes: sentences} }

func TestSettings(t *testing.T) {
	const identity = `cluster: {sku: {tier: Standard}, securityProfile: {workloadIdentity: {enabled: true}}, oidcIssuerProfile: {enabled: true}}`
	const (
		tier   = "set sku (sku.tier: Free → Standard)"
		issuer = "set oidcIssuerProfile (oidcIssuerProfile.enabled: true)"
		then   = "set securityProfile (securityProfile.workloadIdentity.enabled: true)"
	)
	tell(t, []story{{
		name: "a prerequisite goes first", given: func(s *scene) { s.set(identity, `{}`) },
		stages: []string{tier, issuer, then},
	}, {
		name:   "what needs a held step waits with it",
		given:  func(s *scene) { s.set(identity, `{}`); s.window("Saturday 22:00-04:00 UTC") },
		stages: []string{tier}, held: []string{issuer, then},
	}, {
		name:     "a missing prerequisite is refused",
		given:    func(s *scene) { s.set(`cluster: {supportPlan: AKSLongTermSupport}`, `{}`) },
		problems: []string{`the setting cluster.supportPlan cannot be changed from "KubernetesOfficial" to "AKSLongTermSupport": it needs the setting sku.tier: Premium`},
	}, {
		name: "there is no way back",
		given: func(s *scene) {
			s.set(`cluster: {oidcIssuerProfile: {enabled: false}}`, `{"oidcIssuerProfile":{"enabled":true}}`)
		},
		problems: []string{`the setting cluster.oidcIssuerProfile.enabled cannot be changed from "true" to "false": Azure has no way back`},
	}, {
		name: "what the portal has made final is drift",
		given: func(s *scene) {
			s.set(`cluster: {oidcIssuerProfile: {enabled: false}}`, `{"oidcIssuerProfile":{"enabled":true}}`)
			s.Record.Settings = s.Policy.Settings.String()
		},
		report: drift(`the setting oidcIssuerProfile.enabled is "true" in Azure and "false" in the annotation, and Azure has no way back`),
	}, {
		name: "a pool's harmless setting does not wait with one that rolls",
		given: func(s *scene) {
			s.set(`pools: {work: {osSKU: AzureLinux, tags: {a: b}}, gone: {osSKU: Ubuntu}}`, `{}`)
			s.window("Saturday 22:00-04:00 UTC")
		},
		stages: []string{"update work (tags.a: b)"}, held: []string{"set osSKU of work (osSKU: Ubuntu → AzureLinux)"},
		report: notes("the settings for node pool [gone] have no effect, since the spec does not list it"),
	}, {
		name: "a fixed setting rotates the pool",
		given: func(s *scene) {
			s.set(`pools: {work: {kubeletConfig: {podMaxPids: 100}}}`, `{}`)
			s.Policy.Rotate = true
		},
		stages: []string{
			"add worktmp to stand in for work as " + small, "delete work", "add work as " + small, "delete worktmp",
		},
	}, {
		name: "a pool that was rebuilt in the portal is not rotated back",
		given: func(s *scene) {
			s.set(`pools: {work: {kubeletConfig: {podMaxPids: 100}}}`, `{}`)
			s.Policy.Rotate, s.Record.Settings = true, s.Policy.Settings.String()
		},
		report: drift(`the setting kubeletConfig.podMaxPids of node pool [work] is "" in Azure and "100" in the annotation`),
	}, {
		name:     "a System pool cannot be Spot",
		given:    func(s *scene) { s.set(`pools: {sys: {scaleSetPriority: Spot}}`, `{}`); s.Policy.Rotate = true },
		problems: []string{"node pool [sys] cannot be a Spot pool, since it is a System pool"},
	}})
}
