package faults_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// An episode takes a cluster at rest through something done behind aksflow's
// back, and back to rest. In between, active rightly does not mean that Azure
// has all that the spec lists, so the episode is its own judge.
func (o *owner) episode() string {
	o.rest()
	o.Spec = o.Config().Spec
	story := pick(o.random, o.losePool, o.stopPool, o.replaceCluster, o.applyOldCopy, o.upgradeImages, o.stopAndStart)()
	o.rest()
	select {
	case <-o.verdicts:
	default:
	}
	return story
}

func (o *owner) rest() *configs.Config {
	rig.Eventually(o.t, func() error { return rig.Unless(!o.Azure().Busy, "an operation is still running") })
	return o.WaitOutcome(api.OutcomeSettled)
}

// editSomethingElse starts a run that has no business with any pool.
func (o *owner) editSomethingElse() {
	o.sideEdits++
	o.Edit(func(s *api.Spec) { s.Tags = toggled(s.Tags, "Account Type", o.sideEdits, true) })
}

// userPool returns a pool that the edits own and Azure has, adding one if need be.
func (o *owner) userPool() string {
	name := pick(o.random, userPools...)
	o.Edit(addUserPool(name, 2, "Standard_DS2_v2"))
	o.rest()
	return name
}

func (o *owner) losePool() string {
	name := o.userPool()
	path := o.Azure().ID + "/agentPools/" + name
	before, err := o.Sub.Outside(http.MethodGet, path, "")
	rig.Must(o.t, err)
	rig.Must(o.t, o.Sub.RemovePool(o.Spec.ResourceGroup, o.Spec.ClusterName, name))
	o.editSomethingElse()
	rig.ExpectText(o.t, strings.Join(o.rest().Record.Report.Drift, "; "), "["+name+"] is in the spec, but was deleted")
	if _, back := o.Azure().Pool(name); back {
		o.t.Errorf("the pool %s came back unasked", name)
	}

	if pick(o.random, false, true) {
		o.Annotate(api.AnnotationRetry, o.Config().ResourceVersion)
		return "lose " + name + ", and retry"
	}
	body, err := jsonpatch.MergePatch(before, []byte(`{"properties":{"nodeImageVersion":null}}`))
	rig.Must(o.t, err)
	rig.Eventually(o.t, func() error {
		pool, _ := o.Azure().Pool(name)
		if pool.State != "Succeeded" && !o.Azure().Busy { // A fault may preempt it.
			_, err = o.Sub.Outside(http.MethodPut, path, string(body))
			rig.Must(o.t, err)
		}
		return rig.Unless(pool.State == "Succeeded", "the pool %s is %q", name, pool.State)
	})
	return "lose " + name + ", and make it again outside"
}

func (o *owner) stopPool() string {
	name := o.userPool()
	before, _ := o.Azure().Pool(name)
	o.WaitApplied()
	rig.Must(o.t, o.Sub.SetPoolStopped(o.Spec.ResourceGroup, o.Spec.ClusterName, name, true))
	o.Forget()
	if pick(o.random, false, true) {
		rig.Must(o.t, o.Env.Rancher.Refresh(o.t.Context(), o.Name))
	}
	o.editSomethingElse()
	o.rest()
	rig.Must(o.t, o.Sub.SetPoolStopped(o.Spec.ResourceGroup, o.Spec.ClusterName, name, false))
	o.editSomethingElse()
	o.rest()
	if slices.Contains(o.Writes(), "PutPool "+name) {
		o.t.Errorf("the pool %s was written to, though it was only stopped and started", name)
	}
	o.Edit(onPool(name, func(_ *api.Spec, p *api.NodePool) { p.Count = new(int64(before.Count)) }))
	return "stop and start " + name
}

func (o *owner) replaceCluster() string {
	rig.Must(o.t, o.Sub.ReplaceCluster(o.Spec.ResourceGroup, o.Spec.ClusterName))
	o.Forget()
	o.editSomethingElse()
	o.WaitFailure(api.OutcomeBlocked, "another cluster has its name now")
	o.ExpectWrites()
	o.Annotate(api.AnnotationAcceptCluster, o.Azure().UID)
	return "replace the cluster, and accept it"
}

func (o *owner) applyOldCopy() string {
	saved := o.liveConfig()
	o.editSomethingElse()
	o.rest()
	o.Overwrite(func(config *api.AKSClusterConfig) { config.Annotations, config.Spec = saved.Annotations, saved.Spec })
	o.Edit(func(s *api.Spec) { *s = *saved.Spec.DeepCopy() }) // A restore brings Rancher's cluster back too.
	o.rest()
	if differences := o.differences(saved.Spec); differences != nil {
		o.t.Errorf("after an old copy was applied, %s", strings.Join(differences, "; "))
	}
	return fmt.Sprint("apply the copy of generation ", saved.Generation)
}

func (o *owner) upgradeImages() string {
	image := "AKSUbuntu-2204gen2containerd-202601.07." + o.Config().ResourceVersion
	o.Sub.Configure(func(s *emulator.Settings) { s.LatestNodeImage = image })
	before := o.Azure()
	o.Annotate(api.AnnotationNodeImage, image)
	o.rest()
	for _, pool := range o.Azure().Pools {
		if old, _ := before.Pool(pool.Name); old.State == "Succeeded" &&
			(pool.NodeImage != image || pool.NodeRolls != old.NodeRolls+1) {
			o.t.Errorf("the pool %s has the image %s, after %d rolls",
				pool.Name, pool.NodeImage, pool.NodeRolls-old.NodeRolls)
		}
	}
	return "upgrade the node images"
}

func (o *owner) stopAndStart() string {
	name := o.userPool()
	before, _ := o.Azure().Pool(name)
	prefix := pick(o.random, "", name+"=")
	o.Annotate(api.AnnotationPower, prefix+"stopped")
	o.rest()
	if pool, _ := o.Azure().Pool(name); !pool.Stopped && !o.Azure().Stopped {
		o.t.Errorf("nothing is stopped by %sstopped", prefix)
	}
	o.WaitApplied()
	rig.Must(o.t, o.Env.Rancher.Refresh(o.t.Context(), o.Name))
	o.Annotate(api.AnnotationPower, prefix+"running")
	o.rest()
	if pool, _ := o.Azure().Pool(name); pool.Stopped || o.Azure().Stopped || pool.Count != before.Count {
		o.t.Errorf("the pool had %d nodes, and is now %+v", before.Count, pool)
	}
	o.Annotate(api.AnnotationPower, "")
	o.Edit(onPool(name, func(_ *api.Spec, p *api.NodePool) { p.Count = new(int64(before.Count)) }))
	return "stop and start by " + prefix + "stopped"
}
