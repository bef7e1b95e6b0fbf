package standard

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/text"
)

const (
	// rest keeps a schedule that is always open from trying the same again and again.
	rest = 24 * time.Hour
	// maxWitnesses is for each stage, and maxGoals and maxNameBytes keep a Rollout within its limits.
	maxWitnesses = 20
	maxGoals     = 50
	maxNameBytes = 300 << 10
)

// noteObstacles says of each cluster that lacks something why the schedule does not take it.
func (r *Report) noteObstacles() {
	tries := r.recentTries()
	for i := range r.rows {
		c := &r.rows[i]
		if c.State == v1alpha1.Contested {
			c.Obstacle = "aksflow has stopped trying. Make the change there, or exempt the cluster"
		} else if c.State == v1alpha1.Unmet && r.Standard.Spec.Schedule != "" {
			c.Obstacle = cmp.Or(c.whyNever(), r.whyStopped(c), tries[c.Name].whyResting(c))
		}
	}
	if r.Standard.Spec.Schedule != "" {
		_, _, untried := r.choose(false)
		for i := range r.rows {
			if c := &r.rows[i]; c.due(false) && untried >= 0 && c.stage > untried {
				c.Obstacle = r.whyUntried(untried)
			}
		}
	}
	for i := range r.rows {
		r.rows[i].Obstacle = text.Clip(text.Plain(r.rows[i].Obstacle), maxObstacle)
	}
}

// whyNever says what keeps a cluster out of a rollout, even if a person starts that.
func (c *row) whyNever() string {
	if c.stage < 0 {
		return "no stage selects it"
	} else if c.State == v1alpha1.Unmet && c.Goals == nil {
		return "only an upgrade to a later minor version cures that"
	}
	return c.Hindrance
}

func (r *Report) whyStopped(c *row) string {
	for _, entry := range r.history {
		if entry.Stopped != "" && slices.ContainsFunc(c.Goals,
			func(goal string) bool { return slices.Contains(entry.Goals, goal) }) {
			return fmt.Sprintf("rollout %s was %s. To try again, run aksflow standard run %s",
				entry.Name, entry.Stopped, r.Standard.Name)
		}
	}
	return ""
}

func (r *Report) whyUntried(stage int) string {
	return fmt.Sprintf("stage %s has no cluster that has the change, or can get it first", Stages(r.Standard)[stage].Name)
}

// try is a rollout that has lately had a cluster, and what it says of that.
type try struct {
	rollout *v1alpha1.Rollout
	reason  string
}

func (r *Report) recentTries() map[string]try {
	tries := map[string]try{}
	for _, past := range RolloutsOf(r.Standard, r.Rollouts) {
		if past.Status.Ended == nil || r.Now.Sub(past.Status.Ended.Time) >= rest {
			continue
		}
		for _, s := range past.Status.Stages {
			for _, name := range slices.Concat(s.Done, s.Partial, s.Skipped) {
				tries[name] = try{rollout: &past}
			}
			for _, m := range slices.Concat(s.Members, s.PartialAs, s.SkippedAs) {
				tries[m.Name] = try{&past, m.Reason}
			}
		}
	}
	return tries
}

func (t try) whyResting(c *row) string {
	if t.rollout == nil || slices.ContainsFunc(c.Goals, func(goal string) bool {
		return !slices.Contains(t.rollout.Spec.Standard.Goals, goal)
	}) {
		return ""
	} else if t.reason == "" {
		return fmt.Sprintf("rollout %s has just had it, so the next try waits for a day", t.rollout.Name)
	}
	return fmt.Sprintf("the next try waits for a day, since rollout %s says: %s", t.rollout.Name, t.reason)
}

// due reports whether a rollout is to change the cluster.
func (c *row) due(requested bool) bool {
	if requested {
		return (c.State == v1alpha1.Unmet || c.State == v1alpha1.Contested) && c.whyNever() == ""
	}
	return c.State == v1alpha1.Unmet && c.Obstacle == ""
}

// choose returns the members of the next rollout, and how many of the stages it has. It ends before the first stage
// in which nothing could show that the change works. That one is untried, or else untried is -1.
func (r *Report) choose(requested bool) (members []*row, stages, untried int) {
	var waiting []*row // Those of the stages so far, which are only needed if a later stage has a cluster to change.
	for stage := range Stages(r.Standard) {
		var due, met []*row
		for i := range r.rows {
			switch c := &r.rows[i]; {
			case c.stage != stage:
			case c.due(requested):
				due = append(due, c)
			case c.State == v1alpha1.Met && c.whyNever() == "" && WhyExempt(r.Standard, c.Name, c.ClusterName, r.Now) == "":
				met = append(met, c)
			}
		}
		if due == nil && met == nil {
			return members, stages, stage
		} else if due != nil {
			members, waiting, stages = slices.Concat(members, waiting, due), nil, stage+1
		}
		waiting = append(waiting, r.witnesses(met)...)
	}
	return members, stages, -1
}

