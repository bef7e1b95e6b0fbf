package api

import "time"

// Watched is what the watch on Azure remembers of a cluster.
type Watched struct {
	// Reported has a digest of each finding that still stands, and that people have been told of.
	Reported []string `json:"reported,omitempty"`
	// Sightings has the last changes that were not aksflow's, the newest first.
	Sightings []Sighting `json:"sightings,omitempty"`
	// Fixes has each field that the drift policy has lately put back.
	Fixes map[Field]Fix `json:"fixes,omitempty"`
}

// Sighting is what one look at Azure has found changed.
type Sighting struct {
	Time    time.Time `json:"time"`
	Changes []Change  `json:"changes"`
	// By is who last changed the cluster, if Azure tells.
	By string `json:"by,omitempty"`
	// Drift says that a person should look at it. A new node image, for example, is no drift.
	Drift bool `json:"drift,omitempty"`
	// Unsent is the message for a notification that has yet to be handed to Temporal.
	Unsent string `json:"unsent,omitempty"`
}

// Fix counts how often a field has been put back.
type Fix struct {
	Count int `json:"count"`
	// Time and Serial are those of the last try. While the record has that serial, the try has not landed.
	Time   time.Time `json:"time"`
	Serial int       `json:"serial,omitempty"`
	// GivenUp says that somebody keeps changing the field, so it is left as it is.
	GivenUp bool `json:"givenUp,omitempty"`
}

// Retirement is something that a cluster uses and that Azure is retiring.
type Retirement struct {
	What string `json:"what"`
	// Ends is the day on which its support ends or ended.
	Ends string `json:"ends"`
	// Pools is empty for a setting of the whole cluster.
	Pools []string `json:"pools,omitempty"`
}
