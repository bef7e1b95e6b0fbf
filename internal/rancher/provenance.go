package rancher

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aksflow/aksflow/api"
)

// ownManager is the field manager of Rancher's controllers, and formManager that of the API behind its form.
// Neither name is set on purpose: they come from the clients' user agents.
const (
	ownManager  = "rancher"
	formManager = "Go-http-client"
)

const (
	// lastRefresh holds the Unix time of the refresher's last pass, also of one that failed.
	lastRefresh = "clusters.management.cattle.io/ke-last-refresh"
	// refreshFailure starts the message that Rancher shows while it cannot read Azure.
	refreshFailure = "[Syncing error"
)

// managed is a tree of managedFields.
type managed map[string]managed

// Provenance is [Owned.Provenance] from a new reading.
func (c *Client) Provenance(ctx context.Context, config *api.AKSClusterConfig) (*api.Provenance, error) {
	owned, err := c.ReadOrFail(ctx, config)
	return owned.Provenance(), err
}

// Provenance returns what Rancher's cluster tells of where its spec came from. It is nil without one.
func (o *Owned) Provenance() *api.Provenance {
	if !o.InRancher() {
		return nil
	}
	from := &api.Provenance{Saved: o.Spec, Refreshed: o.refreshed()}
	// A spec that does not decode proves nothing, and in doubt a change is an edit.
	from.Upstream, _ = specAt(o.cluster.Unstructured, upstreamPath...)
	from.Applied, _ = specAt(o.cluster.Unstructured, appliedPath...)
	for _, entry := range o.cluster.GetManagedFields() {
		var fields managed
		if entry.Manager == ownManager || json.Unmarshal(entry.FieldsV1.GetRawBytes(), &fields) != nil {
			continue
		}
		spec := fields["f:spec"]["f:aksConfig"]
		from.Edited = slices.Concat(from.Edited, spec.fields(""), spec["f:tags"].fields("tags."))
		if entry.Manager == formManager {
			from.FromForm = append(from.FromForm, spec.fields("")...)
		}
	}
	return from
}

func (m managed) fields(prefix string) (fields []api.Field) {
	for key := range m {
		if name, isField := strings.CutPrefix(key, "f:"); isField {
			fields = append(fields, api.Field(prefix+name))
		}
	}
	return fields
}

// refreshed is zero unless the last refresh succeeded. A time in the future is how people turn the refresher off.
func (o *Owned) refreshed() time.Time {
	seconds, err := strconv.ParseInt(o.Annotations()[lastRefresh], 10, 64)
	at := time.Unix(seconds, 0)
	failed := slices.ContainsFunc(o.conditions(), func(c metav1.Condition) bool {
		return strings.Contains(c.Message, refreshFailure)
	})
	if err != nil || failed || time.Until(at) > time.Minute {
		return time.Time{}
	}
	return at
}

// ManagedFields returns those of Rancher's cluster, or nil.
func (o *Owned) ManagedFields() []metav1.ManagedFieldsEntry {
	if !o.InRancher() {
		return nil
	}
	return o.cluster.GetManagedFields()
}
