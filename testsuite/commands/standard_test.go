package commands

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/internal/standard"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// standardFor returns a Standard for the clusters, which has the first one's name.
func standardFor(t *testing.T, spec string, clusters ...*rig.Cluster) (manifest string) {
	t.Helper()
	label(t, clusters...)
	return fmt.Sprintf("apiVersion: aksflow.io/v1alpha1\nkind: Standard\nmetadata: {name: %s, namespace: %s}\n"+
		"spec: {selector: {matchLabels: {test: %[1]s}}, %[3]s}\n", clusters[0].Name, rig.Namespace, spec)
}

func (w watched) apply(t *testing.T, manifest string) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "standard.yaml")
	rig.Must(t, os.WriteFile(file, []byte(manifest), 0o600))
	w.Paste(t, "kubectl apply -f "+file)
}

// waitStandard waits until its status has every fragment.
func (w watched) waitStandard(t *testing.T, name string, fragments ...string) {
	t.Helper()
	rig.Eventually(t, func() error {
		var s v1alpha1.Standard
		err := w.Kube.Get(t.Context(), client.ObjectKey{Namespace: rig.Namespace, Name: name}, &s)
		said := fmt.Sprintf("%s %+v", standard.Message(&s), s.Status.Clusters)
		lacks := func(fragment string) bool { return !strings.Contains(said, fragment) }
		return errors.Join(err, rig.Unless(!slices.ContainsFunc(fragments, lacks), "the Standard lacks %q: %s", fragments,
			said))
	})
}

func (w watched) judgesByAzure(t *testing.T) {
	sh := shellIn(t, w.Env)
	has, lacks := w.ActiveCluster(t), w.ActiveCluster(t, func(c *rig.Cluster) { c.Spec.Tags["owner"] = "platform" })
	has.InPortal(http.MethodPatch, "", `{"tags":{"Owner":"platform"}}`)
	lacks.InPortal(http.MethodPatch, "", `{"tags":{"owner":"=1+1 <b>|"}}`)
	manifest := standardFor(t, `require: {tags: {owner: platform}}`, has, lacks)
	sh.piping(manifest).run(exitChanges, "plan", "-f", "-", "--exit-code").has("met by 1 of 2", "update tags")
	w.apply(t, manifest)
	w.waitStandard(t, has.Name, "met by 1 of 2", "it only reports")
	w.receiver.Wait(t, "/ops", "io.aksflow.standard", "It is not met by "+lacks.Spec.ClusterName)
	sh.run(exitChanges, "standard", "status", has.Name, "--exit-code").has(`tags.owner is "=1+1 <b>|", not "platform"`)
	sh.run(0, "standard", "status", has.Name, "-o", "markdown").has("<b>\\|")
	sh.run(0, "standard", "status", has.Name, "-o", "csv").has(has.Spec.ClusterName + ",met,,")
	sh.run(0, "status", lacks.Name).has("Standard:       " + has.Name + " (unmet): tags.owner")

	sh.run(exitError, "standard", "exempt", has.Name, lacks.Name, "--until=2020-01-01", "--reason=x").has("has passed")
	sh.run(0, "standard", "exempt", has.Name, lacks.Spec.ClusterName, "--until=2999-01-01", "--reason=CHG-1")
	w.waitStandard(t, has.Name, "exempt until 2999-01-01: CHG-1")
	sh.run(0, "standard", "status", has.Name, "--exit-code")
	sh.run(0, "standard", "run", has.Name).has("there is no cluster to change")
	sh.piping(manifest).run(0, "plan", "-f", "-", "--exit-code", "-o", "markdown").
		has("### Standard "+has.Name, "met by 1 of 2 clusters (exempt: 1)")
	sh.run(0, "standard", "exempt", has.Name, lacks.Name, "--end")
	sh.run(exitError, "standard", "exempt", has.Name, lacks.Name, "--end").has("has no exemption")

	w.apply(t, strings.Replace(strings.Replace(manifest, "name: ", "name: other-", 1), "platform", "shop", 1))
	w.waitStandard(t, has.Name, "the Standard other-"+has.Name+" asks for another value of tags.owner")
	w.waitStandard(t, "other-"+has.Name, "the Standard "+has.Name+" asks for another value")
	sh.run(0, "standard", "run", has.Name).has("there is no cluster to change")
	lacks.ExpectWrites()
	w.Paste(t, "kubectl delete aksstd -n "+rig.Namespace+" other-"+has.Name)
	sh.run(0, "standard", "run", has.Name).has("Rollout " + has.Name + "-1 has been created")
	w.waitStandard(t, has.Name, "met by 2 of 2")
	lacks.ExpectWrites("PatchTags")
	has.ExpectWrites()
}

