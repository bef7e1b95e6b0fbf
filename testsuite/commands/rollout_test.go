package commands

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/inputs"
	"github.com/aksflow/aksflow/internal/rollout"
	"github.com/aksflow/aksflow/internal/rollout/driver"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// staged is one test's clusters, of which the last is prod and the others dev.
type staged struct {
	shell
	*rig.Env
	name, selector string
	clusters       []*rig.Cluster
}

func newStaged(t *testing.T, profile rig.Profile, size int) *staged {
	t.Helper()
	s := &staged{Env: rig.Shared(t, profile)}
	for i := range size {
		c := s.ActiveCluster(t)
		c.Label("env", map[bool]string{false: "dev", true: "prod"}[i == size-1])
		s.clusters = append(s.clusters, c)
	}
	s.shell, s.name, s.selector = shellIn(t, s.Env), "q-"+s.clusters[0].Name, label(t, s.clusters...)
	return s
}

func (s *staged) rollout(code int, verb string, args ...string) result {
	s.t.Helper()
	if verb == "start" {
		args = append(args, "-l", s.selector)
	}
	return s.run(code, append([]string{"rollout", verb, s.name, "-n", rig.Namespace}, args...)...)
}

func (s *staged) reaches(phase v1alpha1.Phase, fragment string) *v1alpha1.Rollout {
	s.t.Helper()
	return s.WaitRollout(s.t, s.name, phase, fragment)
}

func TestARolloutHaltsInDevGoesOnAfterARetryAndIsUndone(t *testing.T) {
	s := newStaged(t, rig.Rancher215, 3)
	first, second, prod := s.clusters[0], s.clusters[1], s.clusters[2]
	prod.Annotate(api.AnnotationApproval, "required")
	prod.WaitSettled()
	first.Sub.Inject(emulator.Fault{
		Effect: emulator.FailOperation, Kind: emulator.PutPool, Times: 1, Code: "UpgradeFailed", Message: "a | b " + markup,
	})
	start := []string{
		"--kubernetes", "1.30", "--tag", "quarter=1", "--setting", "cluster.sku.tier=Standard",
		"--stage", "env=dev", "--stage", "env=prod", "--approval", "--yes",
	}
	s.rollout(0, "start", start...).golden("rollout-start")
	s.rollout(exitError, "start", start...).has("already exists")
	s.rollout(exitFailed, "status", "--watch").has("Halted", "UpgradeFailed", "aksflow rollout retry")
	s.rollout(0, "status", "-o", "markdown").has("| STAGE | DONE | FAILED |", `a \| b`)
	second.ExpectWrites()
	prod.ExpectWrites()

	s.rollout(exitError, "retry", second.Name).has("nothing to try again")
	s.rollout(0, "retry")
	s.reaches(v1alpha1.Waiting, "Stage prod needs approval")
	prod.ExpectWrites()
	s.rollout(0, "approve", "--steps", "--yes").has("Stage prod of rollout", "upgrade node pool [np2]", "is approved")
	s.rollout(0, "status", "--watch").has("Completed with 3 of 3 clusters done")
	prod.ExpectWrites("PatchTags", "PutCluster", "PutCluster", "PutPool np1", "PutPool np2")
	s.rollout(exitError, "pause").has("has ended")

	prod.Annotate(api.AnnotationApproval, "")
	second.Reread()
	second.Edit(func(spec *api.Spec) { spec.Tags["quarter"] = "ours" })
	second.WaitSettled()
	s.rollout(0, "undo", "--yes").golden("rollout-undo")
	s.WaitRollout(t, s.name+"-undo", v1alpha1.Completed, "0 of 3 clusters done, 3 partial")
	for c, tag := range map[*rig.Cluster]string{first: "", second: "ours", prod: ""} {
		document, _ := c.Env.Azure.ClusterJSON(c.Sub.ID, c.Spec.ResourceGroup, c.Spec.ClusterName)
		if got := c.Azure(); got.Tags["quarter"] != tag || !strings.HasPrefix(got.Pools[1].CurrentVersion, "1.29") ||
			!strings.Contains(string(document), `"Free"`) {
			t.Errorf("after the undo, Azure has %s", document)
		}
	}
	s.run(0, "rollout", "list").has(s.name+"-undo", "Completed")
}

