package history

import (
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/status"
)

// Noticed is the outcome of an entry that is no run, but a change that the watch has seen in Azure.
const Noticed api.Outcome = "noticed"

// Sightings returns a cluster's, from that time on, as entries of its history.
func Sightings(s status.Status, since time.Time) (entries []*Run) {
	for _, sighting := range s.Sightings {
		if sighting.Time.After(since) {
			entries = append(entries, &Run{
				Cluster: &s.Names, Trigger: "changed in Azure", Outcome: Noticed, Started: sighting.Time, Ended: sighting.Time,
				MessageWithoutUndo: status.DescribeSighting(sighting), Steps: []status.Step{{Changes: sighting.Changes}},
			})
		}
	}
	return entries
}
