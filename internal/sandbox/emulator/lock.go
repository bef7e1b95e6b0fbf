package emulator

import (
	"maps"
	"net/http"
	"slices"
	"strings"
)

// within reports whether one resource ID is the other or lies below it.
func within(id, scope string) bool {
	return strings.HasPrefix(strings.ToLower(id)+"/", strings.ToLower(scope)+"/")
}

// checkLocks applies the locks on the request's resource and above it. ReadOnly forbids every POST too.
func (c *call) checkLocks() *refusal {
	for scope, level := range c.sub.settings.Locks {
		reads := c.method == http.MethodGet || c.method == http.MethodHead
		if within(c.path, scope) && (c.method == http.MethodDelete || level == "ReadOnly" && !reads) {
			return gatewayRefusal(http.StatusConflict, "ScopeLocked",
				"The scope '%s' cannot perform the operation because following scope(s) are locked: '%s'. "+
					"Please remove the lock and try again.", c.path, scope)
		}
	}
	return nil
}

// listLocks gives the locks within the scope, and those that it inherits.
func (c *call) listLocks() *reply {
	asked := c.path[:len(c.path)-len("/providers/"+lockType)]
	locks := []object{}
	for _, scope := range slices.Sorted(maps.Keys(c.sub.settings.Locks)) {
		if level := c.sub.settings.Locks[scope]; within(scope, asked) || within(asked, scope) {
			locks = append(locks, object{
				"id":   scope + "/providers/" + lockType + "/keep",
				"name": "keep", "type": lockType, "properties": object{"level": level},
			})
		}
	}
	return jsonReply(http.StatusOK, object{"value": locks})
}

// checkNodeGroupLock is the check of the node resource group that Azure makes before it upgrades a pool.
func (c *call) checkNodeGroupLock(cl *clusterSpec, old *pool, next poolDraft) *refusal {
	group := "/subscriptions/" + c.sub.ID + "/resourceGroups/" + cl.Properties.NodeResourceGroup
	if scope, level := findFold(c.sub.settings.Locks, group); level != "" && old != nil && old.version != next.version {
		return badRequest("BadRequest", "The lock on '%s' would block the upgrade.", scope)
	}
	return nil
}
