package plan

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path"
	"regexp"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
)

var workspacePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9-]{2,61}[A-Za-z0-9]$`)

// monitoringEdit keeps the workspace in use unless the spec names another.
func (p *planner) monitoringEdit(live *aks.Cluster) aks.ClusterEdit {
	var on *bool
	var group, name string
	if p.asks(monitoringField) {
		on = p.spec.Monitoring
	}
	if (p.asks(workspaceGroupField) || p.asks(workspaceNameField)) && ptr.Deref(p.spec.Monitoring, true) {
		group, name = p.spec.LogAnalyticsWorkspaceGroup, p.spec.LogAnalyticsWorkspaceName
	}
	if on == nil && isTrue(live.Monitoring) && (group+name != "" || p.Record.ConnectLogs) {
		on = live.Monitoring // The edit is about the workspace alone.
	}
	if !isTrue(on) {
		return aks.ClusterEdit{Monitoring: on}
	}
	w := aks.Workspace{
		Group:    cmp.Or(group, live.LogAnalyticsWorkspaceGroup, p.spec.ResourceGroup),
		Name:     cmp.Or(name, live.LogAnalyticsWorkspaceName, workspaceName(p.spec)),
		Location: cmp.Or(live.ResourceLocation, p.spec.ResourceLocation),
	}
	// A spec cannot name a subscription, so the resource group last seen in another one stays there.
	if parts := strings.Split(p.Record.Workspace, "/"); len(parts) > 4 && strings.EqualFold(parts[4], w.Group) {
		w.Subscription = parts[2]
	}
	return aks.ClusterEdit{Monitoring: on, Workspace: w}
}

// planMonitoring makes logs arrive once an update turns monitoring on or moves
// it. Monitoring that is on already is left as it is, and reported if it is broken.
func (p *planner) planMonitoring() {
	const action = "update monitoring"
	edit := p.monitoringEdit(p.Observed)
	switch changes := edit.Changes(p.Observed); {
	case !isTrue(edit.Monitoring):
		p.editCluster(UpdateMonitoring, action, edit)
	case len(changes) == 0 && !p.Record.ConnectLogs:
	case !isTrue(p.Observed.ManagedIdentity) && !sameMonitoring(p.spec, p.base):
		p.refuse("%s", p.needsIdentity("monitoring"))
	case !isTrue(p.Observed.ManagedIdentity):
		if len(changes) > 0 {
			p.drift("%s", p.needsIdentity("monitoring is not as the spec says, since it"))
		}
	default:
		p.problems = append(p.problems, checkWorkspace(p.spec, p.Observed.Spec)...)
		edit.ConnectLogs = true
		var rule []api.Change
		if len(changes) == 0 && !p.logsArrive() {
			rule = []api.Change{{Field: "data collection rule", To: edit.Workspace.Name}}
		}
		p.editCluster(UpdateMonitoring, action, edit, rule...)
	}
}

func sameMonitoring(a, b api.Spec) bool {
	return isTrue(a.Monitoring) == isTrue(b.Monitoring) &&
		strings.EqualFold(a.LogAnalyticsWorkspaceGroup+"/"+a.LogAnalyticsWorkspaceName,
			b.LogAnalyticsWorkspaceGroup+"/"+b.LogAnalyticsWorkspaceName)
}

// logsArrive reports whether a rule is known to send the logs to the add-on's workspace.
func (p *planner) logsArrive() bool {
	p.need.Logs = true
	return p.Logs != nil && containsFold(p.Logs.Workspaces, p.Observed.Workspace().ID(p.ID.Subscription))
}

// reportLogs waits until nothing is left to do, so that a run reads the rules only once.
func (p *planner) reportLogs() {
	const wayOut = "save the spec with monitoring: false, and then with monitoring: true"
	live := p.Observed
	switch {
	case !isTrue(live.Monitoring) || len(p.stages) > 0:
	case !live.MonitorsWithIdentity && !isTrue(live.ManagedIdentity):
		p.drift("monitoring uses a retired mode, so no logs arrive. Run az aks update --enable-managed-identity, then %s",
			wayOut)
	case !live.MonitorsWithIdentity:
		p.drift("monitoring uses a retired mode, so no logs arrive. To move it to the current mode, %s", wayOut)
	case !isTrue(p.spec.Monitoring) || p.logsArrive() || p.Logs == nil:
	case len(p.Logs.Workspaces) > 0:
		p.drift("the data collection rule sends the logs to workspace %s, not to %s. To change that, %s",
			path.Base(p.Logs.Workspaces[0]), live.LogAnalyticsWorkspaceName, wayOut)
	default:
		p.drift("monitoring has no data collection rule, so no logs arrive. To make one, %s", wayOut)
	}
}

// checkWorkspace judges the names that the spec gives and the cluster does not use yet.
func checkWorkspace(spec, live api.Spec) []string {
	var p problems
	group, name := spec.LogAnalyticsWorkspaceGroup, spec.LogAnalyticsWorkspaceName
	p.unless(group == "" || group == live.LogAnalyticsWorkspaceGroup ||
		groupPattern.MatchString(group), "logAnalyticsWorkspaceGroup %q %s", group, groupRule)
	p.unless(name == "" || name == live.LogAnalyticsWorkspaceName || workspacePattern.MatchString(name),
		"logAnalyticsWorkspaceName %q must be 4 to 63 letters, digits and hyphens, with a letter or digit at each end",
		name)
	return p
}

// workspaceName fits the resource group's name to the rules for a workspace:
// at most 63 letters, digits and inner hyphens.
func workspaceName(spec api.Spec) string {
	name := strings.TrimLeft(strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' {
			return r
		}
		return '-'
	}, spec.ResourceGroup+"-"+spec.ResourceLocation), "-")
	if len(name) <= 63 {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s-%x", name[:46], sum[:8])
}
