package simulation

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
)

// observe lets the oracle see a request to Azure, which send makes.
func (p *process) observe(r *http.Request, send func() emulator.Entry) {
	_, rest, _ := strings.Cut(r.URL.Path, "/managedClusters/")
	name, _, _ := strings.Cut(rest, "/")
	c := p.cluster(name)
	if c == nil {
		if request := send(); request.Kind == emulator.ListClusters && request.Accepted {
			for _, c := range p.clusters {
				azure, _ := c.inAzure()
				c.noteReading(azure, false)
			}
		}
		return
	}
	before, _ := c.inAzure()
	switch request := send(); {
	case request.Kind == emulator.GetCluster, request.Kind == emulator.GetPool:
		if request.Accepted || request.Status == http.StatusNotFound {
			sameCluster := request.Kind == emulator.GetCluster || before.UID == c.lastRead.UID // A pool does not tell.
			c.noteReading(before, p.name == "worker" && sameCluster)
		}
	case !request.Kind.IsWrite():
	case !request.Accepted:
		c.logf("Azure turns away %s %s %s: %d %s", request.Kind, c.name, request.Pool, request.Status, request.Code)
	default:
		after, _ := c.inAzure()
		w := write{c, request, before, after, factsInAzure(&before), factsInAzure(&after)}
		w.judge()
		c.readings = nil
	}
}

// write is one that Azure has accepted, with the cluster before and after it.
type write struct {
	*cluster
	request       emulator.Entry
	before, after emulator.Cluster
	was, is       facts
}

func (w *write) judge() {
	fields := changed(w.was, w.is)
	w.logf("WRITE %s %s %s %v", w.request.Kind, w.name, w.request.Pool, collect.Map(fields, func(f field) string {
		return fmt.Sprintf("%s: %s→%s", f, w.was[f], w.is[f])
	}))
	if w.lastRead.UID != w.uid && w.lastRead.UID != "" {
		w.breaks(ruleHarm, "%s is another cluster by now, and gets a %s", w.name, w.request.Kind)
	}
	if w.request.Kind == emulator.Abort {
		if w.both(api.AnnotationAbort) == "" {
			w.breaks(ruleAsked, "nobody has asked for the abort on %s", w.name)
		}
		return
	}
	if w.policy(api.AnnotationPaused) == "true" {
		w.breaks(ruleHeld, "%s is paused, and gets a %s", w.name, w.request.Kind)
	}
	switch {
	case w.request.Kind == emulator.DeleteCluster:
		w.judgeClusterDeletion()
	case w.request.Kind == emulator.RotateCertificates, w.request.Kind == emulator.ResetPrincipal:
		w.judgeRenewal()
	case w.before.ID == "":
		w.judgeClusterCreation()
	default:
		w.judgeFields(fields)
		w.judgeForce()
		w.judgeTried()
		w.judgeDrains()
	}
	w.notePossessions()
	if w.request.Kind != emulator.PatchTags {
		w.written.Insert(w.request.Pool)
	}
}

func (w *write) judgeClusterCreation() {
	if w.imported || w.uid != "" && w.cameUp.Len() > 0 {
		w.breaks(ruleAsked, "nobody has asked to create %s", w.name)
	}
	w.uid, w.lastRead = "", emulator.Cluster{}
	for _, pool := range w.after.Pools {
		w.written.Insert(pool.Name)
	}
}

func (w *write) judgeClusterDeletion() {
	_, wanted := w.spec()
	deletion := w.policy(api.AnnotationDeletion)
	switch {
	case wanted, w.imported, deletion == "protect", deletion == "orphan":
		w.breaks(ruleHarm, "%s is deleted, with the deletion policy %q", w.name, deletion)
	case w.protected && deletion == "" && w.approvals("") == nil:
		w.breaks(ruleHarm, "%s is deleted, and nobody has lifted its protection", w.name)
	case w.cameUp.Len() > 0:
		w.judgeRisk("", "is deleted")
	}
}

