package standard

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/status"
)

// Verdict is how one cluster stands.
type Verdict struct {
	v1alpha1.Verdict
	Goals []string `json:"-"`
}

// idLength is 48 bits, of which two among 10,000 clusters are all but never the same.
const idLength = 8

func idOf(uid types.UID) string {
	sum := sha256.Sum256([]byte(uid))
	return base64.RawURLEncoding.EncodeToString(sum[:])[:idLength]
}

// Verdicts is what a Standard's status says of each cluster.
type Verdicts struct {
	groups map[string]*v1alpha1.VerdictGroup
	named  []v1alpha1.ClusterVerdict
}

// VerdictsOf reads them.
func VerdictsOf(s *v1alpha1.Standard) Verdicts {
	v := Verdicts{groups: map[string]*v1alpha1.VerdictGroup{}, named: s.Status.Clusters}
	for i, group := range s.Status.Groups {
		for ids := group.IDs; len(ids) >= idLength; ids = ids[idLength:] {
			v.groups[ids[:idLength]] = &s.Status.Groups[i]
		}
	}
	return v
}

// Of returns the verdict on a config. It has no state if there is none.
func (v Verdicts) Of(uid types.UID) Verdict {
	group := cmp.Or(v.groups[idOf(uid)], &v1alpha1.VerdictGroup{})
	return Verdict{group.Verdict, group.Goals}
}

// Row is a cluster in a Standard's report.
type Row struct {
	status.Names
	v1alpha1.Verdict
}

// Row returns a config's, with every detail that the status has had room for.
func (v Verdicts) Row(uid types.UID, names status.Names) Row {
	row := Row{names, v.Of(uid).Verdict}
	isIt := func(c v1alpha1.ClusterVerdict) bool { return c.Name == names.Name && c.State == row.State }
	if named := collect.Find(v.named, isIt); named != nil {
		row.Verdict = named.Verdict
	}
	return row
}

// Standings has those that most need a look first.
var Standings = []v1alpha1.Standing{
	v1alpha1.Conflicting, v1alpha1.Contested, v1alpha1.Unmet, v1alpha1.Unknown, v1alpha1.Pending, v1alpha1.Exempt,
	v1alpha1.Met,
}

func byUrgency(a, b v1alpha1.Standing) int {
	return slices.Index(Standings, a) - slices.Index(Standings, b)
}

// SortRows puts them in that order.
func SortRows(rows []Row) {
	slices.SortFunc(rows, func(a, b Row) int {
		return cmp.Or(byUrgency(a.State, b.State), cmp.Compare(a.ClusterName, b.ClusterName), cmp.Compare(a.Name, b.Name))
	})
}

// Reason is all that a verdict has to say, as one text.
func Reason(v v1alpha1.Verdict) string {
	if v.Obstacle == "" {
		return v.Why
	}
	return v.Why + "; " + v.Obstacle
}

// maxGroupBytes and maxNamedBytes keep the object under 256 KiB. The IDs of 10,000 clusters take 80 KiB of the first.
const maxGroupBytes, maxNamedBytes, maxNamed = 140 << 10, 60 << 10, 100

// groups loses detail, step by step, until they fit. The first clusters by name keep all of theirs.
func (r *Report) groups() (all []v1alpha1.VerdictGroup) {
	for _, keep := range []func(*row) v1alpha1.Verdict{
		func(c *row) v1alpha1.Verdict { return c.Verdict.Verdict },
		func(c *row) v1alpha1.Verdict { return v1alpha1.Verdict{State: c.State, Why: c.brief, Since: c.Since} },
		func(c *row) v1alpha1.Verdict { return v1alpha1.Verdict{State: c.State, Why: c.brief} },
		func(c *row) v1alpha1.Verdict { return v1alpha1.Verdict{State: c.State} },
	} {
		all = r.groupBy(keep)
		if sizeOf(all) <= maxGroupBytes {
			break
		}
	}
	return all
}

// groupBy gives a group the earliest time of its clusters.
func (r *Report) groupBy(keep func(*row) v1alpha1.Verdict) (all []v1alpha1.VerdictGroup) {
	places, ids := map[string]int{}, [][]byte{}
	for i := range r.rows {
		c := &r.rows[i]
		v := keep(c)
		key := fmt.Sprint(v.State, "\n", v.Why, "\n", v.Obstacle, "\n", c.Goals)
		if v.Since != nil {
			key += fmt.Sprint(v.Since.Unix())
		}
		place, known := places[key]
		if !known {
			place = len(all)
			places[key] = place
			all, ids = append(all, v1alpha1.VerdictGroup{Verdict: v, Goals: c.Goals}), append(ids, nil)
		}
		ids[place] = append(ids[place], idOf(c.UID)...)
		if group := &all[place]; group.Since == nil || c.Since.Before(group.Since) {
			group.Since = c.Since
		}
	}
	for i := range all {
		all[i].IDs = string(ids[i])
	}
	return all
}

// named returns the clusters that most need a look.
func (r *Report) named() (all []v1alpha1.ClusterVerdict) {
	for _, c := range r.rows {
		if c.State != v1alpha1.Met {
			all = append(all, v1alpha1.ClusterVerdict{Name: c.Name, ClusterName: c.ClusterName, Verdict: c.Verdict.Verdict})
		}
	}
	slices.SortStableFunc(all, func(a, b v1alpha1.ClusterVerdict) int { return byUrgency(a.State, b.State) })
	all = all[:min(len(all), maxNamed)]
	for sizeOf(all) > maxNamedBytes {
		all = all[:len(all)*3/4]
	}
	return all
}

func sizeOf[T v1alpha1.VerdictGroup | v1alpha1.ClusterVerdict](list []T) int {
	data, _ := json.Marshal(list) // Plain data cannot fail.
	return len(data)
}
