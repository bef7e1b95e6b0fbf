package standin

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Condition has the only keys that survive a write by Rancher.
type Condition struct {
	Type               string                 `json:"type"`
	Status             metav1.ConditionStatus `json:"status"`
	Reason             string                 `json:"reason,omitempty"`
	Message            string                 `json:"message,omitempty"`
	LastUpdateTime     string                 `json:"lastUpdateTime,omitempty"`
	LastTransitionTime string                 `json:"lastTransitionTime,omitempty"`
}

// Conditions is a cluster's condition list. Its order decides what the dashboard shows.
type Conditions []Condition

// Get returns the condition of that type, or the zero value.
func (c Conditions) Get(conditionType string) Condition {
	if i := c.index(conditionType); i >= 0 {
		return c[i]
	}
	return Condition{}
}

func (c Conditions) index(conditionType string) int {
	return slices.IndexFunc(c, func(have Condition) bool { return have.Type == conditionType })
}

// put replaces the condition of the same type where it stands, or appends.
func (c *Conditions) put(condition Condition) {
	if i := c.index(condition.Type); i >= 0 {
		(*c)[i] = condition
	} else {
		*c = append(*c, condition)
	}
}

// set is Rancher's setter: it compares only status and message.
func (c *Conditions) set(conditionType string, status metav1.ConditionStatus, message string) {
	condition := c.Get(conditionType)
	if condition.Status != status {
		condition.LastUpdateTime = time.Now().UTC().Format(time.RFC3339)
	}
	condition.Type, condition.Status, condition.Message = conditionType, status, message
	c.put(condition)
}

// The conditions that Rancher keeps on a management cluster.
const (
	conditionPending     = "Pending"
	conditionProvisioned = "Provisioned"
	conditionWaiting     = "Waiting"
	conditionUpdated     = "Updated"
	conditionReady       = "Ready"
	conditionRemoved     = "Removed"
)
