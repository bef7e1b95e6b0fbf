package commands

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/fleet"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// repository is a folder of clusters, as a team keeps it in Git.
type repository struct {
	shell
	*rig.Env
	folder string
}

func exportTo(t *testing.T, e *rig.Env, selector string) repository {
	t.Helper()
	r := repository{shellIn(t, e), e, t.TempDir()}
	r.run(0, "export", "-l", selector, "--dir", r.folder)
	return r
}

func (r repository) path(c *rig.Cluster) string {
	return filepath.Join(r.folder, c.Spec.ClusterName+".yaml")
}

func (r repository) replace(c *rig.Cluster, old, with string) {
	r.t.Helper()
	data, err := os.ReadFile(r.path(c))
	rig.Must(r.t, err)
	rig.ExpectText(r.t, string(data), old)
	rig.Must(r.t, os.WriteFile(r.path(c), []byte(strings.ReplaceAll(string(data), old, with)), 0o600))
}

func (r repository) apply() { r.Paste(r.t, "kubectl apply -f "+r.folder) }

func (r repository) plan(code int, flags ...string) result {
	r.t.Helper()
	return r.run(code, append([]string{"plan", "-f", r.folder}, flags...)...)
}

func TestAMergeGoesFromItsPlanThroughAHeldRolloutToTheReport(t *testing.T) {
	s := newStaged(t, rig.Plain, 12)
	failing, edited, prod := s.clusters[0], s.clusters[1], s.clusters[11]
	git := exportTo(t, s.Env, s.selector)
	for _, c := range s.clusters {
		git.replace(c, "metadata:\n", "metadata:\n  annotations: {aksflow.io/approval: required}\n")
		git.replace(c, "kubernetesVersion: 1.29.0", "kubernetesVersion: 1.29.7")
	}
	git.plan(0, "-o", "markdown", "--fail-on", "deletes,loosens").has("### Rolls nodes: 12 clusters", "an approval")
	git.plan(exitGated, "--fail-on", "disrupts").has("--fail-on disrupts stops at")
	git.apply()
	s.rollout(exitError, "start", "--held", "--tag=a=b", "--stage=rest:").has("takes no other change")
	s.rollout(0, "start", "--held", "--reason=CHG-7", "--stage=env=dev", "--approval", "--max-parallel=100%",
		"--stage=env=prod", "--approval", "--yes").
		has("Stage dev: 11 clusters", "upgrade the control plane to 1.29.7")
	s.reaches(v1alpha1.Waiting, "Stage dev needs approval")

	git.replace(edited, "kubernetesVersion: 1.29.7", "kubernetesVersion: 1.30.0")
	git.apply()
	edited.WaitMessage("1.30.0")
	failing.Sub.Inject(emulator.Fault{
		Effect: emulator.FailOperation, Kind: emulator.PutCluster, Times: 1,
		Code: "UpgradeFailed",
	})
	s.rollout(0, "approve", "--reason=CHG-8")
	s.reaches(v1alpha1.Halted, "2 clusters failed in stage dev")
	s.rollout(0, "status").has("its held steps have changed since the rollout began")
	s.rollout(0, "skip", edited.Name)
	s.rollout(0, "retry", failing.Name)
	s.reaches(v1alpha1.Waiting, "Stage prod needs approval")
	prod.ExpectWrites()
	s.rollout(0, "approve", "--reason==CHG-9")
	s.reaches(v1alpha1.Completed, "11 of 12 clusters done, 0 failed and 1 skipped")
	edited.ExpectWrites()
	prod.ExpectWrites("PutCluster")
	s.rollout(exitError, "undo", "--yes").has("Take the change back where it was made")

	rig.Eventually(t, func() error { // Temporal lists a run a moment after it has ended.
		report := decode[fleet.Audit](s.rollout(0, "report", "-o", "json"))
		confirmed := collect.Filter(report.Members, func(m fleet.AuditedMember) bool {
			return !m.Ended.IsZero() && len(m.Approvals) == 1 && slices.Equal(m.Changes, []fleet.AuditedChange{
				{Resource: "the cluster", Field: "kubernetesVersion", Before: "1.29.0", After: "1.29.7", Confirmed: true},
			})
		})
		return rig.Unless(len(confirmed) == 11, "the report is %+v", report)
	})
	s.rollout(0, "status", "-o", "markdown").has("Steps approved: ", "CHG-7", "CHG-8", "UpgradeFailed", "): skipped")
	rows, err := csv.NewReader(strings.NewReader(s.rollout(0, "report", "-o", "csv").stdout)).ReadAll()
	rig.Must(t, err)
	rig.ExpectText(t, strings.Join(rows[12], ","), prod.Name, "'=CHG-9,", "CHG-7", "1.29.0,1.29.7,true")
	s.run(0, "history", prod.Name, "-o", "csv").has(",prod,", "'=CHG-9")
	s.withoutTemporal().run(0, "rollout", "report", s.name, "-o", "csv").has("no value is confirmed",
		"1.29.0,1.29.7,false")
	s.name += "-again"
	s.rollout(exitFailed, "start", "--held", "--stage=env=prod", "--yes").has("does not have " + edited.Spec.ClusterName)
	s.selector += ",env=prod"
	s.rollout(0, "start", "--held", "--stage=rest:", "--yes").has("No rollout is needed")
}

