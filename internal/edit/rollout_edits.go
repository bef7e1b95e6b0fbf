package edit

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/record"
	"github.com/aksflow/aksflow/internal/rollout"
)

// Older edits are dropped beyond either of these, since all annotations share 256 KiB.
const (
	maxEdits     = 5
	maxEditBytes = 32 << 10
)

// rolloutEdit is what one rollout did to one cluster.
type rolloutEdit struct {
	Rollout types.UID `json:"rollout"`
	// Name is the rollout's. An earlier release did not note it.
	Name string `json:"name,omitempty"`
	// Time is when it was made. An earlier release did not note it.
	Time time.Time `json:"time,omitzero"`
	// Standard has started that rollout. Repeats counts its edits in a row before, which gave a field the same value.
	Standard string       `json:"standard,omitempty"`
	Repeats  int          `json:"repeats,omitempty"`
	Fields   []alteration `json:"fields,omitempty"`
	// Reapplied lists the fields of a Standard that the spec had already, and Azure had lost.
	Reapplied []api.Field `json:"reapplied,omitempty"`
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
	made := rolloutEdit{Rollout: r.UID, Name: r.Name, Fields: p.alterations(), Lost: p.lost, Lacks: p.Lacks}
	made.Time = time.Now().UTC().Truncate(time.Second)
	if earlier := editBy(p.config.AKSClusterConfig, r.UID); earlier != nil {
		made.Time, made.Lost = cmp.Or(earlier.Time, made.Time), collect.Union(made.Lost, earlier.Lost)
		for _, old := range earlier.Fields {
			if !alters(made.Fields, old.field) {
				made.Fields = append(made.Fields, old)
			}
		}
	}
	stored := editsOf(p.config.AKSClusterConfig)
	if r.Spec.Standard != nil {
		made.Standard, made.Reapplied = r.Spec.Standard.Name, collect.Keys(p.request.Apply)
		made.countRepeats(stored)
	}
	edits := []rolloutEdit{made}
	var size int
	for _, e := range stored {
		data, _ := json.Marshal(e) // Plain data cannot fail.
		size += len(data)
		lastOfStandard := e.Standard != "" && lastEditBy(edits, e.Standard) == nil
		fits := (len(edits) < maxEdits || lastOfStandard) && size < maxEditBytes
		if e.Rollout != r.UID && (e.Rollout == r.Status.Undoes || fits) {
			edits = append(edits, e)
		}
	}
	data, _ := json.Marshal(edits)
	p.after.onConfig[AnnotationEdits] = string(data)
}

func lastEditBy(edits []rolloutEdit, standard string) *rolloutEdit {
	return collect.Find(edits, func(e rolloutEdit) bool { return e.Standard == standard })
}

func (e *rolloutEdit) countRepeats(earlier []rolloutEdit) {
	last := lastEditBy(earlier, e.Standard)
	if last == nil {
		return
	}
	repeats := func(a alteration) bool {
		return slices.ContainsFunc(last.Fields, func(old alteration) bool {
			return sameField(old.field, a.field) && ptr.Equal(old.After, a.After)
		})
	}
	if last.Rollout == e.Rollout {
		e.Repeats = last.Repeats
	} else if slices.ContainsFunc(e.Fields, repeats) || sets.New(last.Reapplied...).HasAny(e.Reapplied...) {
		e.Repeats = last.Repeats + 1
	}
}

// TakenBack says, for each Standard whose edit has been taken back [record.MaxFixes] times, what went.
func TakenBack(c *configs.Config) map[string]string {
	gone := map[string]string{}
	edits := editsOf(c.AKSClusterConfig)
	for _, e := range edits {
		if e.Repeats+1 < record.MaxFixes || lastEditBy(edits, e.Standard).Rollout != e.Rollout {
			continue
		}
		for _, field := range e.Reapplied {
			if plan.HasDrifted(c.Record.Report, field) {
				gone[e.Standard] = fmt.Sprintf(
					"%s was changed back in Azure %d times, by a person or by a tool such as Terraform", field, e.Repeats+1)
			}
		}
		now := stateOf(c).values()
		for _, a := range e.Fields {
			if _, reverted := a.check(now); reverted {
				gone[e.Standard] = fmt.Sprintf(
					"%s was changed back %d times, by a person or by a tool such as Git or Terraform", &a, e.Repeats+1)
			}
		}
	}
	return gone
}

// LastRollout returns the rollout whose edit is the config's newest. It has no name if that is not known.
func (m Member) LastRollout() (last rollout.Ref) {
	if edits := editsOf(m.AKSClusterConfig); len(edits) > 0 {
		last = rollout.Ref{Namespace: m.Namespace, Name: edits[0].Name, UID: edits[0].Rollout}
	}
	return last
}

// Altered reports whether the rollout's edit has changed anything.
func (m Member) Altered(r *v1alpha1.Rollout) bool {
	made := editBy(m.AKSClusterConfig, r.UID)
	return made != nil && len(made.Fields) > 0
}

// MadeBy returns when a rollout edited a config, all that it changed, and the policies among that.
// The config keeps only its last few edits.
func MadeBy(r *v1alpha1.Rollout, config *api.AKSClusterConfig) (at time.Time, all, policies []api.Change) {
	made := cmp.Or(editBy(config, r.UID), &rolloutEdit{})
	for _, a := range made.Fields {
		change := api.Change{Field: a.String(), From: ptr.Deref(a.earlier(), ""), To: ptr.Deref(a.After, "")}
		all = append(all, change)
		if name := a.annotation(); name != "" && name != api.AnnotationSettings && !a.isRequest() {
			policies = append(policies, change)
		}
	}
	return made.Time, all, policies
}