func TestAHaltedRolloutIsUndoneWithItsFailedPoolAndItsPools(t *testing.T) {
	s := newStaged(t, rig.Rancher214, 2)
	dev, prod := s.clusters[0], s.clusters[1]
	dev.Sub.Inject(emulator.Fault{
		Effect: emulator.FailOperation, Kind: emulator.PutPool, Pool: "np1", Times: 1, Code: "UpgradeFailed",
	})
	s.rollout(0, "start", "--kubernetes", "1.30", "--add-pool", "np3", "--vm-size", "Standard_DS2_v2", "--remove-pool",
		"np2", "--stage", "env=dev", "--stage", "env=prod", "--yes")
	s.reaches(v1alpha1.Halted, "UpgradeFailed")
	s.rollout(0, "undo", "--yes").has("roll back node pool [np1]")
	s.reaches(v1alpha1.Aborted, "0 of 2 clusters done, 1 failed")
	s.name += "-undo"
	s.reaches(v1alpha1.Halted, "Nothing rolls nodes or deletes until")
	s.rollout(0, "retry")
	s.reaches(v1alpha1.Completed, "1 partial") // Its control plane cannot go back.
	dev.ExpectPools("np1", "np2")
	if pool := dev.Azure().Pools[0]; pool.State != "Succeeded" || !strings.HasPrefix(pool.CurrentVersion, "1.29") {
		t.Errorf("the pool that failed is now %+v", pool)
	}
	prod.ExpectWrites()
}

// The second has read the cluster before the first one's edit, and writes after it.
func TestTwoDriversMakeOneEditAndKeepTheEarlierValues(t *testing.T) {
	e := rig.Shared(t, rig.Rancher215)
	c := e.ActiveCluster(t)
	reader, err := inputs.New(e.Kubernetes.Config, azure.Options{Endpoint: e.Azure.URL(), HTTP: e.Azure.Client()}, nil)
	rig.Must(t, err)
	r := &v1alpha1.Rollout{
		ObjectMeta: c.Config().ObjectMeta, Spec: v1alpha1.RolloutSpec{Change: &v1alpha1.Change{KubernetesVersion: "1.30"}},
	}
	member, allow := &v1alpha1.Member{Name: c.Name}, func(edit.Member) error { return nil }
	first, slow := driver.Store{Editor: edit.New(reader)}, *reader
	var overtake sync.Once
	slow.Kube = interceptor.NewClient(reader.Kube,
		interceptor.Funcs{Get: func(ctx context.Context, kube client.WithWatch, key client.ObjectKey, into client.Object,
			_ ...client.GetOption,
		) error {
			defer overtake.Do(func() { rig.Eventually(t, func() error { return first.TakeTurn(ctx, r, member, allow) }) })
			return kube.Get(ctx, key, into)
		}})
	rig.Must(t, driver.Store{Editor: edit.New(&slow)}.TakeTurn(t.Context(), r, member, allow))
	c.Reread()
	rig.ExpectText(t, c.Config().Annotations[edit.AnnotationEdits], `"before":"1.29.0"`)
}

func TestAMemberThatIsChangedBackInTheSoakFailsAndIsNotFoughtOver(t *testing.T) {
	s := newStaged(t, rig.Plain, 2)
	dev, prod := s.clusters[0], s.clusters[1]
	s.rollout(0, "start", "--pool", "np2", "--count", "5", "--stage", "env=dev", "--soak", "24h", "--stage",
		"rest:", "--yes")
	r := s.reaches(v1alpha1.Waiting, "must stay healthy until")
	r.Spec.Stages[0].Soak = nil
	rig.ExpectText(t, fmt.Sprint(s.Kube.Update(t.Context(), r)), "cannot be edited")

	s.StartRollout(t, s.name+"-next", v1alpha1.RolloutSpec{
		Change: &v1alpha1.Change{
			Tags:   map[string]*string{"next": new("1"), "Account Type": nil},
			Fields: map[api.Field]string{"nodePools.np2.count": "5"},
		},
		Stages: []v1alpha1.Stage{{Name: "all", Selector: rig.Selecting("test", dev.Name)}},
	})
	s.WaitRollout(t, s.name+"-next", v1alpha1.Waiting, "rollout "+s.name+" is open")

	dev.Edit(scale("np2", *rig.Pool(&dev.Spec, "np2").Count))
	s.reaches(v1alpha1.Halted, "the count of node pool np2 was changed back")
	dev.WaitSettled()
	dev.ExpectWrites("PutPool np2", "PutPool np2")
	s.rollout(0, "retry", dev.Spec.ClusterName).has("update node pool [np2]")
	s.reaches(v1alpha1.Waiting, "must stay healthy until")
	dev.ExpectWrites("PutPool np2", "PutPool np2", "PutPool np2")

	// Deleting it undoes nothing, and lets the next one start.
	prod.ExpectWrites()
	rig.Must(t, s.Kube.Delete(t.Context(), r))
	s.WaitRollout(t, s.name+"-next", v1alpha1.Completed, "2 of 2")
	dev.ExpectWrites("PutPool np2", "PutPool np2", "PutPool np2", "PatchTags")
	prod.ExpectCount("np2", 5)
}

