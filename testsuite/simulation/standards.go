package simulation

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/internal/standard"
)

// declared is a Standard, with what the oracle knows of it. A story has one at most.
type declared struct {
	// word is for [world.newRequest].
	word string
	// tried has the versions and the images with which a cluster of the first stage was seen to run.
	tried sets.Set[string]
}

const (
	standardName = "s"
	declare      = "standard"
	// patched asks for the newest patch and image. No other event of its story asks for either.
	patched = "patched"
	// prod is the cluster of the second stage.
	prod = "c"
)

var standardWords = []string{
	"version:1.32", "version:1.32.7", "image", "image", "count:work:3", "tag:a", "untag", "add-range", "tier:Standard",
	"label:work",
}

func (w *world) standard() *v1alpha1.Standard {
	return stored[*v1alpha1.Standard](w.objects, standardName)
}

// declare stores a Standard whose schedule is the working hours, or always.
func (c *cluster) declare(words []string) bool {
	if c.declared != nil {
		return false
	}
	c.declared = &declared{word: words[0], tried: sets.New[string]()}
	s := &v1alpha1.Standard{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: standardName}}
	s.Spec.Require, s.Spec.Schedule = c.newRequest(words[0]).change, "always"
	s.Spec.Stages = []v1alpha1.Stage{{Name: "stage-a", Selector: &metav1.LabelSelector{
		MatchExpressions: []metav1.LabelSelectorRequirement{
			{Key: stageLabel, Operator: metav1.LabelSelectorOpNotIn, Values: []string{prod}},
		},
	}}, {Name: "stage-" + prod}}
	if words[0] == patched {
		s.Spec.Schedule, s.Spec.Stages[0].Soak = workingHours, &metav1.Duration{Duration: 24 * time.Hour}
	}
	c.objects.put(s)
	return true
}

// noteStarted judges a rollout that the Standard has created, and starts its workflow.
func (w *world) noteStarted(object *v1alpha1.Rollout) {
	w.logf("the Standard starts %s for %v", object.Name, object.Spec.Standard.Clusters)
	w.tally[startedByStandard]++
	for _, r := range w.rollouts {
		if other := r.object(); other.Spec.Standard != nil && !other.Status.Phase.Ended() {
			w.breaks(ruleAsked, "the Standard starts %s while %s is open", object.Name, r.name)
		}
	}
	if hour := time.Now().UTC().Hour(); w.declared.word == patched && (hour < 7 || hour >= 20) {
		w.breaks(ruleHeld, "the Standard starts %s outside its schedule", object.Name)
	}
	w.startWorkflow(object.Name, w.newRequest(w.declared.word))
}

// noteTried takes a cluster as somebody has just read it.
func (c *cluster) noteTried(azure *emulator.Cluster) {
	for _, pool := range azure.Pools {
		if c.declared != nil && c.name != prod && pool.State == succeeded && !pool.Stopped && !azure.Stopped {
			c.declared.tried.Insert(pool.CurrentVersion, pool.NodeImage)
		}
	}
}

// judgeTried wants prod to get nothing that the first stage has not run, unless a person has approved that.
func (w *write) judgeTried() {
	if w.declared == nil || w.declared.word != patched || w.name != prod || w.approved != nil {
		return
	}
	gets := map[string]string{w.after.Version: w.before.Version}
	for _, pool := range w.after.Pools {
		old, _ := w.before.Pool(pool.Name)
		gets[pool.Version] = min(old.Version, cmp.Or(gets[pool.Version], old.Version))
		if pool.State == upgrading && old.State != upgrading { // Every upgrade brings the latest image.
			gets[w.image] = old.NodeImage
		}
	}
	approved := slices.ContainsFunc(w.rollouts, func(r *rollOut) bool {
		object := r.object()
		return object.Annotations["aksflow.io/approve"] != "" && !object.Status.Phase.Ended()
	})
	for _, value := range collect.Keys(gets) {
		if value != gets[value] && !w.declared.tried.Has(value) && !approved {
			w.breaks(ruleHeld, "%s gets %s, which the first stage has not run, with no approval", w.name, value)
		}
	}
}

