package azure

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/collect"
)

// Container Insights sends logs only by a data collection rule that is
// associated with the cluster. Azure makes neither by itself.

const (
	insightsAPI = "2022-06-01"
	maxRuleName = 64
	rulePrefix  = "MSCI-"
	// associationName is the one that the portal and the az command use and look for.
	associationName = "ContainerInsightsExtension"

	// defaultRule collects what the az command's does. Its destination gets the workspace.
	defaultRule = `{"kind":"Linux","properties":{
		"dataSources":{"extensions":[{"name":"ContainerInsightsExtension","extensionName":"ContainerInsights",
			"streams":["Microsoft-ContainerInsights-Group-Default"],
			"extensionSettings":{"dataCollectionSettings":{"enableContainerLogV2":true}}}]},
		"dataFlows":[{"streams":["Microsoft-ContainerInsights-Group-Default"],"destinations":["la-workspace"]}],
		"destinations":{"logAnalytics":[{"name":"la-workspace"}]}}}`
	// withoutRuleIdentity is a merge patch that takes from a rule what a copy must not have.
	withoutRuleIdentity = `{"id":null,"name":null,"etag":null,"systemData":null,
		"properties":{"immutableId":null,"provisioningState":null}}`
)

type logDestination struct {
	Name      string `json:"name"`
	Workspace string `json:"workspaceResourceId"`
}

// logRule is a data collection rule, and the name of its association with the cluster.
type logRule struct {
	association  string
	body         json.RawMessage
	destinations []logDestination
}

// Logs returns the workspaces to which the cluster's rules send its container logs.
func (c *Client) Logs(ctx context.Context, id aks.ID) (*aks.Logs, error) {
	rules, err := c.logRules(ctx, id)
	if err != nil {
		return nil, err
	}
	return &aks.Logs{Workspaces: workspacesOf(rules)}, nil
}

func workspacesOf(rules []logRule) (workspaces []string) {
	for _, rule := range rules {
		for _, destination := range rule.destinations {
			workspaces = append(workspaces, destination.Workspace)
		}
	}
	return workspaces
}

func associationsOf(id aks.ID) string {
	return id.String() + "/providers/Microsoft.Insights/dataCollectionRuleAssociations"
}

// logRules passes over the cluster's other rules, such as Prometheus's, even if it may not read them.
func (c *Client) logRules(ctx context.Context, id aks.ID) ([]logRule, error) {
	list, err := get[struct {
		Value []struct {
			Name       string
			Properties struct{ DataCollectionRuleID string }
		}
	}](ctx, c, resource{associationsOf(id), insightsAPI})
	if err != nil {
		return nil, err
	}
	var rules []logRule
	for _, association := range list.Value {
		if association.Properties.DataCollectionRuleID == "" {
			continue // It names an endpoint.
		}
		body, err := get[json.RawMessage](ctx, c, resource{association.Properties.DataCollectionRuleID, insightsAPI})
		forLogs := strings.EqualFold(association.Name, associationName) ||
			strings.HasPrefix(path.Base(association.Properties.DataCollectionRuleID), rulePrefix)
		if err != nil && !isAbsent(err) && (forLogs || !HasStatus(err, http.StatusForbidden)) {
			return nil, err
		}
		if destinations := logDestinations(body); destinations != nil {
			rules = append(rules, logRule{association.Name, body, destinations})
		}
	}
	return rules, nil
}

// logDestinations returns nil for anything but a rule of Container Insights.
func logDestinations(body []byte) []logDestination {
	type extension struct{ ExtensionName string }
	var rule struct {
		Properties struct {
			DataSources  struct{ Extensions []extension }
			Destinations struct{ LogAnalytics []logDestination }
		}
	}
	if json.Unmarshal(body, &rule) != nil ||
		!slices.Contains(rule.Properties.DataSources.Extensions, extension{"ContainerInsights"}) {
		return nil
	}
	return rule.Properties.Destinations.LogAnalytics
}

// ConnectLogs has the cluster's logs sent to the workspace. It writes only the rule that bears the
// cluster's name. The one in use may serve other clusters too, so it is copied, which keeps its filters.
func (c *Client) ConnectLogs(ctx context.Context, id aks.ID, w aks.Workspace) error {
	workspace := w.ID(c.subscription)
	rules, err := c.logRules(ctx, id)
	if err != nil || collect.ContainsFold(workspacesOf(rules), workspace) {
		return err
	}
	location, err := c.EnsureWorkspace(ctx, w) // A rule must be in its workspace's region.
	if err != nil {
		return err
	}
	model := append(rules, logRule{associationName, []byte(defaultRule), logDestinations([]byte(defaultRule))})[0]
	body, err := model.aimedAt(workspace, location)
	if err != nil {
		return err
	}
	ruleID := fmt.Sprintf("/subscriptions/%s/resourceGroups/%s/providers/Microsoft.Insights/dataCollectionRules/%s",
		id.Subscription, id.Group, ruleName(location, id.Name))
	if err := c.put(ctx, resource{ruleID, insightsAPI}, body); err != nil {
		return err
	}
	return c.put(ctx, resource{associationsOf(id) + "/" + model.association, insightsAPI},
		fmt.Appendf(nil, `{"properties":{"dataCollectionRuleId":%q}}`, ruleID))
}

// aimedAt returns the body of a rule like r, with another workspace in place of its first.
func (r logRule) aimedAt(workspace, location string) ([]byte, error) {
	r.destinations[0].Workspace = workspace
	return patched(r.body, json.RawMessage(withoutRuleIdentity), fmt.Appendf(nil,
		`{"location":%q,"properties":{"destinations":{"logAnalytics":%s}}}`, location, patchOf(r.destinations)))
}

// ruleName is the az command's, but ends in a hash where that would cut it short.
func ruleName(location, cluster string) string {
	name := rulePrefix + aks.NormalizeRegion(location) + "-" + cluster
	if len(name) > maxRuleName {
		sum := sha256.Sum256([]byte(strings.ToLower(name)))
		return fmt.Sprintf("%s-%x", name[:maxRuleName-9], sum[:4])
	}
	return name
}
