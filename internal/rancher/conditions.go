package rancher

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// changes reports whether the cluster must be written to show the progress.
func (p progress) changes(cluster *unstructured.Unstructured) bool {
	_, changed := p.apply(cluster)
	return changed || p.shield && valueAt(cluster, appliedPath) != nil
}

// apply returns the cluster's conditions with ours as they should be. Timestamps
// alone are no change: each write wakes all of Rancher's controllers.
func (p progress) apply(cluster *unstructured.Unstructured) (conditions []any, changed bool) {
	conditions, _, _ = unstructured.NestedSlice(cluster.Object, conditionsPath...)
	field := func(i int, name string) string {
		condition, _ := conditions[i].(map[string]any)
		value, _ := condition[name].(string)
		return value
	}
	// Rancher does not watch configs. A failure that no edit of its own caused, such
	// as a mistyped annotation, goes unseen until a write to its cluster wakes it.
	reason := "Done"
	if p.failed {
		reason = "Failed"
	}
	shown, present := -1, false
	for i := range conditions {
		name := field(i, "type")
		switch {
		case name != updating && name != provisioning:
			continue
		case name == p.conditionType && p.message != "":
			shown = i
		case field(i, "status") != "True" || field(i, "message") != "" || field(i, "reason") != reason:
			// True, not removed: up to 2.14 Rancher copies conditions to the
			// provisioning cluster and never deletes one there.
			conditions[i], changed = condition(name, "True", reason, ""), true
		}
		present = present || !p.mark || name == updating
	}
	if (p.failed || p.mark) && p.message == "" && !present {
		return append(conditions, condition(p.conditionType, "True", reason, "")), true
	}
	if p.message == "" || shown == 0 && field(0, "status") == "Unknown" &&
		(p.restore && field(0, "message") != p.announcement || field(0, "message") == p.message) {
		return conditions, changed
	}
	// Only the first Unknown condition is displayed, and Rancher's own has no message.
	if shown >= 0 {
		conditions = slices.Delete(conditions, shown, shown+1)
	}
	return slices.Insert(conditions, 0, condition(p.conditionType, "Unknown", "InProgress", p.message)), true
}

func condition(name, status, reason, message string) any {
	now := time.Now().UTC().Format(time.RFC3339)
	return map[string]any{
		"type": name, "status": status, "reason": reason, "message": message, "lastUpdateTime": now,
		"lastTransitionTime": now,
	}
}
