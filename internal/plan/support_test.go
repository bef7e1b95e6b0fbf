package plan_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/aks"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
)

func TestAFreezeHoldsWhatAWindowWould(t *testing.T) {
	frozen := func(s *scene) {
		s.Policy = must(policy.Parse(map[string]string{
			api.AnnotationFreeze: "2026-06-01..2026-06-07 in Europe/Berlin",
		}, nil))
		s.Spec.Tags["team"] = "b"
		s.drop("work")
	}
	tags := `update tags (tags[team]: "a" → "b")`
	tell(t, []story{
		{
			name: "until its end", given: frozen, stages: []string{tags}, held: []string{"delete work"},
			then: func(t *testing.T, p plan.Plan, _ api.Record) {
				equal(t, "the message", p.Hold.Progress("c-1").Message("c-1"), "Waiting for cluster [c-1] to delete node "+
					"pool [work]: there is a freeze, so it starts Mon 8 Jun 2026 00:00 CEST")
			},
		},
		{
			name:   "unless an approval overrides it",
			given:  after(frozen, func(s *scene) { s.approve(policy.NowSuffix) }),
			stages: []string{tags, "delete work"},
		},
	})
}

func TestTheOutlookOfAVersion(t *testing.T) {
	t.Parallel()
	s := newScene()
	s.Region.Releases[0].Standard, s.Region.Releases[1].Standard = false, false
	for _, c := range []struct {
		version  string
		longTerm bool
		want     string
	}{
		{"1.32.7", false, "supported [1.32.9 1.33.5]"},
		{"1.34.2", false, "supported []"},
		{"1.30.6", false, "unsupported [1.31.13]"},
		{"1.30.6", true, "long-term [1.30.14 1.31.13 1.32.9 1.33.5]"},
	} {
		s.Observed.KubernetesVersion, s.Observed.LongTermSupport = c.version, c.longTerm
		support, upgrades := aks.Outlook(s.Observed.Seen(), s.Region)
		equal(t, "the outlook of "+c.version, fmt.Sprintf("%s %v", support, upgrades), c.want)
	}
}

func TestAnImagesNameTellsItsAgeAndItsRetirement(t *testing.T) {
	t.Parallel()
	for image, want := range map[string]string{
		"AKSUbuntu-2204gen2containerd-202511.07.0":     "2025-11-07 [{Ubuntu 22.04 2027-06-30 [work]}]",
		"AKSUbuntu-1604-2020.06.10":                    "2020-06-10 []",
		"AKSAzureLinux-V2gen2-202409.23.0":             "2024-09-23 [{Azure Linux 2 2025-11-30 [work]}]",
		"AKSWindows-2019-containerd-17763.6293.240911": "2024-09-11 [{Windows Server 2019 2026-03-01 [work]}]",
		"custom": "0001-01-01 []",
	} {
		cluster := &aks.Cluster{Pools: []aks.Pool{{NodePool: api.NodePool{Name: "work"}, NodeImage: image}}}
		equal(t, image, fmt.Sprintf("%s %v", aks.ImageDate(image).Format(time.DateOnly), aks.Retiring(cluster)), want)
	}
}

func TestOneRoleGrantsWhatAnotherExcludes(t *testing.T) {
	t.Parallel()
	actions := plan.ActionsOf(plan.DeletePool, plan.StopCluster, plan.UpdatePool)
	operator := aks.Permission{
		Actions: []string{"microsoft.containerservice/*"}, NotActions: []string{"*/delete", "*/stop/action"},
	}
	equal(t, "what one role lacks", aks.Rights{operator}.Lacks(actions...), []string{actions[0], actions[2]})
	equal(t, "what two lack", aks.Rights{operator, {Actions: []string{"*/action"}}}.Lacks(actions...), actions[:1])
	equal(t, "what unknown roles lack", aks.Rights{}.Lacks(actions...), nil)
}
