// Package record holds the small changes of a config's record that the planner, the steps and
// a run share. Its functions do no I/O and read no clock.
package record

import (
	"cmp"
	"time"

	"github.com/aksflow/aksflow/api"
)

// Baseline returns the spec that the current edit started from, or nil.
func Baseline(r *api.Record) *api.Spec { return cmp.Or(r.Settled, r.Origin) }

// IntendCreate claims a cluster before its create is sent, so that no crash leaks one.
func IntendCreate(r *api.Record, resourceID string, spec api.Spec, mark string, now time.Time) {
	r.Cluster, r.Created, r.Origin = resourceID, true, spec.DeepCopy()
	r.ClusterUID, r.CreateSent, r.CreateMark = "", now.UTC(), mark
	r.Fields = &api.Fields{Serial: r.Serial, Unknown: true} // Azure may ignore a part of the request.
}

// Confirm notes that the record's cluster exists, and which resourceUID it has.
func Confirm(r *api.Record, uid string) {
	r.ClusterUID, r.CreateSent, r.CreateMark = cmp.Or(uid, r.ClusterUID), time.Time{}, ""
}

// Unbind forgets a cluster that was asked for and never created.
func Unbind(r *api.Record) {
	r.Cluster, r.Created, r.Origin = "", false, nil
	r.ClusterUID, r.CreateSent, r.CreateMark = "", time.Time{}, ""
}

// DropClaims forgets what a rejected creation listed, which says nothing about any cluster that exists.
func DropClaims(r *api.Record) {
	r.Owned, r.Ours, r.Imported = api.Names{}, nil, nil
	r.Pending, r.Fields = nil, nil
	r.ConnectLogs, r.First = false, false
	r.Subnet = ""
}

// Accept starts over with a cluster that is not the record's own. aksflow made nothing in it, so it owns
// nothing. The handled values stay, so that accepting is no edit.
func Accept(r *api.Record, resourceID, retry string) {
	fields, _ := FieldsOf(r)
	var shown *api.Names
	if r.Shown != nil { // Without it, a later reading of Rancher's would count as what the editor saw.
		shown = &api.Names{}
	}
	*r = api.Record{
		Version: r.Version, Config: r.Config,
		ClusterRecord: api.ClusterRecord{
			Cluster: cmp.Or(r.Cluster, resourceID), First: r.First, Inherited: r.Inherited,
			Settled: r.Settled, Settings: r.Settings, Routing: r.Routing, Serial: r.Serial + 1,
			Ours: &api.Holdings{}, Imported: &api.Holdings{}, Retried: retry, LastHandled: r.LastHandled,
			Answered: r.Answered,
			Imaging:  api.Imaging{Request: r.Imaging.Request},
			Notified: r.Notified,
		},
		RunRecord: api.RunRecord{Attempt: r.Attempt},
		UpdateRecord: api.UpdateRecord{
			Origin:  r.Origin,
			Shown:   shown,
			Fields:  &api.Fields{Serial: r.Serial + 1, Handled: fields.Handled},
			Authors: r.Authors, NamesVerified: r.NamesVerified, SettledControls: r.SettledControls,
		},
	}
}