func TestAHeldRolloutHaltsIfTheMergeIsRevertedAndEndsIfNothingIsHeld(t *testing.T) {
	s := newStaged(t, rig.Plain, 2)
	dev, prod := s.clusters[0], s.clusters[1]
	s.StartRollout(t, s.name+"-early", v1alpha1.RolloutSpec{
		Change: &v1alpha1.Change{Held: true}, Stages: []v1alpha1.Stage{{
			Name:     "all",
			Selector: rig.Selecting("test", dev.Name),
		}},
	})
	s.WaitRollout(t, s.name+"-early", v1alpha1.Completed, "0 of 0")
	for _, c := range s.clusters {
		c.Annotate(api.AnnotationApproval, "required")
		c.Annotate(api.AnnotationFreeze, "2020-01-01..2999-01-01 UTC")
		c.Annotate(api.AnnotationSettings, "cluster: {oidcIssuerProfile: {enabled: true}}")
	}
	s.rollout(0, "start", "--held", "--stage=env=dev", "--stage=env=prod", "--yes").has("(cannot be undone",
		"or a freeze")
	s.reaches(v1alpha1.Waiting, "there is a freeze")
	dev.Annotate(api.AnnotationSettings, "")
	s.reaches(v1alpha1.Halted, "was changed back")
	if approval := prod.Config().Annotations[api.AnnotationApprove]; approval != "" {
		t.Errorf("prod has the approval %s", approval)
	}
}

func TestAnExportChangesNothingAndAPlanNamesWhatAFileTakesAway(t *testing.T) {
	for _, profile := range []rig.Profile{rig.Plain, rig.Rancher215} {
		t.Run(string(profile), func(t *testing.T) {
			e := rig.Shared(t, profile)
			c, other := e.ActiveCluster(t), e.ActiveCluster(t)
			sh := shellIn(t, e)
			sh.edit(c, 0, "set", "--policy=deletion=protect", "--policy=window=Sat 02:00-06:00 UTC")
			c.WaitSettled()
			c.InPortal(http.MethodPut, "", `{"location":"eastus","sku":{"name":"Base","tier":"Standard"},"properties":{}}`)
			c.ScaleInPortal("np2", 5)
			c.AddForeignPool("gpu")
			c.Forget()
			git := exportTo(t, e, label(t, c, other))
			git.replace(c, "tier: Standard", "tier: Standard")
			git.run(exitError, "export", c.Name, "--dir", git.folder).has("pass --overwrite", "accepts this drift")
			for _, one := range []*rig.Cluster{c, other} {
				git.replace(one, "  labels:\n", "  labels:\n    kustomize.toolkit.fluxcd.io/name: "+c.Name+"\n")
			}
			git.plan(0, "--exit-code")
			git.apply()
			c.Reread()
			c.WaitSettled()
			c.ExpectWrites()

			clone := sh.run(0, "export", c.Name, "--as", "copy-of-"+c.Name, "--region", "West Europe")
			clone.has("aksflow.io/deletion: protect", "Sat 02:00-06:00 UTC", "tier: Standard", "westeurope",
				"cannot be copied")
			sh.piping(clone.stdout).run(exitChanges, "plan", "-f", "-", "--exit-code").has("create the cluster")
			sh.run(exitError, "export", c.Name, "--as", other.Spec.ClusterName, "--resource-group",
				other.Spec.ResourceGroup).has("already")

			if profile != rig.Plain { // As the export has advised.
				c.Annotate(api.AnnotationWindow, "")
			}
			c.ScaleInPortal("np2", 7)
			git.replace(c, "count: 5", "count: 6")
			git.replace(c, "    aksflow.io/window: Sat 02:00-06:00 UTC\n", "")
			rig.Must(t, os.Remove(git.path(other)))
			for _, format := range [][]string{nil, {"-o", "markdown"}, {"-o", "json"}} {
				git.plan(exitGated, append(format, "--fail-on", "deletes")...).has("this loosens the safeguard window",
					"this overwrites a change that was made in Azure: count of node pool [np2]", "no file has it",
					"--fail-on deletes stops at "+other.Spec.ClusterName)
			}
			git.plan(0, "--fail-on", "deletes", "--prune=false")
			git.plan(exitGated, "--fail-on", "overwrites", "--prune=false")
			git.plan(exitError, "-f", git.path(c)).has("is also in")
		})
	}
}

func TestAPlanOfTerraformNamesDeletionsAndUnknownValues(t *testing.T) {
	e := rig.Shared(t, rig.Rancher215)
	shop, old := e.ActiveCluster(t), e.ActiveCluster(t)
	data, err := os.ReadFile("../../internal/specfile/testdata/terraform/plan.json")
	rig.Must(t, err)
	var plan map[string]json.RawMessage
	var changes []json.RawMessage
	rig.Must(t, errors.Join(json.Unmarshal(data, &plan), json.Unmarshal(plan["resource_changes"], &changes)))
	const fresh, gone, updated = 0, 2, 5
	input := strings.NewReplacer("1.33.2", "1.30.0", `"c-shop"`, strconv.Quote(shop.Name), `"c-old"`, strconv.Quote(old.Name),
		"cattle-global-data:cc-shop", shop.Spec.AzureCredentialSecret, `"dns_prefix":"shop"`, `"dns_prefix":"`+shop.Spec.DNSPrefix+`"`,
		`"name":"shop"`, `"name":"`+shop.Spec.ClusterName+`"`, `"resource_group":"shop"`, `"resource_group":"`+shop.Spec.ResourceGroup+`"`,
	).Replace(fmt.Sprintf(`{"format_version":"1.2","planned_values":{},"configuration":%s,"resource_changes":[%s,%s,%s]}`,
		plan["configuration"], changes[fresh], changes[gone], changes[updated]))
	shellIn(t, e).piping(input).run(0, "plan", "-f", "-", "-o", "markdown").has("### Deletes the cluster: 1 cluster",
		"### New: 1 cluster",
		"tags, vm_size of the new node pool [extra]", "delete node pool [np2]")
	shellIn(t, e).piping(`{"format_version":"1.2","planned_values":{}}`).run(0, "plan", "-f", "-", "--exit-code").has("changes no AKS cluster")
}
