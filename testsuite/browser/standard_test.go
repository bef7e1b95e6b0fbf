//go:build browser

package browser

import (
	"testing"
	"time"

	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

func TestThePageShowsWhoMeetsAStandard(t *testing.T) {
	e := rig.Private(t, rig.Plain.Options())
	e.Operate(t, rig.Operator{WatchPeriod: time.Second})
	owned := func(owner string) *rig.Cluster {
		return e.ActiveCluster(t, func(c *rig.Cluster) { c.Spec.Tags["owner"] = owner })
	}
	good, bad := owned("platform"), owned("<b>x</b>")
	_, address := serve(t, e.Environ())
	p := openBrowser(t)
	p.open(address)
	p.follow("Standards", "There are no Standards")

	s := &v1alpha1.Standard{Spec: v1alpha1.StandardSpec{
		Require: v1alpha1.Change{Tags: map[string]*string{"owner": new("platform")}},
	}}
	s.Namespace, s.Name = rig.Namespace, "owned"
	rig.Must(t, e.Kube.Create(t.Context(), s))
	p.await("It is met by 1 of 2 clusters")
	p.look("standards")
	p.follow("owned", good.Name, `tags.owner is "<b>x</b>", not "platform"`, "None, so it only reports")
	p.look("standard")
	p.follow("unmet", bad.Name)
	if p.has(good.Name) == nil {
		t.Error("the filter shows a cluster that meets it")
	}
	p.follow(bad.Spec.ClusterName, "Standards that it does not meet")
	p.follow("owned", "What it requires")
	e.Paste(t, "aksflow standard run owned")
	p.await("It is met by 2 of 2 clusters", "Completed")
	p.follow("owned-1", "It is for the Standard owned")
}