func (w watched) catchesUp(t *testing.T) {
	sh := shellIn(t, w.Env)
	dev, prod, paused, behind := w.ActiveCluster(t), w.ActiveCluster(t), w.ActiveCluster(t), w.ActiveCluster(t)
	dev.Label("env", "dev")
	paused.Annotate(api.AnnotationPaused, "true")
	behind.Sub.Configure(func(s *emulator.Settings) {
		s.Versions = []emulator.Version{{Minor: "1.29", Patches: []string{"1.29.0"}}}
	})
	w.apply(t, standardFor(t, `require: {kubernetesVersion: 1.29.7, controlPlaneOnly: true}, schedule: always,
  stages: [{name: dev, selector: {matchLabels: {env: dev}}}, {name: prod}]`, dev, prod, paused, behind))
	w.waitStandard(t, dev.Name, "met by 2 of 4", "pending: 1", "it is paused", "its region does not offer 1.29.7",
		"No rollout can")
	sh.run(0, "resume", paused.Name, "--yes")
	w.waitStandard(t, dev.Name, "met by 3 of 4")
	w.WaitRollout(t, dev.Name+"-2", v1alpha1.Completed, "2 of 2")
	dev.ExpectWrites("PutCluster")
	sh.run(0, "rollout", "start", "borrowed", "--stages-from", dev.Name, "--tag=a=b",
		"--dry-run").has("Stage prod: 3 clusters")
	sh.run(0, "upgrade", prod.Name, "--to", "stable", "--dry-run").has("1.34.2")
	sh.run(0, "versions", prod.Name).has("is the next to leave support")
}

func (w watched) yieldsToAConflict(t *testing.T) {
	sh, dev, prod := shellIn(t, w.Env), w.ActiveCluster(t), w.ActiveCluster(t)
	dev.Label("env", "dev")
	manifest := standardFor(t, `require: {tags: {owner: platform}, policies: {deletion: protect}},
  stages: [{name: dev, selector: {matchLabels: {env: dev}}}, {name: prod, approval: true}]`, dev, prod)
	w.apply(t, manifest)
	sh.run(0, "standard", "run", dev.Name)
	w.WaitRollout(t, dev.Name+"-1", v1alpha1.Waiting, "Stage prod needs approval")
	w.apply(t, strings.Replace(strings.Replace(manifest, "name: ", "name: other-", 1), "platform", "shop", 1))
	w.waitStandard(t, dev.Name, prod.Spec.ClusterName, "asks for another value")
	sh.run(0, "rollout", "approve", dev.Name+"-1")
	w.WaitRollout(t, dev.Name+"-1", v1alpha1.Completed, "1 skipped")
	prod.ExpectWrites()
	sh.run(0, "rollout", "report", dev.Name+"-1", "-o", "csv").has("aksflow.io/deletion,,protect")
}

func (w watched) stopsTrying(t *testing.T) {
	sh, c := shellIn(t, w.Env), w.ActiveCluster(t)
	w.apply(t, standardFor(t, `require: {tags: {owner: platform}}`, c))
	for i := range 3 {
		sh.run(0, "standard", "run", c.Name)
		w.WaitRollout(t, fmt.Sprint(c.Name, "-", i+1), v1alpha1.Completed, "1 of 1")
		c.Edit(func(spec *api.Spec) { delete(spec.Tags, "owner") })
		c.WaitSettled()
	}
	w.waitStandard(t, c.Name, "contested", "the tag owner was changed back 3 times", "has stopped trying")
}

