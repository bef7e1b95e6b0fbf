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
	"github.com/aksflow/aksflow/internal/collect"
)

var (
	workspacePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9-]{2,61}[A-Za-z0-9]$`)
	notAlphanumeric  = regexp.MustCompile(`[^A-Za-z0-9]`)
)

// monitoringEdit keeps the workspace in use unless the spec names another.
func (c *classification) monitoringEdit(live *aks.Cluster) aks.ClusterEdit {
	var on *bool
	var group, name string
	if c.asks(monitoringField) {
		on = c.spec.Monitoring
	}
	if (c.asks(workspaceGroupField) || c.asks(workspaceNameField)) && ptr.Deref(c.spec.Monitoring, true) {
		group, name = c.spec.LogAnalyticsWorkspaceGroup, c.spec.LogAnalyticsWorkspaceName
	}
	if on == nil && isTrue(live.Monitoring) && (group+name != "" || c.Record.ConnectLogs) {
		on = live.Monitoring // The edit is about the workspace alone.
	}
	if !isTrue(on) {
		return aks.ClusterEdit{Monitoring: on}
	}
	w := aks.Workspace{
		Group:    cmp.Or(group, live.LogAnalyticsWorkspaceGroup, c.spec.ResourceGroup),
		Name:     cmp.Or(name, live.LogAnalyticsWorkspaceName, workspaceName(c.spec)),
		Location: cmp.Or(live.ResourceLocation, c.spec.ResourceLocation),
	}
	// A spec cannot name a subscription, so the resource group last seen in another one stays there.
	if parts := strings.Split(c.Record.Workspace, "/"); len(parts) > 4 && strings.EqualFold(parts[4], w.Group) {
		w.Subscription = parts[2]
	}
	return aks.ClusterEdit{Monitoring: on, Workspace: w}
}

// planMonitoring makes logs arrive once an update turns monitoring on or moves
// it. Monitoring that is on already is left as it is, and reported if it is broken.
func (d *draft) planMonitoring() {
	const action = "update monitoring"
	edit := d.monitoringEdit(d.Observed)
	switch changes := edit.Changes(d.Observed); {
	case !isTrue(edit.Monitoring):
		d.editCluster(UpdateMonitoring, action, edit)
	case len(changes) == 0 && !d.Record.ConnectLogs:
	case !isTrue(d.Observed.ManagedIdentity) && !sameMonitoring(d.spec, d.base):
		d.problems.add(d.needsIdentity("monitoring"))
	case !isTrue(d.Observed.ManagedIdentity):
		if len(changes) > 0 {
			d.drift("%v", d.needsIdentity("monitoring is not as the spec says, since it"))
		}
	default:
		d.problems.checkWorkspace(d.spec, d.Observed.Spec)
		edit.ConnectLogs = true
		var rule []api.Change
		if len(changes) == 0 && !d.logsArrive() {
			rule = append(rule, added("data collection rule", edit.Workspace.Name))
		}
		d.editCluster(UpdateMonitoring, action, edit, rule...)
	}
}

func sameMonitoring(a, b api.Spec) bool {
	return isTrue(a.Monitoring) == isTrue(b.Monitoring) &&
		strings.EqualFold(a.LogAnalyticsWorkspaceGroup+"/"+a.LogAnalyticsWorkspaceName,
			b.LogAnalyticsWorkspaceGroup+"/"+b.LogAnalyticsWorkspaceName)
}

// logsArrive reports whether a rule is known to send the logs to the add-on's workspace.
func (sit *situation) logsArrive() bool {
	logs := sit.azure.ReadLogs()
	return logs != nil && collect.ContainsFold(logs.Workspaces, sit.Observed.Workspace().ID(sit.ID.Subscription))
}

// reportLogs waits until nothing is left to do, so that a run reads the rules only once.
func (d *draft) reportLogs() {
	const wayOut = "save the spec with monitoring: false, and then with monitoring: true"
	live := d.Observed
	switch {
	case !isTrue(live.Monitoring) || len(d.steps) > 0:
	case !live.MonitorsWithIdentity && !isTrue(live.ManagedIdentity):
		d.drift("monitoring uses a retired mode, so no logs arrive. Run az aks update --enable-managed-identity, then %s",
			wayOut)
	case !live.MonitorsWithIdentity:
		d.drift("monitoring uses a retired mode, so no logs arrive. To move it to the current mode, %s", wayOut)
	case !isTrue(d.spec.Monitoring) || d.logsArrive() || d.azure.ReadLogs() == nil:
	case len(d.azure.ReadLogs().Workspaces) > 0:
		d.drift("the data collection rule sends the logs to workspace %s, not to %s. To change that, %s",
			path.Base(d.azure.ReadLogs().Workspaces[0]), live.LogAnalyticsWorkspaceName, wayOut)
	default:
		d.drift("monitoring has no data collection rule, so no logs arrive. To make one, %s", wayOut)
	}
}

// checkWorkspace judges the names that the spec gives and the cluster does not use yet.
func (p *failures) checkWorkspace(spec, live api.Spec) {
	group, name := spec.LogAnalyticsWorkspaceGroup, spec.LogAnalyticsWorkspaceName
	p.unless(group == "" || group == live.LogAnalyticsWorkspaceGroup || groupPattern.MatchString(group),
		"logAnalyticsWorkspaceGroup %q %s", group, groupRule)
	p.unless(name == "" || name == live.LogAnalyticsWorkspaceName || workspacePattern.MatchString(name),
		"logAnalyticsWorkspaceName %q must be 4 to 63 letters, digits and hyphens, with a letter or digit at each end",
		name)
}

// workspaceName fits the resource group's name to the rules for a workspace:
// at most 63 letters, digits and inner hyphens.
func workspaceName(spec api.Spec) string {
	name := strings.TrimLeft(notAlphanumeric.ReplaceAllString(spec.ResourceGroup+"-"+spec.ResourceLocation, "-"), "-")
	if len(name) <= 63 {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s-%x", name[:46], sum[:8])
}
