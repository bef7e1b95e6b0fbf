package shipping

import (
	"fmt"
	"strings"
	"testing"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

func TestTheAdmissionPoliciesKeepEditorsFromApproving(t *testing.T) {
	t.Parallel()
	s := newSite(t, rig.Rancher215, "aksflow")
	s.guarded("--set=policies.trust-rancher=approvals")
	editor := s.hire("editor", "aksflow-operator", "owner", "credentials")
	approver := s.hire("approver", "aksflow-approver")
	both := s.hire("both", "aksflow-operator", "aksflow-approver", "owner", "credentials")
	newCluster := func(approval string) *rig.Cluster {
		return s.env.ActiveCluster(t, func(c *rig.Cluster) {
			c.Annotations = map[string]string{api.AnnotationApproval: approval}
		})
	}
	c := newCluster("required")
	editor.awaitPolicies(c)
	editor.aksflow(0, "upgrade", c.Name, "--to=1.30", "--yes")
	c.Reread()
	hash := c.WaitOutcome(api.OutcomeWaiting).Status.Held.Hash

	s.expectNoWayToApprove(editor, c, hash)
	s.expectGuardedRollouts(editor, approver)
	s.expectGuardedStandards(editor, approver)
	s.expectGuardedReleases()
	s.expectGuardedCredentials(c)
	s.hire("viewer", "aksflow-viewer").isRefused("cannot patch", onConfig(c, api.AnnotationPaused+"=true")...)
	s.hire("restorer", "aksflow-operator").run(onConfig(c, api.AnnotationRecord+"-", "--dry-run=server")...)
	approver.isRefused("must be your own name",
		onConfig(c, api.AnnotationApprove+"="+hash, api.AnnotationApprovedBy+"="+both.name)...)
	approver.isRefused("the verb loosen", onConfig(c, api.AnnotationApproval+"=none")...)
	c.ExpectWrites()

	rig.ExpectText(t, approver.aksflow(0, "status", c.Name), hash, "upgrade the control plane",
		"Edited by "+editor.name+"\n")
	rig.ExpectText(t, approver.aksflow(0, "approve", c.Name, "--hash", hash, "--reason=CHG-1234"),
		"kubernetesVersion: 1.29.0 → 1.30", "Approved.")
	if held := c.WaitSettled().Status.Held; held != nil {
		t.Errorf("a settled cluster holds %+v", held)
	}
	s.waitHistory(c, "Edited by "+editor.name+". Approved by "+approver.name+". Reason: CHG-1234")

	s.expectAnotherPerson(editor, approver, both, newCluster("other-person"))
}

func (s *site) waitHistory(c *rig.Cluster, fragment string) {
	s.t.Helper()
	rig.Eventually(s.t, func() error {
		history := s.env.Paste(s.t, "aksflow history "+c.Name)
		return rig.Unless(strings.Contains(history, fragment), "the history lacks %q:\n%s", fragment, history)
	})
}

func (s *site) expectNoWayToApprove(editor person, c *rig.Cluster, hash string) {
	rig.ExpectText(s.t, editor.aksflow(1, "approve", c.Name, "--yes"), "needs the verb approve")
	rig.ExpectText(s.t, editor.aksflow(1, "set", c.Name, "--policy=approval=none", "--yes"), "the verb loosen")
	for _, loose := range []string{"--policy=approval=none", "--policy=approval-"} { // On the config, and in Rancher.
		rig.ExpectText(s.t, editor.aksflow(1, "set", c.Name, "--tag=half=made", loose, "--yes"), "the verb loosen")
		if tags := rig.SpecOf(s.t, c.Management().Spec).Tags; tags["half"] != "" {
			s.t.Errorf("a set with %s was refused, and has edited the tags: %q", loose, tags)
		}
	}
	for _, on := range []func(*rig.Cluster, ...string) []string{onConfig, inRancher} {
		editor.isRefused("needs the verb approve", on(c, api.AnnotationApprove+"="+hash)...)
		editor.isRefused("the verb loosen", on(c, api.AnnotationApproval+"= None")...)
		editor.isRefused("must keep the earlier editors", on(c, api.AnnotationEditedBy+"=admin")...)
		editor.run(on(c, api.AnnotationApproval+"=other-person", api.AnnotationSafeguards+"=strict",
			api.AnnotationDeletion+"=protect", "--dry-run=server")...)
	}
	editor.isRefused("the verb loosen", inRancher(c, api.AnnotationApproval+"-")...)
	for _, loose := range []string{
		"trust-rancher=none", "window=always", "freeze=none", "safeguards=standard", "preflight=off",
		"deletion=delete", "deletion=orphan",
	} {
		editor.isRefused("the verb loosen", onConfig(c, api.AnnotationPrefix+loose)...)
	}
	for _, forged := range []string{
		api.AnnotationRecord + "-", api.AnnotationRecord + `={"version":1}`, edit.AnnotationEdits + "=[]",
	} {
		editor.isRefused("only aksflow may write", onConfig(c, forged)...)
	}
	editor.isRefused("the verb loosen", "patch", "akscc", c.Name, "--namespace="+rig.Namespace, "--type=merge",
		`--patch={"metadata":{"ownerReferences":null}}`)
}

func (s *site) expectGuardedRollouts(editor, approver person) {
	other := s.env.ActiveCluster(s.t, func(c *rig.Cluster) {
		c.Annotations = map[string]string{api.AnnotationApproval: "required"}
	})
	other.Label("env", "dev")
	editor.aksflow(0, "rollout", "start", "q1", "--tag=team=shop", "--stage=env=dev", "--approval", "--yes")
	s.env.WaitRollout(s.t, "q1", v1alpha1.Waiting, "needs approval")
	rig.ExpectText(s.t, editor.aksflow(1, "rollout", "approve", "q1"), "needs the verb approve")
	onRollout := []string{"annotate", "--overwrite", "aksro", "q1", "--namespace=" + rig.Namespace}
	editor.isRefused("needs the verb approve", append(onRollout, api.AnnotationApprovedBy+".1="+editor.name)...)
	approver.isRefused("must be your own name", append(onRollout, api.AnnotationApprovedBy+".1="+editor.name)...)
	approver.aksflow(0, "rollout", "approve", "q1", "--reason=CHG-1")
	done := s.env.WaitRollout(s.t, "q1", v1alpha1.Completed, "")
	rig.ExpectText(s.t, done.Status.Stages[0].Approval.By, approver.name)
	s.waitHistory(other, "Edited by "+editor.name+". Rollout q1")

	// aksflow has no more right to loosen a safeguard than the editor has.
	editor.aksflow(0, "rollout", "start", "q2", "--policy=approval=none", "--stage=env=dev", "--yes")
	s.env.WaitRollout(s.t, "q2", v1alpha1.Halted, "Kubernetes refuses the edit")
}

func (s *site) expectGuardedStandards(editor, approver person) {
	create := func(p person, spec, refusal string) {
		s.t.Helper()
		_, err := p.try("---\n{apiVersion: aksflow.io/v1alpha1, kind: Standard, metadata: {name: owned, annotations: {"+
			api.AnnotationEditedBy+": '"+p.name+"'}}, spec: "+spec+"}", "create", "-f", "-", "--namespace="+rig.Namespace)
		if (err == nil) != (refusal == "") || err != nil && !strings.Contains(err.Error(), refusal) {
			s.t.Errorf("creating %s: got %v, want %q", spec, err, refusal)
		}
	}
	const owned = "{selector: {matchLabels: {env: dev}}, " +
		"require: {tags: {owner: a}, policies: {deletion: protect}}, schedule: always}"
	s.kubectl.run("create", "clusterrole", "standards", "--verb=create", "--resource=standards.aksflow.io")
	create(approver, owned, "cannot create")
	create(s.hire("writer", "aksflow-viewer", "standards"), owned, "needs the right to create Rollouts")
	create(editor, "{require: {policies: {approval: none}}}", "requiring approval may loosen a safeguard")
	create(editor, "{require: {removePolicies: [window]}}", "requiring window may loosen a safeguard")
	create(editor, owned, "")
	rig.Eventually(s.t, func() error {
		_, err := editor.try("", "wait", "--for=condition=Ready", "aksro/owned-1", "--namespace="+rig.Namespace)
		return err
	})
	if author := s.env.Rollout(s.t, "owned-1").Annotations[api.AnnotationEditedBy]; author != editor.name {
		s.t.Errorf("the rollout's author is %q", author)
	}
	member := s.env.Rollout(s.t, "owned-1").Spec.Standard.Clusters[0]
	rig.ExpectText(s.t, editor.aksflow(1, "standard", "exempt", "owned", member, "--until=2999-01-01", "--reason=x"),
		"an exemption needs the verb loosen")
	s.hire("colleague", "aksflow-operator").aksflow(0, "standard", "suspend", "owned")
}

func (s *site) expectGuardedCredentials(c *rig.Cluster) {
	tenant := s.hire("tenant", "aksflow-operator", "owner")
	s.kubectl.run("create", "clusterrole", "creator", "--verb=create", "--resource=aksclusterconfigs")
	s.kubectl.run("create", "rolebinding", "creator", "--clusterrole=creator", "--serviceaccount=default:tenant",
		"--namespace=default")
	create := func(credential string) error {
		_, err := tenant.try(
			"apiVersion: aks.cattle.io/v1\nkind: AKSClusterConfig\nmetadata: {name: own}\n"+
				"spec: {azureCredentialSecret: '"+credential+"'}",
			"create", "--dry-run=server", "--filename=-")
		return err
	}
	rig.Eventually(s.t, func() error { return create("default:own") })
	rig.ExpectText(s.t, fmt.Sprint(create(c.Spec.AzureCredentialSecret)), "a Secret that you may read")
	const swap = `{"metadata":{"annotations":{"` + api.AnnotationEditedBy + `":null}},"spec":{"aksConfig":{"azureCredentialSecret":"cattle-global-data:cc-other"}}}`
	swapping := []string{
		"patch", "clusters.management.cattle.io", c.Name, "--type=merge", "--patch=" + swap, "--dry-run=server",
	}
	tenant.isRefused("a Secret that you may read", swapping...)
	s.hire("reader", "aksflow-viewer", "owner", "credentials").run(swapping...)
}

func (s *site) expectAnotherPerson(editor, approver, both person, c *rig.Cluster) {
	t := s.t
	both.aksflow(0, "upgrade", c.Name, "--to=1.30", "--yes")
	both.run(onConfig(c, api.AnnotationApproval+"=required")...)
	editor.aksflow(0, "set", c.Name, "--tag=later=edit", "--yes") // It must not hide the first editor.
	c.Reread()
	hash := c.WaitOutcome(api.OutcomeWaiting).Status.Held.Hash
	c.WaitMessage("needs approval by somebody other than " + both.name + " and " + editor.name)
	rig.ExpectText(t, both.aksflow(1, "approve", c.Name, "--yes"), "another person must approve")
	for _, approval := range [][]string{
		inRancher(c, api.AnnotationApprove+"="+hash, api.AnnotationApprovedBy+"="+both.name),
		onConfig(c, api.AnnotationApprove+"="+hash+" @nameless"),
		onConfig(c, api.AnnotationApprove+"="+hash, api.AnnotationApprovedBy+"="+both.name),
	} {
		both.run(approval...)
		c.Reread()
		c.WaitOutcome(api.OutcomeWaiting)
	}
	c.ExpectWrites("PatchTags")
	approver.aksflow(0, "approve", c.Name, "--yes")
	c.WaitSettled()

	// This server adds no names, so an edit by kubectl has none.
	rig.Eventually(t, func() error {
		return rig.Unless(c.Management().Annotations[api.AnnotationEditedBy] == "",
			"the editors' names outlast their update")
	})
	c.WaitApplied()
	both.run(editInRancher(c, `{"kubernetesVersion":"1.31"}`)...)
	editor.aksflow(0, "set", c.Name, "--tag=later=again", "--yes")
	c.Reread()
	c.WaitOutcome(api.OutcomeWaiting)
	rig.ExpectText(t, approver.aksflow(1, "approve", c.Name, "--yes"), "an edit came without its author's name")
}

func TestAServerWithMutatingPoliciesAddsTheCallersName(t *testing.T) {
	t.Parallel()
	s := newSite(t, rig.Rancher214, "aksflow", "feature-gates=MutatingAdmissionPolicy=true",
		"runtime-config=api/beta=true")
	s.guarded("--set=policies.approval=other-person")
	editor, approver := s.hire("editor", "aksflow-operator", "aksflow-approver", "owner"),
		s.hire("approver", "aksflow-approver")
	c := s.env.ActiveCluster(t, rig.Created)
	editor.awaitPolicies(c)
	const names = `--output=jsonpath={.metadata.annotations.audit\.aksflow\.io/edited-by}`
	for _, name := range policy.Edits {
		rig.Eventually(t, func() error {
			got, err := editor.try("", onConfig(c, name+"=x", "--dry-run=server", names)...)
			return rig.Unless(got == editor.name, "a change to %s is signed %q: %v", name, got, err)
		})
	}

	editor.run(editInRancher(c, `{"kubernetesVersion":"1.30.0"}`)...)
	editor.run(inRancher(c, api.AnnotationEditedBy+"-")...)
	c.Reread()
	hash := c.WaitOutcome(api.OutcomeWaiting).Status.Held.Hash
	editor.run(onConfig(c, api.AnnotationApprove+"="+hash, api.AnnotationApprovedBy+"="+approver.name)...)
	c.Reread()
	c.WaitOutcome(api.OutcomeWaiting)
	c.ExpectWrites()

	approver.run(onConfig(c, api.AnnotationApprove+"="+hash+" @again")...)
	c.WaitSettled()
	s.waitHistory(c, "Edited by "+editor.name+". Approved by "+approver.name+"\n")
}
