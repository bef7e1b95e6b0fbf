package faults_test

import (
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// A job is something that a user asks of one cluster.
type job struct {
	// fresh says that the cluster is not to exist beforehand.
	fresh bool
	// prepare, if set, is an edit that has to settle first.
	prepare func(*api.Spec)
	ask     func(*rig.Cluster)
	// writes are what Azure must accept for it, each once and in this order.
	writes []string
	// pools are what Azure has in the end; none if the cluster is gone.
	pools []string
}

// setUp returns a cluster that is ready to be asked.
func (j job) setUp(t *testing.T, env *rig.Env) *rig.Cluster {
	t.Helper()
	// So that a change of tags is an operation too, and can be held.
	c := env.NewCluster(t, emulator.Settings{AsyncTags: true})
	if j.fresh {
		return c
	}
	c.Start()
	if j.prepare != nil {
		c.Edit(j.prepare)
		c.WaitSettled()
	}
	c.Forget()
	return c
}

// expectDone waits for the job's end, and checks that no write was left out or repeated.
func (j job) expectDone(t *testing.T, c *rig.Cluster) {
	t.Helper()
	if j.pools == nil {
		waitDeleted(t, c)
	} else {
		waitAtRest(t, c)
		c.ExpectPools(j.pools...)
	}
	expectAccepted(t, c, j.writes...)
}

var bothPools = []string{"np1", "np2"}

// editing returns the job of an edit that leaves the example with its two pools.
func editing(change func(*api.Spec), writes ...string) job {
	return job{ask: func(c *rig.Cluster) { c.Edit(change) }, writes: writes, pools: bothPools}
}

func (j job) leaving(pools ...string) job {
	j.pools = pools
	return j
}

func (j job) after(prepare func(*api.Spec)) job {
	j.prepare = prepare
	return j
}

func setTag(s *api.Spec)         { s.Tags["team"] = "shop" }
func raiseVersion(s *api.Spec)   { s.KubernetesVersion = "1.30.0" }
func addPool(s *api.Spec)        { s.NodePools = append(s.NodePools, sandbox.Pool("np3", 1)) }
func dropPool(s *api.Spec)       { rig.DropPool(s, "np2") }
func scalePool(s *api.Spec)      { rig.Pool(s, "np2").Count = new(int64(4)) }
func upgradePool(s *api.Spec)    { rig.Pool(s, "np2").OrchestratorVersion = "1.30.0" }
func restrictAccess(s *api.Spec) { s.AuthorizedIPRanges = []string{"203.0.113.0/24"} }

var (
	creation = job{
		fresh: true, ask: func(c *rig.Cluster) { c.Create() },
		writes: []string{"PutResourceGroup", "PutCluster"}, pools: bothPools,
	}
	deletion   = job{ask: func(c *rig.Cluster) { c.Delete() }, writes: []string{"DeleteCluster"}}
	monitoring = editing(func(s *api.Spec) { s.Monitoring = new(true) }, "PutWorkspace", "PutCluster", "PutRule",
		"PutAssociation")

	// longEdit has one step in each of four stages.
	longEdit = editing(func(s *api.Spec) {
		setTag(s)
		raiseVersion(s)
		addPool(s)
		dropPool(s)
	}, "PatchTags", "PutCluster", "PutPool np3", "DeletePool np2").leaving("np1", "np3")

	rotation = job{
		ask: func(c *rig.Cluster) {
			c.Annotate(api.AnnotationRotation, "allow")
			c.Edit(func(s *api.Spec) { rig.Pool(s, "np2").VMSize = "Standard_D4s_v3" })
		},
		writes: []string{"PutPool np2tmp", "DeletePool np2", "PutPool np2", "DeletePool np2tmp"}, pools: bothPools,
	}

	imageUpgrade = job{
		ask: func(c *rig.Cluster) {
			c.Sub.Configure(func(s *emulator.Settings) {
				// Otherwise a preempted upgrade is finished by another kind of write.
				s.LatestNodeImage, s.VersionSwitchesAtEnd = "AKSUbuntu-2204gen2containerd-202601.07.0", true
			})
			c.Annotate(api.AnnotationNodeImage, "1")
		},
		writes: []string{"UpgradeNodeImage np1", "UpgradeNodeImage np2"}, pools: bothPools,
	}
	stopping = job{ask: func(c *rig.Cluster) {
		c.Annotate(api.AnnotationPower, "stopped")
	}, writes: []string{"StopCluster"}, pools: bothPools}

	approvedRemoval = job{
		ask: func(c *rig.Cluster) {
			c.Annotate(api.AnnotationApproval, "required")
			c.Edit(dropPool)
			c.Annotate(api.AnnotationApprove, c.WaitHeld().Hash)
		},
		writes: []string{"DeletePool np2"}, pools: []string{"np1"},
	}
)

// A write is one request to Azure, within the job that calls for it.
type write struct {
	job
	name string
	kind emulator.Kind
	pool string
}

// everyWrite has each kind of write that aksflow makes.
var everyWrite = []write{
	{creation, "creating the resource group", emulator.PutResourceGroup, ""},
	{creation, "creating the cluster", emulator.PutCluster, ""},
	{editing(setTag, "PatchTags"), "tagging", emulator.PatchTags, ""},
	{editing(func(s *api.Spec) {
		s.HTTPApplicationRouting = new(true)
	}, "PutCluster"), "enabling routing", emulator.PutCluster, ""},
	{monitoring, "creating the workspace", emulator.PutWorkspace, ""},
	{monitoring, "enabling monitoring", emulator.PutCluster, ""},
	{editing(restrictAccess, "PutCluster"), "setting IP ranges", emulator.PutCluster, ""},
	{editing(raiseVersion, "PutCluster"), "upgrading the control plane", emulator.PutCluster, ""},
	{editing(addPool, "PutPool np3").leaving("np1", "np2", "np3"), "adding a pool", emulator.PutPool, "np3"},
	{editing(scalePool, "PutPool np2"), "updating a pool", emulator.PutPool, "np2"},
	{editing(upgradePool, "PutPool np2").after(raiseVersion), "upgrading a pool", emulator.PutPool, "np2"},
	{editing(dropPool, "DeletePool np2").leaving("np1"), "deleting a pool", emulator.DeletePool, "np2"},
	{rotation, "adding a rotation's stand-in", emulator.PutPool, "np2tmp"},
	{rotation, "deleting a rotated pool", emulator.DeletePool, "np2"},
	{rotation, "adding a rotated pool again", emulator.PutPool, "np2"},
	{rotation, "deleting a rotation's stand-in", emulator.DeletePool, "np2tmp"},
	{imageUpgrade, "upgrading a node image", emulator.UpgradeNodeImage, "np2"},
	{stopping, "stopping the cluster", emulator.StopCluster, ""},
	{approvedRemoval, "an approved step", emulator.DeletePool, "np2"},
	{deletion, "deleting the cluster", emulator.DeleteCluster, ""},
}

// prerequisite reports whether the write only makes way for one on the cluster.
// It has no operation of its own to hold or preempt.
func (w write) prerequisite() bool {
	return w.kind == emulator.PutResourceGroup || w.kind == emulator.PutWorkspace
}

// hold keeps the write's step from ending.
func (w write) hold(c *rig.Cluster) *emulator.Injection {
	if w.prerequisite() {
		return c.Hold(emulator.PutCluster, "")
	}
	return c.Hold(w.kind, w.pool)
}