// checkJudged compares the Standard's verdict on a quiet cluster with Azure.
func (c *cluster) checkJudged() {
	azure, exists := c.inAzure()
	if c.declared == nil || !exists || c.status().Gone {
		return
	}
	verdict := standard.VerdictsOf(c.standard()).Of(c.config().UID)
	c.tally[countOf(verdicts, verdict.State)]++
	switch q := c.newRequest(c.declared.word); {
	case verdict.State == v1alpha1.Met && !q.metBy(&azure) && !azure.Stopped && !hasStoppedPool(&azure):
		c.breaks(ruleTruth, "the Standard says that %s meets it, and Azure has %+v", c.name, azure)
	case verdict.State != v1alpha1.Met && verdict.Why == "":
		c.breaks(ruleTruth, "the Standard says that %s is %q, and not why", c.name, verdict.State)
	}
}

func hasStoppedPool(azure *emulator.Cluster) bool {
	return slices.ContainsFunc(azure.Pools, func(p emulator.Pool) bool { return p.Stopped })
}

// maxCatchUps is for a rest of a day, a soak of a day, and a second rollout for what has come since.
const maxCatchUps = 8

// catchUp lets days pass, until each cluster is in line or the Standard says what keeps it from that.
func (w *world) catchUp() {
	for day := 0; w.declared != nil && !w.broken(); day++ {
		w.pass(time.Until(time.Now().UTC().Truncate(24 * time.Hour).Add(36 * time.Hour)))
		w.clusters[0].watchAzure(nil)
		w.settle()
		w.clusters[0].watchAzure(nil)
		behind := slices.IndexFunc(w.clusters, func(c *cluster) bool {
			if c.config() == nil {
				return false
			}
			verdict := standard.VerdictsOf(w.standard()).Of(c.config().UID)
			return verdict.State == v1alpha1.Unmet && verdict.Obstacle == ""
		})
		w.settle()
		if behind < 0 {
			return
		} else if day == maxCatchUps {
			w.breaks(ruleRecovery, "the Standard never takes %s, and does not say why: %s",
				w.clusters[behind].name, w.standard().Status.Message)
		}
	}
}

// releasePatch has Azure offer one more of the first minor version.
func (c *cluster) releasePatch([]string) bool {
	offered := &c.versions[slices.IndexFunc(c.versions, func(v emulator.Version) bool {
		return strings.HasPrefix(firstVersion, v.Minor+".")
	})]
	offered.Patches = append(offered.Patches, fmt.Sprint(offered.Minor, ".", 20+len(offered.Patches)))
	c.subscription.Configure(func(s *emulator.Settings) { s.Versions = slices.Clone(c.versions) })
	return true
}

// attendAll is a person who looks once at everything, and does what it says.
func (c *cluster) attendAll([]string) bool {
	c.attendRound(3)
	return true
}

// Quarter returns a story of 13 weeks, in which only a Standard asks for upgrades.
func Quarter(seed uint64) Story {
	random := rand.New(rand.NewPCG(seed, 3))
	s := Story{Seed: seed, Rancher: seed%2 == 0}
	add := func(cluster, line string, then time.Duration) {
		words := strings.Fields(line)
		s.Events = append(s.Events, Event{Kind: words[0], Cluster: cluster, Words: words[1:], Then: then})
	}
	for _, name := range clusterNames {
		add(name, "take-over", aWhile)
	}
	add(prod, declare+" "+patched, 9*time.Hour)
	// Each trouble has its end, which comes up to ten days later.
	troubles := [][2]string{
		{"portal-power cluster stop", "portal-power cluster start"},
		{"portal-power work stop", "portal-power work start"},
		{"policy config freeze=today", "policy config freeze"},
		{"policy config window=nightly", "policy config window"},
		{"fail any UpgradeFailed 4", "attend"},
		{"fail work QuotaExceeded 1", "attend"},
		{"pause config", "resume yes"},
		{"kill-worker 2", "refresh"},
		{"lose-temporal", "kill-starter"},
		{"new-image", "attend"},
	}
	ends := map[int][][2]string{}
	for day := range 13 * 7 {
		if day%7 == 0 {
			add(prod, "new-image", 0)
		}
		if day%21 == 2 {
			add(prod, "new-patch", 0)
		}
		for _, end := range ends[day] {
			add(end[0], end[1], aWhile)
		}
		if random.IntN(4) == 0 {
			cluster, trouble, last := pick(random, clusterNames), pick(random, troubles), day+1+random.IntN(10)
			add(cluster, trouble[0], aWhile)
			ends[last] = append(ends[last], [2]string{cluster, trouble[1]})
		}
		add(prod, "watch", 24*time.Hour)
	}
	return s
}
