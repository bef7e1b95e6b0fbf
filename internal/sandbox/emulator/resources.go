package emulator

import (
	"cmp"
	"net/http"
	"regexp"
	"strings"

	"github.com/google/uuid"
)

var (
	groupName     = regexp.MustCompile(`^[-\pL\pN_.()]{0,89}[-\pL\pN_()]$`)
	workspaceName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9-]{2,61}[A-Za-z0-9]$`)
)

func (c *call) getSubscription() *reply {
	return jsonReply(http.StatusOK, object{
		"id": "/subscriptions/" + c.sub.ID, "subscriptionId": c.sub.ID, "tenantId": c.sub.TenantID,
		"displayName": "Emulated", "state": "Enabled",
	})
}

func (c *call) getGroup() *reply {
	return jsonReply(http.StatusOK, c.sub.groups[strings.ToLower(c.group)])
}

func (c *call) headGroup() *reply { return emptyReply(http.StatusNoContent) }

func (c *call) putGroup() *reply {
	sent, err := parseObject(c.body)
	if err != nil {
		return invalidContent(err).reply()
	}
	if !groupName.MatchString(c.group) {
		return gatewayRefusal(http.StatusBadRequest, "InvalidResourceGroup",
			"The provided resource group name '%s' is too long or has invalid characters.", c.group).reply()
	}
	location := text(sent, "location")
	if refused := checkLocation(location, groupType); refused != nil {
		return refused.reply()
	}
	key := strings.ToLower(c.group)
	old := c.sub.groups[key]
	if old != nil && text(old, "location") != regionName(location) {
		return gatewayRefusal(http.StatusConflict, "InvalidResourceGroupLocation",
			"Invalid resource group location '%s'. The Resource group already exists in location '%s'.",
			location, text(old, "location")).reply()
	}
	c.sub.groups[key] = merge(sent, c.sub.newGroup(c.group, location))
	return jsonReply(putStatus(old == nil), c.sub.groups[key])
}

// deleteGroup gives the answer of a deletion that has ended at once. Azure may also answer 202, and take its time.
func (c *call) deleteGroup() *reply {
	id := strings.ToLower(text(c.sub.groups[strings.ToLower(c.group)], "id"))
	for key, cl := range c.sub.clusters {
		if strings.HasPrefix(key, id+"/") {
			cl.preemptAll(c.now)
			cl.remove()
		}
	}
	c.sub.server.resources.removeUnder(id)
	delete(c.sub.groups, strings.ToLower(c.group))
	return emptyReply(http.StatusOK)
}

func (sub *Subscription) newGroup(name, location string) object {
	return object{
		"id": "/subscriptions/" + sub.ID + "/resourceGroups/" + name, "name": name,
		"type":     "Microsoft.Resources/resourceGroups",
		"location": regionName(location), "properties": object{"provisioningState": succeeded},
	}
}

func (c *call) getWorkspace() *reply {
	workspace := c.sub.server.resources.get(c.sub.resourceID(c.group, workspaceType, c.name))
	if workspace == nil {
		return resourceNotFound(workspaceType, c.group, c.name).reply()
	}
	return jsonReply(http.StatusOK, workspace)
}

func (c *call) putWorkspace() *reply {
	sent, err := parseObject(c.body)
	if err != nil {
		return invalidContent(err).reply()
	}
	if refused := checkLocation(text(sent, "location"), workspaceType); refused != nil {
		return refused.reply()
	}
	if !workspaceName.MatchString(c.name) {
		return gatewayRefusal(http.StatusBadRequest, "BadRequest",
			"The workspace name '%s' must be 4 to 63 letters, digits or hyphens, with no hyphen at either end.",
			c.name).reply()
	}
	if sku := cmp.Or(text(sent, "properties.sku.name"), "PerGB2018"); !strings.EqualFold(sku, "PerGB2018") &&
		!strings.EqualFold(sku, "CapacityReservation") {
		return gatewayRefusal(http.StatusBadRequest, "BadRequest",
			"Pricing tier '%s' doesn't match the subscription's billing model.", sku).reply()
	}
	id := c.sub.resourceID(c.group, workspaceType, c.name)
	workspace := c.sub.server.resources.get(id)
	exists := workspace != nil
	if !exists {
		workspace = newWorkspace(id, text(sent, "location"))
	}
	workspace = merge(workspace, without(sent, "id", "name", "type", "location", "properties.provisioningState"))
	c.sub.server.resources.put(id, workspace)
	return jsonReply(putStatus(!exists), workspace)
}

func newWorkspace(id, location string) object {
	return object{
		"id": id, "name": id[strings.LastIndex(id, "/")+1:], "type": workspaceType, "location": regionName(location),
		"properties": object{
			"provisioningState": succeeded, "customerId": uuid.NewString(),
			"sku": object{"name": "PerGB2018"}, "retentionInDays": 30,
		},
	}
}

// storing handles the PUT of a resource that has no rules here.
func storing(resourceType string) func(*call) *reply {
	return func(c *call) *reply {
		sent, err := parseObject(c.body)
		if err != nil {
			return invalidContent(err).reply()
		}
		return c.storeAtPath(resourceType, sent)
	}
}
