package emulator

import (
	"cmp"
	"net/http"
	"time"
)

func (c *call) listMaintenance() *reply {
	return jsonReply(http.StatusOK, object{"value": c.sub.server.resources.under(c.path)})
}

// putMaintenance lets an outside request name a day that has passed, which stands for a window that was made then.
func (c *call) putMaintenance() *reply {
	sent, err := parseObject(c.body)
	if err != nil {
		return invalidContent(err).reply()
	}
	if window := child(sent, "properties.maintenanceWindow"); window != nil {
		if hours, _ := window["durationHours"].(float64); hours < 4 || hours > 24 || text(window, "startTime") == "" ||
			len(child(window, "schedule")) != 1 {
			return invalidParameter(
				"A maintenanceWindow needs a startTime, 4 to 24 durationHours, and exactly one kind of schedule.").reply()
		}
		if start := text(window, "startDate"); start != "" && start < c.now.UTC().Format(time.DateOnly) && !c.outside {
			return invalidParameter("The input 'maintenanceWindow.startDate' %s is before the current time.", start).reply()
		}
		if lookup(sent, "properties.timeInWeek") != nil {
			return invalidParameter("A configuration has either a maintenanceWindow or a timeInWeek.").reply()
		}
		sent = with(sent, "properties.maintenanceWindow", merge(object{
			"utcOffset": "+00:00", "startDate": c.now.UTC().Format(time.DateOnly),
		}, window))
	}
	name := cmp.Or(text(c.sub.server.resources.get(c.path), "name"), c.name) // It stays as it was first spelt.
	stored := object{"id": c.path, "name": name, "properties": child(sent, "properties")}
	c.sub.server.resources.put(c.path, stored)
	return jsonReply(http.StatusOK, stored)
}

func (c *call) deleteMaintenance() *reply {
	c.sub.server.resources.removeUnder(c.path)
	return emptyReply(http.StatusOK)
}
