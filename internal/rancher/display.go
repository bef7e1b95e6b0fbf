package rancher

import (
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/cache"
)

// display is the part of a cluster that says what the dashboard shows. It is small enough to keep for a whole fleet.
type display struct {
	metav1.ObjectMeta
	management string
	part       *unstructured.Unstructured
}

const byManagement = "management"

var displayIndex = cache.Indexers{
	byManagement: func(item any) ([]string, error) { return []string{item.(*display).management}, nil },
}

func displayOf(cluster *unstructured.Unstructured, management string) *display {
	all, _ := valueAt(cluster, conditionsPath).([]any)
	var conditions []any
	for i, entry := range all {
		fields, _ := entry.(map[string]any)
		if i == 0 || fields["type"] == updating || fields["type"] == provisioning {
			conditions = append(conditions, entry)
		}
	}
	part := &unstructured.Unstructured{Object: map[string]any{}}
	// These fail only where a path leads through something that is no map.
	_ = unstructured.SetNestedSlice(part.Object, conditions, conditionsPath...)
	_ = unstructured.SetNestedField(part.Object, workspaceOf(cluster), workspacePath...)
	if valueAt(cluster, appliedPath) != nil {
		_ = unstructured.SetNestedField(part.Object, true, appliedPath...)
	}
	return &display{management: management, part: part, ObjectMeta: metav1.ObjectMeta{
		Namespace: cluster.GetNamespace(), Name: cluster.GetName(), ResourceVersion: cluster.GetResourceVersion(),
	}}
}

// watched returns the display of a cluster as a watch has last seen it, or nil.
func (at place) watched() *unstructured.Unstructured {
	if index := at.kind.watched.Load(); index != nil {
		if found, _ := (*index).ByIndex(byManagement, at.management); len(found) == 1 {
			return found[0].(*display).part
		}
	}
	return nil
}

// OnDisplay has the watches call changed with a management cluster's name whenever the dashboard's view of it changes.
// [Client.Mirror] trusts those watches, so its caller must look again when they catch up.
func (c *Client) OnDisplay(changed func(management string)) { c.onDisplay.Store(&changed) }

func (c *Client) noteDisplay(before, after any) {
	was, now := before.(*display), after.(*display)
	if changed := c.onDisplay.Load(); changed != nil && !reflect.DeepEqual(was.part, now.part) {
		(*changed)(now.management)
	}
}
