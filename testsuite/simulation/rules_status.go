package simulation

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/internal/status"
)

// noteReading keeps the cluster as somebody has just read it. It is empty if there was none.
func (c *cluster) noteReading(azure emulator.Cluster, byWorker bool) {
	c.readings = append(c.readings, azure)
	if byWorker {
		c.lastRead = azure
		accepted := azure.UID != "" && strings.Contains(c.both(api.AnnotationAcceptCluster), azure.UID)
		if accepted && c.uid != azure.UID { // It starts afresh, as an import.
			c.excuseAll()
			clear(c.upgraded)
			c.imported = true
		}
		if c.imported && !c.hasSettled { // All this came with the import.
			c.ours.Insert(azure.AuthorizedIPRanges...)
			c.ours.Insert(collect.Map(azure.Pools, func(p emulator.Pool) string { return p.Name })...)
		}
		if c.uid == "" || c.recordLost || accepted {
			c.uid = azure.UID
		}
	}
	for _, pool := range azure.Pools {
		if pool.State == succeeded {
			c.cameUp.Insert(pool.Name)
		}
	}
	c.noteMet(&azure)
	c.noteTried(&azure)
	for _, r := range c.rollouts {
		r.noteReading(c, &azure)
	}
}

// noteMet marks the asks that Azure has, with no operation running or failed.
func (c *cluster) noteMet(azure *emulator.Cluster) {
	var has facts
	for f, a := range c.asks {
		if !a.met && has == nil {
			has = factsInAzure(azure)
		}
		a.met = a.met || meets(azure, has, f, a.value())
	}
}

// meets reports whether a cluster, which has those facts, has a value and runs with it.
func meets(azure *emulator.Cluster, has facts, f field, value string) bool {
	pool, found := azure.Pool(f.pool)
	switch {
	case f.name == exists && value == "":
		return !found
	case f.name == image:
		return f.pool == "" || pool.NodeImage >= value && pool.State != upgrading && !pool.Mixed
	case f.name == versionOf && f.pool != "":
		return !isAbove(value, pool.CurrentVersion)
	case f.name == versionOf:
		return !isAbove(value, azure.CurrentVersion)
	}
	return has[f] == value || f.name == maintenance
}

// afterRun judges what a run has left.
func (c *cluster) afterRun(x *execution, outcome api.Outcome) {
	c.wakeRollouts()
	signal(c.rancherWake)
	config := c.config()
	if config == nil || config.DeletionTimestamp != nil {
		return
	}
	said := c.status()
	if said.State != outcome {
		return
	}
	c.protected = c.policy(api.AnnotationDeletion) == "protect" || c.protected && c.policy(api.AnnotationDeletion) == ""
	if outcome != api.OutcomeStopped && (x.run.Ticket.Fingerprint != "" || outcome == api.OutcomeSettled) {
		c.checkSeen(&said)
	}
	if !c.upToDate() {
		return
	}
	c.handled = c.wanted
	if outcome == api.OutcomeWaiting {
		c.closeMetAsks()
	}
	c.checkSettled()
}

// closeMetAsks forgets the fields that have landed while others wait. A later change in Azure is drift.
func (c *cluster) closeMetAsks() {
	unwell := func(p emulator.Pool) bool { return p.State != succeeded || standsInFor(p.Name) != "" }
	if c.lastRead.State != succeeded || c.lastRead.Stopped || slices.ContainsFunc(c.lastRead.Pools, unwell) {
		return
	}
	has := factsInAzure(&c.lastRead)
	maps.DeleteFunc(c.asks, func(f field, a *ask) bool {
		simple := f.name == count || f.name == ranges || strings.HasPrefix(f.name, tagPrefix)
		return simple && a.met && has[f] == a.value() && c.wanted[f] == a.value() && has[field{f.pool, stopped}] == ""
	})
}

// upToDate reports whether the last run was about all that people have saved.
func (c *cluster) upToDate() bool {
	config := c.config()
	if config == nil || config.DeletionTimestamp != nil || c.running() || !c.inSync() {
		return false
	}
	opened, err := configs.Open(config)
	if err != nil {
		return false
	}
	if c.story.Rancher {
		opened.Inherit(c.onRancher)
	}
	return opened.Current()
}

