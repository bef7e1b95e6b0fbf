package plan_test

import (
	"strings"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
)

func TestRoutingFollowsItsPolicy(t *testing.T) {
	tell(t, []story{
		{
			name:   "under app-routing, true turns the successor on",
			given:  func(s *scene) { s.Policy.Routing, s.Spec.HTTPApplicationRouting = policy.RoutingApp, new(true) },
			stages: []string{"update routing (webAppRouting: false → true)"},
		},
		{
			name: "the refresher's false leaves the successor on",
			given: func(s *scene) {
				s.Policy.Routing, s.Spec.HTTPApplicationRouting, s.Observed.AppRouting = policy.RoutingApp, new(false), true
			},
		},
		{
			name: "only the policy off turns it off",
			given: func(s *scene) {
				s.Policy.Routing, s.Spec.HTTPApplicationRouting, s.Observed.AppRouting = policy.RoutingOff, new(true), true
			},
			stages: []string{"update routing (webAppRouting: true → false)"},
			report: drift("httpApplicationRouting is true, but aksflow.io/routing is off"),
		},
		{
			name: "the successor needs a managed identity",
			given: func(s *scene) {
				s.Policy.Routing, s.Spec.HTTPApplicationRouting, s.Observed.ManagedIdentity = policy.RoutingApp, new(true), nil
			},
			problems: []string{
				"application routing needs a managed identity, and cluster " + label +
					" has a service principal. Set managedIdentity to true first, or run az aks update --enable-managed-identity",
			},
		},
	})
}

func TestMonitoringKeepsItsWorkspace(t *testing.T) {
	tell(t, []story{
		{
			name: "the spec names none",
			given: func(s *scene) {
				s.Spec.Monitoring, s.Observed.Monitoring = new(true), new(true)
				s.Observed.LogAnalyticsWorkspaceGroup, s.Observed.LogAnalyticsWorkspaceName = "ops", "logs"
				s.Observed.MonitorsWithIdentity = true
			},
		},
		{
			name: "the spec names another",
			given: func(s *scene) {
				s.Spec.Monitoring, s.Spec.LogAnalyticsWorkspaceGroup, s.Spec.LogAnalyticsWorkspaceName = new(true),
					"ops", "logs"
				s.settle()
				s.Spec.LogAnalyticsWorkspaceName = "audit"
			},
			stages: []string{"update monitoring (logAnalyticsWorkspaceName: logs → audit) (useAADAuth: false → true)"},
		},
		{
			name: "a default name is fitted to the rules for a workspace",
			given: func(s *scene) {
				s.fresh()
				s.Spec.Monitoring, s.Spec.ResourceGroup = new(true), "_a.b"+strings.Repeat("c", 70)
			},
			stages: []string{"be created"},
			then: func(t *testing.T, p plan.Plan, _ api.Record) {
				name := p.Steps()[0].Cluster.Workspace.Name
				equal(t, "its length", len(name), 63)
				equal(t, "its start", name[:5], "a-bcc")
			},
		},
	})
}

func TestAWorkspaceIsManagedEvenWhereMonitoringIsNot(t *testing.T) {
	tell(t, []story{{
		name: "naming another moves the add-on that is on",
		given: func(s *scene) {
			s.Observed.Monitoring, s.Observed.LogAnalyticsWorkspaceGroup, s.Observed.LogAnalyticsWorkspaceName = new(true),
				"logs", "old"
			s.Spec.Monitoring, s.Spec.LogAnalyticsWorkspaceName = nil, "next"
		},
		stages: []string{"update monitoring (logAnalyticsWorkspaceName: old → next) (useAADAuth: false → true)"},
	}})
}