// witnesses picks from the clusters that meet the Standard a few that run all their versions and images. As members
// they change nothing, and the rollout takes their health and what they run as evidence for the later stages.
func (r *Report) witnesses(met []*row) (chosen []*row) {
	require, shown := &r.Standard.Spec.Require, []string{}
	for _, c := range met {
		runs := []string{""}
		for _, pool := range c.Seen.Pools {
			if require.AsksForVersions() {
				runs = append(runs, c.Seen.KubernetesVersion, pool.Version)
			}
			if require.AsksForImages() {
				runs = append(runs, pool.NodeImage)
			}
		}
		if slices.ContainsFunc(runs, func(item string) bool { return !slices.Contains(shown, item) }) {
			chosen, shown = append(chosen, c), collect.Union(shown, runs)
		}
	}
	return chosen[:min(len(chosen), maxWitnesses)]
}

// Scheduled returns the rollout that the schedule starts now, or nil.
func (r *Report) Scheduled() *v1alpha1.Rollout {
	// Until other workers have read their clusters too, a stage may lack some of its own.
	unread := slices.ContainsFunc(r.rows, func(c row) bool { return c.unread })
	if r.Mistakes != nil || r.Open() != "" || unread || !IsOpen(r.Standard, r.Now) {
		return nil
	}
	next, _ := r.Next(false) // The status says why there is none.
	return next
}

// IsOpen reports whether the schedule lets a rollout begin.
func IsOpen(s *v1alpha1.Standard, now time.Time) bool {
	return s.Spec.Schedule != "" && !s.Spec.Suspend && !opening(s, now).After(now)
}

// opening returns when the schedule has opened, or next opens.
func opening(s *v1alpha1.Standard, now time.Time) time.Time {
	window, _ := policy.ParseWindow(s.Spec.Schedule)
	if window == nil {
		return now
	}
	start, _ := window.Next(now)
	return start
}

// ErrNothingToChange means that no cluster is due for a rollout.
var ErrNothingToChange = errors.New("there is no cluster to change")

// Next returns the rollout that would start, whatever the schedule. One that a person has requested also takes the
// clusters that aksflow has stopped trying, and those of a rollout that somebody has stopped.
func (r *Report) Next(requested bool) (*v1alpha1.Rollout, error) {
	members, stages, untried := r.choose(requested)
	if members == nil && slices.ContainsFunc(r.rows, func(c row) bool { return c.due(true) && c.stage > untried }) &&
		untried >= 0 {
		return nil, errors.New(r.whyUntried(untried))
	} else if members == nil {
		return nil, ErrNothingToChange
	}
	s := r.Standard
	origin := &v1alpha1.Origin{Name: s.Name, Requested: requested, Exemptions: r.exemptions()}
	var size int
	for _, c := range members {
		size += len(c.Name + `"",`)
		goals := collect.Union(origin.Goals, c.Goals)
		if size > maxNameBytes || len(goals) > maxGoals { // The next rollout takes the rest.
			stages = c.stage + 1
			break
		}
		origin.Clusters, origin.Goals = append(origin.Clusters, c.Name), goals
	}
	origin.Shortened = stages < len(Stages(s))
	next := &v1alpha1.Rollout{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: s.Namespace, Name: r.nextName(), Labels: map[string]string{v1alpha1.LabelStandard: s.Name},
		},
		Spec: v1alpha1.RolloutSpec{
			Selector: s.Spec.Selector, Change: &s.Spec.Require, Stages: Stages(s)[:stages], Standard: origin,
		},
	}
	if editors := s.Annotations[api.AnnotationEditedBy]; editors != "" {
		metav1.SetMetaDataAnnotation(&next.ObjectMeta, api.AnnotationEditedBy, editors)
	}
	return next.DeepCopy(), nil
}

// exemptions returns those that keep a cluster out of a rollout now.
func (r *Report) exemptions() []v1alpha1.Exemption {
	return collect.Filter(r.Standard.Spec.Exemptions, func(e v1alpha1.Exemption) bool {
		return Lasts(e, r.Now) &&
			slices.ContainsFunc(r.rows, func(c row) bool { return c.State == v1alpha1.Exempt && Covers(e, c.Names) })
	})
}
