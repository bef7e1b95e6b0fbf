package emulator

import (
	"net/http"
	"slices"
	"strings"
)

// collectionRule is the part of a data collection rule that decides where logs go.
type collectionRule struct {
	Location   string
	Properties struct {
		DataSources struct {
			Extensions []struct {
				ExtensionName string
				Streams       []string
			}
		}
		DataFlows    []struct{ Streams, Destinations []string }
		Destinations struct {
			LogAnalytics []struct{ Name, WorkspaceResourceID string }
		}
	}
}

const maxRuleName = 64

func (c *call) getRule() *reply {
	rule := c.sub.server.resources.get(c.path)
	if rule == nil {
		return resourceNotFound(ruleType, c.group, c.name).reply()
	}
	return jsonReply(http.StatusOK, rule)
}

func (c *call) putRule() *reply {
	sent, err := parseObject(c.body)
	if err != nil {
		return invalidContent(err).reply()
	}
	rule, err := decode[collectionRule](sent)
	if err != nil {
		return invalidContent(err).reply()
	}
	if refused := c.checkRule(&rule); refused != nil {
		return refused.reply()
	}
	return c.storeAtPath(ruleType, sent)
}

func (c *call) checkRule(rule *collectionRule) *refusal {
	invalid := func(format string, args ...any) *refusal {
		return gatewayRefusal(http.StatusBadRequest, "InvalidPayload", "Data collection rule is invalid: "+format, args...)
	}
	if len(c.name) > maxRuleName {
		return invalid("its name is over %d characters.", maxRuleName)
	}
	if old := c.sub.server.resources.get(c.path); old != nil &&
		regionName(text(old, "location")) != regionName(rule.Location) {
		return gatewayRefusal(http.StatusConflict, "InvalidResourceLocation",
			"The resource '%s' already exists in location '%s'.", c.name, text(old, "location"))
	}
	for _, destination := range rule.Properties.Destinations.LogAnalytics {
		workspace := c.sub.server.resources.get(destination.WorkspaceResourceID)
		if text(workspace, "location") != regionName(rule.Location) {
			return invalid("there is no workspace '%s' in its location '%s'.", destination.WorkspaceResourceID, rule.Location)
		}
	}
	return checkLocation(rule.Location, ruleType)
}

func (c *call) listAssociations() *reply {
	return jsonReply(http.StatusOK, object{"value": c.sub.server.resources.under(c.cluster.id)})
}

func (c *call) putAssociation() *reply {
	sent, err := parseObject(c.body)
	if err != nil {
		return invalidContent(err).reply()
	}
	if id := text(sent, "properties.dataCollectionRuleId"); id != "" && c.sub.server.resources.get(id) == nil {
		return gatewayRefusal(http.StatusBadRequest, "InvalidAssociation", "The data collection rule '%s' was not found.",
			id).reply()
	}
	return c.storeAtPath(associationType, sent)
}

// storeAtPath replaces the resource that the request names, whole.
func (c *call) storeAtPath(resourceType string, sent object) *reply {
	created := c.sub.server.resources.get(c.path) == nil
	resource := merge(sent, object{"id": c.path, "name": c.name, "type": resourceType})
	c.sub.server.resources.put(c.path, resource)
	return jsonReply(putStatus(created), resource)
}

// logsGoTo returns the workspaces that get the cluster's logs. The mode with the
// workspace's shared key is retired, so only an associated rule sends any.
func (cl *cluster) logsGoTo() []string {
	if _, monitored := cl.spec.workspaceID(); !monitored || !cl.spec.monitorsWithIdentity() {
		return nil
	}
	var workspaces []string
	resources := &cl.sub.server.resources
	for _, association := range resources.under(cl.id) {
		// It decoded when it was stored.
		rule, _ := decode[collectionRule](resources.get(text(association, "properties.dataCollectionRuleId")))
		for _, destination := range rule.Properties.Destinations.LogAnalytics {
			if rule.sendsLogsTo(destination.Name) && resources.get(destination.WorkspaceResourceID) != nil {
				workspaces = append(workspaces, strings.ToLower(destination.WorkspaceResourceID))
			}
		}
	}
	return workspaces
}

func (r *collectionRule) sendsLogsTo(destination string) bool {
	for _, source := range r.Properties.DataSources.Extensions {
		for _, flow := range r.Properties.DataFlows {
			carries := slices.ContainsFunc(source.Streams, func(stream string) bool {
				return slices.Contains(flow.Streams, stream)
			})
			if source.ExtensionName == "ContainerInsights" && carries && slices.Contains(flow.Destinations, destination) {
				return true
			}
		}
	}
	return false
}
