package edit

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/types"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/collect"
)

// Older edits are dropped beyond either of these, since all annotations share 256 KiB.
const (
	maxEdits     = 5
	maxEditBytes = 32 << 10
)

// rolloutEdit is what one rollout did to one cluster.
type rolloutEdit struct {
	Rollout types.UID    `json:"rollout"`
	Fields  []alteration `json:"fields,omitempty"`
	// Lost lists the settings that cannot go back.
	Lost []string `json:"lost,omitempty"`
	// Lacks says what of the change could not be made.
	Lacks []string `json:"lacks,omitempty"`
}

// editsOf returns the newest first. Any that cannot be read count as gone, which fails their members.
func editsOf(config *api.AKSClusterConfig) (edits []rolloutEdit) {
	if json.Unmarshal([]byte(config.Annotations[AnnotationEdits]), &edits) != nil {
		return nil
	}
	return edits
}

func editBy(config *api.AKSClusterConfig, id types.UID) *rolloutEdit {
	return collect.Find(editsOf(config), func(e rolloutEdit) bool { return e.Rollout == id })
}

// remember adds the edit to what is written on the config.
// An earlier try may have made a part of it, and knows the values before that.
func (p *Proposal) remember(r *v1alpha1.Rollout) {
	made := rolloutEdit{Rollout: r.UID, Fields: p.alterations(), Lost: p.lost, Lacks: p.Lacks}
	if earlier := editBy(p.config.AKSClusterConfig, r.UID); earlier != nil {
		made.Lost = collect.Union(made.Lost, earlier.Lost)
		for _, old := range earlier.Fields {
			if !alters(made.Fields, old.field) {
				made.Fields = append(made.Fields, old)
			}
		}
	}
	edits := []rolloutEdit{made}
	var size int
	for _, e := range editsOf(p.config.AKSClusterConfig) {
		data, _ := json.Marshal(e) // Plain data cannot fail.
		size += len(data)
		if e.Rollout != r.UID && (e.Rollout == r.Status.Undoes || len(edits) < maxEdits && size < maxEditBytes) {
			edits = append(edits, e)
		}
	}
	data, _ := json.Marshal(edits)
	p.after.onConfig[AnnotationEdits] = string(data)
}