func (w watched) stopsFightingAzure(t *testing.T) {
	sh, c := shellIn(t, w.Env), w.ActiveCluster(t, func(c *rig.Cluster) { c.Spec.Tags["owner"] = "platform" })
	c.Annotate(api.AnnotationApproval, "other-person")
	w.apply(t, standardFor(t, `require: {tags: {owner: platform}, policies: {approval: required}}`, c))
	w.waitStandard(t, c.Name, "met by 1 of 1")
	for i := range 3 {
		c.InPortal(http.MethodPatch, "", `{"tags":{"owner":"shop"}}`)
		sh.run(0, "standard", "run", c.Name)
		w.WaitRollout(t, fmt.Sprint(c.Name, "-", i+1), v1alpha1.Completed, "1 of 1")
	}
	c.InPortal(http.MethodPatch, "", `{"tags":{"owner":"shop"}}`)
	w.waitStandard(t, c.Name, "contested", "changed back")
	rig.ExpectText(t, c.Config().Annotations[api.AnnotationApproval], "other-person")
}

func (w watched) namesMistakes(t *testing.T) {
	sh, c := shellIn(t, w.Env), w.ActiveCluster(t)
	manifest := standardFor(t, `require: {policies: {deletion: protcet}}, schedule: Tuesdays`, c)
	w.apply(t, manifest)
	w.waitStandard(t, c.Name, "spec.require.policies: ", "protcet", "spec.schedule: ")
	sh.run(exitError, "standard", "status", c.Name, "--exit-code")
	sh.piping(manifest).run(exitError, "validate", "-f", "-").has("spec.require.policies: ", "spec.schedule: ")
	sh.piping(standardFor(t, `require: {nodeImage: newest}, stages: [{name: a}, {name: a}]`, c)).
		run(exitError, "validate", "-f", "-").has("spec.require.nodeImage", "spec.stages[1].name")
	sh.run(0, "validate", "-f", "../../examples/standard-patched.yaml", "-f", "../../examples/standard-production.yaml")
}

func TestAnImageRolloutPassesAPausedUpgradeAndALateImageWaitsForAPerson(t *testing.T) {
	e := rig.Shared(t, rig.Plain)
	sh, dev, prod := shellIn(t, e), e.ActiveCluster(t), e.ActiveCluster(t)
	selector := label(t, dev, prod)
	dev.Label("env", "dev")
	release := func(image string, clusters ...*rig.Cluster) {
		for _, c := range clusters {
			c.Sub.Configure(func(s *emulator.Settings) { s.LatestNodeImage = "AKSUbuntu-2204gen2containerd-" + image })
		}
	}
	start := func(name string, flags ...string) {
		sh.run(0, append([]string{
			"rollout", "start", name + dev.Name, "-l", selector, "--stage=env=dev", "--stage=rest:",
			"--yes",
		}, flags...)...)
	}
	sh.run(0, "rollout", "start", "q"+dev.Name, "-l", selector, "--kubernetes=1.30", "--stage=rest:", "--approval",
		"--yes")
	e.WaitRollout(t, "q"+dev.Name, v1alpha1.Waiting, "needs approval")
	start("next", "--kubernetes=patch")
	e.WaitRollout(t, "next"+dev.Name, v1alpha1.Waiting, "changes kubernetesVersion of")
	release("202512.06.0", dev, prod)
	prod.Annotate(api.AnnotationFreeze, "2020-01-01..2999-01-01 UTC")
	start("image", "--node-image")
	e.WaitRollout(t, "image"+dev.Name, v1alpha1.Waiting, "Stage rest has 0 of 1 cluster done, and waits")
	release("202601.07.0", prod)
	prod.Annotate(api.AnnotationFreeze, "")
	prod.WaitMessage("no earlier stage of its rollout runs the node image AKSUbuntu-2204gen2containerd-202601.07.0")
	prod.ExpectWrites()
}
