package standard

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/rollout"
	"github.com/aksflow/aksflow/internal/text"
)

// Input is all that is known of a Standard's namespace.
type Input struct {
	Standard *v1alpha1.Standard
	// Mistakes says what is wrong with it. Others are the Standards that have none.
	Mistakes []string
	Others   []*v1alpha1.Standard
	// Clusters are in the order of their names.
	Clusters []*Cluster
	// Findings has those that were just read from Azure. Another worker may read the rest.
	Findings map[types.UID]Finding
	Rollouts []v1alpha1.Rollout
	Now      time.Time
}

// Finding is what a reading of Azure has shown of one cluster.
type Finding struct {
	Gaps []Gap
	// Busy says that an operation runs, during which Azure shows what that is for.
	Busy bool
	// Failure is why the cluster could not be compared.
	Failure string
}

// Report is a verdict on each cluster that a Standard selects.
type Report struct {
	Input
	rows    []row
	history []v1alpha1.StandardRollout
}

// row is the verdict on one cluster.
type row struct {
	*Cluster
	Verdict
	// brief is a Why that many clusters share.
	brief string
	// stage is the index of its stage, or -1.
	stage int
	// last is the verdict before, and unread says that there is neither that nor a reading yet.
	last   Verdict
	unread bool
}

// These are in characters.
const maxWhy, maxObstacle = 240, 200

// Judge makes the report.
func Judge(in Input) *Report {
	r := &Report{Input: in, history: historyOf(in.Standard, in.Rollouts)}
	if in.Mistakes != nil {
		return r
	}
	j := newJudge(in)
	for _, c := range in.Clusters {
		if j.selector.Matches(c.Labels) {
			r.rows = append(r.rows, j.judge(c))
		}
	}
	if len(r.rows) > rollout.MaxMembers {
		r.Mistakes = []string{fmt.Sprintf("spec.selector: it selects %d clusters, and may have %d",
			len(r.rows), rollout.MaxMembers)}
		r.rows = nil
	}
	r.noteObstacles()
	return r
}

// judge holds what is the same for every cluster.
type judge struct {
	Input
	digest    string
	selector  labels.Selector
	stages    []labels.Selector
	last      Verdicts
	opponents []opponent
}

// opponent is another Standard that asks for another value of a field.
type opponent struct {
	*v1alpha1.Standard
	selector labels.Selector
	field    string
}

func newJudge(in Input) *judge {
	j := &judge{
		Input: in, digest: Digest(in.Standard), selector: Selector(in.Standard.Spec.Selector),
		last:   VerdictsOf(in.Standard),
		stages: collect.Map(Stages(in.Standard), func(s v1alpha1.Stage) labels.Selector { return Selector(s.Selector) }),
	}
	for _, other := range in.Others {
		field := rollout.OpposedField(&in.Standard.Spec.Require, &other.Spec.Require)
		if field != "" && other.Name != in.Standard.Name {
			j.opponents = append(j.opponents, opponent{other, Selector(other.Spec.Selector), field})
		}
	}
	return j
}

func (j *judge) judge(c *Cluster) row {
	r := row{Cluster: c, last: j.last.Of(c.UID)}
	r.stage = slices.IndexFunc(j.stages, func(s labels.Selector) bool { return s.Matches(c.Labels) })
	j.compare(&r)
	exempt, opposed := WhyExempt(j.Standard, c.Name, c.ClusterName, j.Now), j.whyOpposed(c)
	switch takenBack := c.TakenBack[j.Standard.Name]; {
	case exempt != "" && (r.State != v1alpha1.Met || opposed != ""):
		r.set(v1alpha1.Exempt, exempt)
	case opposed != "":
		r.set(v1alpha1.Conflicting, opposed)
	case takenBack != "" && r.State == v1alpha1.Unmet:
		r.State, r.Why, r.brief = v1alpha1.Contested, takenBack, "its change keeps being taken back"
	}
	r.Why, r.Obstacle, r.Since = text.Clip(text.Plain(r.Why), maxWhy), "", nil
	if r.State != v1alpha1.Met {
		r.Since = cmp.Or(r.last.Since, new(metav1.NewTime(j.Now).Rfc3339Copy()))
	}
	return r
}

func (r *row) set(state v1alpha1.Standing, why string) {
	r.Verdict, r.brief, r.unread = Verdict{Verdict: v1alpha1.Verdict{State: state, Why: why}}, why, false
}

// compare goes by Azure alone. Without a new reading, a verdict stands for as long as the last reading is not overdue.
func (j *judge) compare(r *row) {
	found, read := j.Findings[r.UID]
	stands := j.Standard.Status.Judged == j.digest &&
		slices.Contains([]v1alpha1.Standing{v1alpha1.Met, v1alpha1.Unmet, v1alpha1.Contested, v1alpha1.Pending},
			r.last.State)
	overdue := r.Reading != nil && j.Now.After(r.Reading.Overdue)
	switch {
	case r.Seen.Gone:
		r.set(v1alpha1.Unknown, "it no longer exists in Azure")
	case !r.Created:
		r.set(v1alpha1.Pending, "it has yet to be created or imported")
	case found.Failure != "":
		r.set(v1alpha1.Unknown, found.Failure)
	case stands && (found.Busy || !read && !overdue):
		r.Verdict, r.brief = r.last, r.last.Why
	case found.Busy:
		r.set(v1alpha1.Pending, "an operation is running in Azure")
	case read:
		j.weigh(r, slices.Concat(found.Gaps, policyGaps(&j.Standard.Spec.Require, r.Cluster)))
	case r.Reading != nil && r.Reading.Failure != "":
		r.set(v1alpha1.Unknown, "Azure cannot be read: "+r.Reading.Failure)
	default:
		r.set(v1alpha1.Unknown, "the watch has not read it")
		r.unread = !overdue && r.last.State != v1alpha1.Unknown
	}
}

func (j *judge) weigh(r *row, gaps []Gap) {
	r.set(v1alpha1.Met, "")
	var whys, subjects []string
	for _, gap := range gaps {
		if !slices.Contains(whys, gap.Why) {
			whys = append(whys, gap.Why)
		}
		subjects = append(subjects, gap.Subject)
		if !gap.Later {
			r.Goals = collect.Union(r.Goals, []string{cmp.Or(gap.Goal, j.digest)})
		}
	}
	switch {
	case r.Goals != nil, slices.ContainsFunc(gaps, func(gap Gap) bool { return gap.Never }):
		r.State = v1alpha1.Unmet
	case gaps != nil:
		r.State = v1alpha1.Pending
	default:
		return
	}
	r.Why, r.brief = strings.Join(whys, "; "), "it differs in "+text.List(collect.Union(subjects), 3)
}

func (j *judge) whyOpposed(c *Cluster) string {
	for _, other := range j.opponents {
		if other.selector.Matches(c.Labels) && WhyExempt(other.Standard, c.Name, c.ClusterName, j.Now) == "" {
			return fmt.Sprintf("the Standard %s asks for another value of %s, so neither changes it", other.Name, other.field)
		}
	}
	return ""
}
