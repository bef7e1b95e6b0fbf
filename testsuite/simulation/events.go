package simulation

import (
	"slices"
	"strings"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
)

// kind is one kind of event.
type kind struct {
	name string
	// share is the percentage of stories that have it, and weight how often it comes in those.
	// One with no weight brings a new cluster.
	share, weight int
	// words has the choices for each of the event's words.
	words [][]string
	// do reports whether the event could happen.
	do func(c *cluster, words []string) bool
}

func oneOf(choices ...string) [][]string { return [][]string{choices} }

// onPool is for an event whose first word is a pool.
func onPool(more ...[]string) [][]string {
	return append(oneOf(userPool, userPool, userPool, userPool, systemPool, addedPool, portalPool), more...)
}

// The words by which a person answers a command's question at once, or leaves it open.
const (
	atOnce = "yes"
	later  = "later"
)

var answers = []string{atOnce, atOnce, atOnce, later}

// The words that choose the object for an annotation.
var places = []string{"config", "rancher"}

const daysPass, releaseHeld = "days-pass", "release-held"

// apart is the share of a kind that only makes sense beside others.
const apart = -1

var origins = []string{
	"take-over", "take-over", "take-over", "take-over-with-principal", "take-over-on-channel", "create", "import",
}

// kinds has all of them. It is filled in init, since the events refer to it.
var kinds []kind