// judgeFields wants an ask for each field that has changed.
func (w *write) judgeFields(fields []field) {
	pool := w.request.Pool
	switch w.request.Kind {
	case emulator.UpgradeNodeImage:
		if all := w.asks[field{"", image}]; all != nil && w.asks[field{pool, image}] == nil { // It has come since.
			w.allow(field{pool, image}, all.value())
		}
		if w.asks[field{pool, image}] == nil && w.resends[pool] == 0 {
			w.breaks(ruleAsked, "nobody has asked for an image for pool %s of %s", pool, w.name)
		}
	case emulator.PutMaintenance, emulator.DeleteMaintenance:
		if w.asks[field{"", maintenance}] == nil {
			w.breaks(ruleAsked, "nobody has asked for the %s on %s", w.request.Kind, w.name)
		}
	case emulator.DeletePool:
		w.judgePoolDeletion(pool)
		return
	case emulator.PutPool:
		if _, had := w.before.Pool(pool); !had {
			w.judgePoolCreation(pool)
			return
		}
	}
	repeats := fields == nil && w.before.Forced == w.after.Forced &&
		(w.request.Kind == emulator.PutPool || w.request.Kind == emulator.PutCluster)
	if repeats && !w.written.Has(pool) && w.resends[pool] == 0 && !w.retried {
		w.breaks(ruleAsked, "nobody has asked to send %s %s again", w.name, pool)
	}
	for _, f := range fields {
		if !w.asked(f, w.is[f]) {
			w.breaks(ruleAsked, "nobody has asked to change the %s of %s from %q to %q", f, w.name, w.was[f], w.is[f])
		}
		if old, _ := w.before.Pool(f.pool); f.name == stopped && old.Stopped && hasFailed(old.State) {
			w.cameUp.Delete(f.pool) // It has no workloads until it has started.
		}
		if f.name == versionOf {
			w.upgraded.Insert(f.pool)
		}
		switch {
		case f == field{"", versionOf}:
			w.judgeRisk("", "is upgraded")
		case f.name == ranges && w.is[f] == "":
			w.judgeRisk("", "is opened to everyone")
			if !w.ours.HasAll(w.lastRead.AuthorizedIPRanges...) && w.approvals("") == nil {
				w.breaks(ruleHarm, "%s loses ranges that are not ours, and is opened with no approval", w.name)
			}
		case f.name == count && w.policy(api.AnnotationSafeguards) == "strict" && w.scalesDown(f.pool):
			w.judgeRisk(f.pool, "is scaled down")
		}
	}
}

func (w *write) scalesDown(name string) bool {
	read, _ := w.lastRead.Pool(name)
	pool, _ := w.after.Pool(name)
	return pool.Count < read.Count && !pool.Stopped && !read.Stopped
}

// asked reports whether a field may get a value.
func (w *write) asked(f field, value string) bool {
	a := w.asks[f]
	switch {
	case f.name == stopped:
		return w.mayBe(f.pool, value != "") || hasFailed(w.before.State) && w.resends[""] > 0
	case a != nil && slices.Contains(a.values, value), w.movesLoad(f, value):
		return true
	case f.name == ranges: // An empty list removes only those that were known.
		return a != nil && slices.Contains(a.values, "") &&
			sets.New(w.before.AuthorizedIPRanges...).HasAll(w.after.AuthorizedIPRanges...)
	case f.name == versionOf:
		onTheWay := func(asked string) bool { return !isAbove(value, asked) && !isAbove(w.was[f], value) }
		return a != nil && slices.ContainsFunc(a.values, onTheWay) || w.retried && f.pool != "" && w.wanted[f] != "" &&
			onTheWay(w.wanted[f]) || w.onChannel && f.pool != "" && value == w.is[field{"", versionOf}] &&
			w.asked(field{"", versionOf}, value)
	case standsInFor(f.pool) != "":
		return w.rotates(f.pool)
	case f.name == count || f.name == autoscaling:
		return w.rotates(f.pool) || w.followsBounds(f) || w.changes(field{f.pool, stopped})
	}
	return false
}

// followsBounds reports whether a count changes only to be within the autoscaler's new bounds.
func (w *write) followsBounds(f field) bool {
	pool, _ := w.after.Pool(f.pool)
	return f.name == count && w.asks[field{f.pool, autoscaling}] != nil && pool.EnableAutoScaling &&
		(pool.Count == pool.MinCount || pool.Count == pool.MaxCount)
}

func (w *write) changes(f field) bool { return w.was[f] != w.is[f] }

// notePossessions makes ours what the write has added.
func (w *write) notePossessions() {
	for _, pool := range w.after.Pools {
		if _, had := w.before.Pool(pool.Name); !had {
			w.ours.Insert(pool.Name)
			w.cameUp.Delete(pool.Name)
		}
	}
	w.ours = w.ours.Union(sets.New(w.after.AuthorizedIPRanges...).Delete(w.before.AuthorizedIPRanges...))
}