// checkSeen wants each thing that the status says of Azure in a reading from after aksflow's last write.
func (c *cluster) checkSeen(said *status.Status) {
	expect := func(what string, holds func(emulator.Cluster) bool) {
		if !slices.ContainsFunc(c.readings, holds) {
			c.breaks(ruleTruth, "%s is %s with %s, which Azure has not shown since the last write", c.name, said.State, what)
		}
	}
	if said.KubernetesVersion == "" || len(c.readings) == 0 && said.State != api.OutcomeSettled && c.hasFaults() {
		return
	}
	runs := func(said string, sent, current string) bool { return said == current || strings.HasPrefix(said, sent) }
	expect(fmt.Sprintf("%s and %d pools, %s", said.KubernetesVersion, len(said.Pools), said.Power),
		func(a emulator.Cluster) bool {
			return runs(said.KubernetesVersion, a.Version, a.CurrentVersion) && (said.Power == status.Stopped) == a.Stopped
		})
	for _, shown := range said.Pools {
		expect(fmt.Sprintf("the pool %+v", shown), func(a emulator.Cluster) bool {
			pool, found := a.Pool(shown.Name)
			return found && runs(shown.Version, pool.Version, pool.CurrentVersion) && shown.VMSize == pool.VMSize &&
				shown.Failed == hasFailed(pool.State) && (shown.Count == int64(pool.Count) || pool.Stopped || a.Stopped)
		})
	}
	if said.FailedPools != nil && said.Group() == status.GroupSettled {
		c.breaks(ruleTruth, "%s is listed as settled, with the failed pools %q", c.name, said.FailedPools)
	}
}

// checkSettled wants a cluster that has settled to have had all that was asked.
func (c *cluster) checkSettled() {
	config := c.config()
	if config == nil || config.Status.Phase != api.PhaseActive && !c.saysReady() || c.running() {
		return
	}
	if len(c.asks)+len(c.approved)+len(c.resends)+len(c.renewals) == 0 && c.hasSettled && !c.retried && !c.saysReady() ||
		!c.upToDate() {
		return
	}
	said := c.status()
	if said.State == api.OutcomeRunning { // Its run was ended a moment ago, and the starter has yet to look.
		return
	} else if said.State != api.OutcomeSettled {
		c.breaks(ruleTruth, "%s is %s, and its config says that it is active or Ready", c.name, said.State)
		return
	}
	azure, _ := c.inAzure()
	c.noteMet(&azure)
	for _, f := range slices.SortedFunc(maps.Keys(c.asks), compareFields) {
		if a := c.asks[f]; a.due && !a.met && !c.cannotHave(f, &azure, &said) {
			c.breaks(ruleTruth, "%s has settled, and its %s has never been %q", c.name, f, a.value())
		}
	}
	c.checkLongChanges(&azure)
	c.closeAsks(said.OwedImages)
}

func (c *cluster) saysReady() bool {
	config := c.config()
	ready := meta.FindStatusCondition(config.Status.Conditions, api.ConditionReady)
	return ready != nil && ready.Status == "True" && ready.ObservedGeneration == config.Generation
}

// cannotHave reports whether the manual lets a cluster settle without a field's value.
func (c *cluster) cannotHave(f field, azure *emulator.Cluster, said *status.Status) bool {
	pool, found := azure.Pool(f.pool)
	switch {
	case f.pool != "" && f.name != exists && (!found || pool.State == deleting):
		return true
	case f.name == exists && c.replacements[f.pool] != nil && c.asks[f].value() == "": // Its copy has gone.
		return !c.inAzureHas(c.partner(f.pool)) || poolIn(&c.saved, c.partner(f.pool)) == nil || c.forgotten
	case f.name == count:
		return pool.EnableAutoScaling || pool.Stopped || c.asks[field{f.pool, autoscaling}] != nil
	case f.name == ranges: // An import's first empty list removes only what Rancher showed.
		return c.imported && c.story.Rancher && c.asks[f].value() == ""
	case f.name == versionOf && isAbove(factsInAzure(azure)[f], c.asks[f].value()):
		return true
	case f.name == versionOf && pool.FailedAlone && !c.written.Has(f.pool): // Somebody else's operation has failed on it.
		return slices.Contains(said.FailedPools, f.pool)
	case f.name == exists && !c.ours.Has(f.pool): // No spec that listed it has settled.
		return slices.Contains(said.ForeignPools, f.pool)
	case f.name == autoscaling: // New bounds are no request to turn it on again.
		return !pool.EnableAutoScaling && c.asks[f].handled+c.asks[f].from+c.asks[f].previous() != ""
	case f.name == versionOf && !c.upgraded.Has(f.pool) && !isAbove(c.asks[f].value(), factsInAzure(azure)[f]):
		return azure.State != upgrading && pool.State != upgrading // Somebody else's upgrade to that version has failed.
	case f.name == versionOf: // A later edit has given the control plane a lower patch.
		return f.pool != "" && isAbove(c.asks[f].value(), azure.Version) && !isAbove(c.wanted[f], azure.Version)
	case f.name == image:
		return slices.Contains(said.OwedImages, f.pool) || pool.NodeImage >= c.asks[f].value() ||
			strings.Contains(c.both(api.AnnotationRollback), f.pool+"=")
	}
	return false
}