func init() {
	versions := []string{"1.31.13", "1.32", "1.32.7", "1.33.2", "1.33"}
	failures := []string{"UpgradeFailed", "UpgradeFailed", "InternalOperationError", "QuotaExceeded"}
	targets := []string{"all", "all", "all", "control-plane", userPool}
	resources, powers := []string{"cluster", userPool}, []string{"stopped", "running", "running", "schedule"}
	gates := []string{"plain", "soak", "approval", "tolerant"}
	actions := []string{"approve", "approve", "retry", "retry", "skip", "pause", "resume", "abort"}
	settings := slices.Concat(tiers, []string{maintenance, none})
	counts, soaks := []string{"1", "2", "3", "5"}, []string{"0s", "90s", "90s", "1h", none}
	kinds = []kind{
		{"take-over", 0, 0, nil, takeOver("none")},
		{"take-over-on-channel", 0, 0, nil, takeOver("patch")},
		{"take-over-with-principal", 0, 0, nil, takeOver(withPrincipal)},
		{"create", 0, 0, nil, (*cluster).create},
		{"import", 0, 0, nil, (*cluster).importCluster},

		// People edit the spec. See events_edits.go.
		{"edit-tag", 100, 2, [][]string{{"team", "owner"}, {"a", "b", none}}, editing(editTag)},
		{"edit-count", 60, 3, onPool(counts), editingPool(editCount)},
		{"edit-version", 60, 4, [][]string{targets, versions}, editing(editVersion)},
		{"edit-size", 30, 3, onPool([]string{smallSize, largeSize, largeSize}), (*cluster).editSize},
		{"edit-surge", 20, 1, onPool([]string{"1", "33%"}), editingPool(editSurge)},
		{"edit-label", 20, 1, onPool([]string{"a", "b", none}), editingPool(editLabel)},
		{"edit-taint", 15, 1, onPool([]string{"NoSchedule", "NoExecute", none}), editingPool(editTaint)},
		{"edit-mode", 10, 1, onPool([]string{api.ModeSystem, api.ModeUser}), editingPool(editMode)},
		{"edit-autoscaling", 25, 2, onPool([]string{"1", "3", none}), editingPool(editAutoscaling)},
		{"edit-ranges", 30, 2, oneOf(firstRange, otherRange, none), editing(editRanges)},
		{"edit-add-on", 10, 1, [][]string{{routing, monitoring}, {yes, none}}, editing(editAddOn)},
		{"edit-engine", 6, 1, oneOf("calico", none), editing(editEngine)},
		{"add-pool", 35, 2, nil, editing(addPool)},
		{"drop-pool", 35, 2, onPool(), editing(dropPool)},
		{"unset", 10, 1, oneOf("tags", "pools", ranges), editing(unset)},
		{"edit-settings", 15, 2, [][]string{places, settings}, (*cluster).editSettings},
		{"apply-old-file", 40, 2, oneOf("1", "1", "2", "4", "first"), (*cluster).applyOldFile},
		{"replace", 8, 1, oneOf("0", "1"), (*cluster).replace},
		{"delete", 4, 1, nil, (*cluster).delete},
		{"policy", 50, 4, [][]string{places, policyWords}, (*cluster).setPolicy},

		// People run commands. See events_commands.go.
		{"set", 60, 6, [][]string{requestWords, answers}, (*cluster).set},
		{"answer", 60, 2, nil, (*cluster).answer},
		{"approve", 70, 3, [][]string{{"in-window", "in-window", "now", "one-step"}, answers}, (*cluster).approve},
		{"retry", 70, 3, oneOf(answers...), (*cluster).retry},
		{"abort", 25, 2, oneOf(answers...), (*cluster).abort},
		{"roll-back", 20, 2, onPool(answers), (*cluster).rollBack},
		{"paste-undo", 40, 2, nil, (*cluster).pasteUndo},
		{"undo", 35, 3, oneOf(answers...), (*cluster).undo},
		{
			"replace-pool", 20, 2,
			[][]string{{userPool, userPool, systemPool}, {size, versionOf}, soaks, answers},
			(*cluster).replacePool,
		},
		{"force", 10, 2, [][]string{{"1.32", "1.33"}, answers}, (*cluster).force},
		{"renew", 15, 2, [][]string{{certificates, principal}, answers}, (*cluster).renew},
		{"pause", 20, 2, oneOf(places...), (*cluster).pause},
		{"resume", 40, 2, oneOf(answers...), (*cluster).resume},
		{"power", 18, 3, [][]string{resources, powers, answers}, (*cluster).power},
		{"drift", 25, 2, [][]string{{"fix", "accept"}, answers}, (*cluster).resolveDrift},
		{"watch", 60, 5, nil, (*cluster).watchAzure},
		{"fix-policy", 25, 3, oneOf(places...), func(c *cluster, words []string) bool {
			return c.setPolicy([]string{words[0], "drift=fix"})
		}},
		{"adopt", 10, 1, nil, (*cluster).adopt},
		{"start-rollout", 30, 2, [][]string{requestWords, gates}, (*cluster).startRollout},
		{"steer-rollout", 35, 3, oneOf(actions...), (*cluster).steerRollout},
		{"undo-rollout", 20, 1, nil, (*cluster).undoRollout},

		// Others change Azure. See events_azure.go.
		{"portal-scale", 45, 3, onPool([]string{"1", "4", "10"}), (*cluster).scaleInPortal},
		{"portal-tag", 20, 1, oneOf("team", "audit"), (*cluster).tagInPortal},
		{"portal-ranges", 20, 2, oneOf("add", none), (*cluster).changeRangesInPortal},
		{"portal-add-pool", 30, 2, nil, (*cluster).addPoolInPortal},
		{"portal-delete-pool", 10, 1, onPool(), (*cluster).deletePoolInPortal},
		{"portal-upgrade", 20, 2, oneOf("control-plane", userPool), (*cluster).upgradeInPortal},
		{"portal-power", 8, 1, [][]string{resources, {"stop", "start", "start"}}, (*cluster).switchInPortal},
		{"autoscale", 30, 2, onPool(), (*cluster).autoscale},
		{"channel-upgrades", 30, 1, nil, (*cluster).upgradeByChannel},
		{"new-image", 45, 2, nil, (*cluster).releaseImage},
		{"rebuild", 3, 1, nil, (*cluster).rebuild},
		{"refresh", 70, 4, nil, (*cluster).refresh},
		{"switch", 30, 1, oneOf(switches...), (*cluster).flipSwitch},

		// Things go wrong. See events_faults.go.
		{"fail", 50, 3, [][]string{{"any", userPool}, failures, {"1", "4"}}, (*cluster).failOperations},
		{"preempt", 15, 2, oneOf("1", "4"), injecting(emulator.PreemptOperation)},
		{"hang", 25, 2, nil, (*cluster).hang},
		{"lose-answer", 20, 2, oneOf("1"), injecting(emulator.LoseAnswer)},
		{"drop-request", 10, 1, oneOf("1", "2"), injecting(emulator.Drop)},
		{"refuse", 15, 1, oneOf("400", "409", "429", "503"), (*cluster).refuseRequest},
		{"quota", 8, 1, oneOf("full", none), (*cluster).setQuota},
		{"kill-worker", 40, 3, oneOf("0", "0", "1", "2", "3", "5"), (*cluster).killWorker},
		{"kill-starter", 10, 1, nil, (*cluster).killStarter},
		{"end-run", 15, 1, oneOf("cancel", "terminate"), (*cluster).endRun},
		{"lose-temporal", 10, 1, nil, (*cluster).loseTemporal},
		{"defaults", 12, 1, oneOf("approval", "window", "freeze", none, none), (*cluster).changeDefaults},
		// These are not drawn like the others.
		{declare, apart, 1, oneOf(standardWords...), (*cluster).declare},
		{releaseHeld, apart, 1, oneOf(gates...), (*cluster).releaseHeld},
		{"new-patch", apart, 1, nil, (*cluster).releasePatch},
		{"attend", apart, 1, nil, (*cluster).attendAll},
		{daysPass, 15, 1, nil, func(*cluster, []string) bool { return true }},
	}
}

// none is the word for no value.
const none = "none"

func orNone(word string) string { return strings.TrimPrefix(word, none) }

func kindNamed(name string) *kind {
	return collect.Find(kinds, func(k kind) bool { return k.name == name })
}

func takeOver(channel string) func(*cluster, []string) bool {
	return func(c *cluster, _ []string) bool {
		c.seed(channel)
		c.begin(c.fullSpec(), true)
		// What is saved before the starter has seen the config is no edit of aksflow's.
		c.run(time.Second, func() bool { return c.config().Annotations[api.AnnotationRecord] != "" })
		return true
	}
}

func (c *cluster) create([]string) bool {
	c.begin(c.fullSpec(), false)
	return true
}

func (c *cluster) importCluster([]string) bool {
	c.seed("none")
	spec := c.reference()
	spec.Imported, c.imported = true, true
	c.begin(spec, false)
	return true
}
