package edit

import (
	"context"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/azure"
	"github.com/aksflow/aksflow/internal/collect"
	"github.com/aksflow/aksflow/internal/configs"
	"github.com/aksflow/aksflow/internal/inputs"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/rancher"
	"github.com/aksflow/aksflow/internal/specfile"
	"github.com/aksflow/aksflow/internal/status"
)

// previewEntry plans what applying an entry of a file does to a config.
func (e *Editor) previewEntry(ctx context.Context, v *Preview, live *configs.Config, s Subject) {
	v.Notes, v.Unknown = slices.Clone(s.Entry.Notes), s.Entry.Unknown
	if s.Entry.Fate == specfile.Deleted || s.Entry.Fate == specfile.Replaced {
		previewRemoval(v, live, s.Entry)
		return
	}
	config := withEntry(live, s.Entry)
	v.ClusterName = s.Entry.Spec.ClusterName
	if !v.New {
		v.Loosens = loosened(live, config)
	}
	v.Notes = append(v.Notes, v.Loosens...)
	if s.AmongMany && live.Settled() && !config.Edited() &&
		maps.Equal(config.PolicyAnnotations(), live.PolicyAnnotations()) {
		ctx = azure.FromList(ctx)
	}
	e.fill(ctx, v, config)
	if problem := v.problem(); problem != nil && v.New && v.Unknown != nil {
		v.note("it cannot be checked before every value is known: %v", problem)
		v.Failure, v.Error = "", ""
		v.Steps = []status.Step{{Kind: plan.CreateCluster, Risk: api.RiskHarmless, State: status.StepPending}}
	}
	if !v.New && len(v.Steps) > 0 {
		before, _ := e.plan(ctx, live) // If that fails after Azure was read, it has the drift all the same.
		v.Overwrites = v.overwritten(before.Findings, config)
		v.Notes = append(v.Notes, v.Overwrites...)
	}
}

// withEntry returns the config as it is once the entry has been applied, and has reached it.
func withEntry(live *configs.Config, entry *specfile.Entry) *configs.Config {
	onConfig, onRancher := policy.Controls(live.Annotations), policy.Controls(live.Record.Inherited)
	drop := func(from map[string]string, object metav1.Object) {
		for _, name := range rancher.AppliedAnnotations(object) {
			delete(from, name)
		}
	}
	switch {
	case entry.Fate != "": // Terraform sends all annotations at once.
		clear(onRancher)
	case entry.Home == specfile.InConfig:
		drop(onConfig, live.AKSClusterConfig)
	case entry.Home == specfile.InRancher && live.Cluster != nil:
		drop(onRancher, live.Cluster.Object())
	}
	config := live.Clone()
	config.Annotations = policy.Controls(collect.Merge(onConfig, entry.Annotations))
	config.Inherit(collect.Merge(onRancher, entry.RancherAnnotations))
	config.Edit(entry.Spec)
	return config
}

// overwritten returns a sentence for each field that has drifted, and that the steps give another value than Azure's.
func (v *Preview) overwritten(drift []plan.Finding, config *configs.Config) (sentences []string) {
	pol := config.Policy()
	for _, f := range drift {
		var asked api.Request
		plan.Ask(&asked, f.Field, config.Spec, &pol.Settings)
		value := asked.Apply[f.Field]
		stays := slices.ContainsFunc(v.findings, func(other plan.Finding) bool { return other.Field == f.Field }) ||
			strings.EqualFold(plan.Show(value), f.InAzure) || value == "" && !plan.IsEntry(f.Field)
		if !stays && slices.ContainsFunc(v.Steps, func(s status.Step) bool { return s.Pool == plan.PoolOf(f.Field) }) {
			sentences = append(sentences, "this overwrites a change that was made in Azure: "+f.String())
		}
	}
	return sentences
}

// previewRemoval plans the deletion of the object that has the spec.
func previewRemoval(v *Preview, config *configs.Config, entry *specfile.Entry) {
	v.Removed = true
	if entry.Fate == specfile.Replaced {
		v.note("Terraform cannot make this change in place, so it deletes the cluster in Rancher and creates another")
	}
	if v.New {
		v.Error = "it would be deleted, and no config for it was found"
		return
	}
	config.DeletionTimestamp = new(metav1.Now())
	result, err := inputs.PlanPlainDeletion(config)
	v.take(config, &result, err)
}