// Until Rancher has passed an edit on, the config is as active as it was before. The test keeps it so.
func TestAnActiveFromBeforeTheEditIsNotDone(t *testing.T) {
	e := rig.Shared(t, rig.Rancher214)
	c := e.ActiveCluster(t)
	reader, err := inputs.New(e.Kubernetes.Config, azure.Options{}, nil)
	rig.Must(t, err)
	before := c.Config()
	hold := c.Hold(emulator.PutPool, "np2")
	defer hold.Remove()
	c.Edit(scale("np2", 3))
	reader.Kube = interceptor.NewClient(reader.Kube,
		interceptor.Funcs{Get: func(_ context.Context, _ client.WithWatch, _ client.ObjectKey, into client.Object,
			_ ...client.GetOption,
		) error {
			before.DeepCopyInto(into.(*api.AKSClusterConfig))
			return nil
		}})
	seen := driver.Store{Editor: edit.New(reader)}.Observe(t.Context(),
		&v1alpha1.Rollout{ObjectMeta: before.ObjectMeta}, c.Name, "")
	if before.Status.Phase != api.PhaseActive || seen.Condition != rollout.Working {
		t.Errorf("a config that is %s and lacks the edit is seen as %+v", before.Status.Phase, seen)
	}
}

func TestARolloutIsCheckedBeforeItStartsAndWaitsForAPausedMember(t *testing.T) {
	s := newStaged(t, rig.Plain, 2)
	dev, prod := s.clusters[0], s.clusters[1]
	s.rollout(exitError, "start", "--tag", "a=b", "--stage", "env=devv", "--yes").has("stage devv selects no cluster")
	s.rollout(exitError, "start", "--tag", "a=b", "--stage", "", "--yes").has("it is empty")
	s.rollout(exitError, "start", "--tag", "a=b", "--stage", "env=dev", "--soak", "soon").has("such as")
	s.rollout(exitFailed, "start", "--kubernetes", "1.99", "--stage", "env!=prod", "--yes").has("would fail",
		"1.99 is not offered", "leaves out "+prod.Name)

	dev.Annotate(api.AnnotationPaused, "true")
	dev.WaitSettled()
	printed := s.rollout(0, "start", "--add-ip", "192.0.2.0/24", "--stage", "env=dev", "--stage", "env=prod",
		"--dry-run", "-o", "yaml")
	s.piping("\ufeff"+strings.ReplaceAll(printed.stdout, "\n", "\r\n")+"---\n").run(0, "rollout", "start",
		"-f", "-", "--yes").has("would wait for it")
	s.reaches(v1alpha1.Waiting, "it is paused")
	s.rollout(0, "pause")
	s.rollout(0, "skip", dev.Name)
	s.reaches(v1alpha1.Paused, "")
	prod.ExpectWrites()
	s.rollout(0, "resume")
	s.reaches(v1alpha1.Waiting, "because no cluster of stage dev is done")
	s.rollout(0, "approve")
	s.rollout(0, "status", "--watch").has("1 of 2 clusters done, 0 failed and 1 skipped")
	dev.ExpectWrites()
	prod.ExpectWrites("PutCluster")
}

func TestThePreviewCountsTheQuotaOfMembersThatRunTogether(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	first, second := e.ActiveCluster(t), e.NewCluster(t, emulator.Settings{})
	second.Sub, second.Spec.AzureCredentialSecret = first.Sub, first.Spec.AzureCredentialSecret
	second.Create()
	second.WaitSettled()
	first.Sub.Configure(func(s *emulator.Settings) { s.VCPUQuota = map[string]int{"standardDSv5Family": 12} })
	shellIn(t, e).run(0, "rollout", "start", "big", "-n", rig.Namespace, "--add-pool", "big", "--vm-size",
		"Standard_D8s_v5", "--stage", label(t, first, second), "--max-parallel", "2", "--dry-run").
		has("2 clusters at once need 16 more vCPUs of standardDSv5Family", "12 are free")
}
