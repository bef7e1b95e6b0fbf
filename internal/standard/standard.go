// Package standard decides how each cluster stands towards a Standard, and which rollout is to follow from that.
// It does no I/O and reads no clock.
//
// [Gaps] compares one cluster with a requirement. [Judge] makes a [Report] of all of them, which chooses the next
// rollout (next.go) and gives the Standard's status (status.go). [Verdicts] reads that status back.
package standard

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/status"
)

// Cluster is what Kubernetes tells of one.
type Cluster struct {
	status.Names
	UID    types.UID
	Labels labels.Set
	// Seen is as the record has it.
	Seen api.Seen
	// Created says that it has been found or made in Azure.
	Created bool
	// InForce has its policies, and Own the annotations of its config.
	InForce []policy.Choice
	Own     map[string]string
	// Hindrance says why a rollout would only wait for it.
	Hindrance string
	// TakenBack says, by the Standard's name, which of its changes something keeps undoing.
	TakenBack map[string]string
	// Reading is nil if the watch has never read it.
	Reading *status.Reading
}

// Digest identifies a requirement. It is stored, so it is that of the JSON which the CRD fixes.
func Digest(s *v1alpha1.Standard) string {
	data, _ := json.Marshal(s.Spec.Require) // It has been decoded from JSON.
	return fmt.Sprintf("%.8x", sha256.Sum256(data))
}

// Selector returns one that chooses nothing if it has a mistake, which [Mistakes] names.
func Selector(selector *metav1.LabelSelector) labels.Selector {
	matcher, err := metav1.LabelSelectorAsSelector(cmp.Or(selector, &metav1.LabelSelector{}))
	if err != nil {
		return labels.Nothing()
	}
	return matcher
}

// Stages returns those of the Standard's rollouts.
func Stages(s *v1alpha1.Standard) []v1alpha1.Stage {
	if len(s.Spec.Stages) == 0 {
		return []v1alpha1.Stage{{Name: "all"}}
	}
	return s.Spec.Stages
}

// Covers reports whether an exemption names the cluster.
func Covers(e v1alpha1.Exemption, cluster status.Names) bool {
	return e.Cluster == cluster.Name || strings.EqualFold(e.Cluster, cluster.ClusterName)
}

// Lasts reports whether an exemption's last day has yet to end.
func Lasts(e v1alpha1.Exemption, now time.Time) bool {
	return e.Until >= now.UTC().Format(time.DateOnly)
}

// WhyExempt returns the reason for which a cluster is left alone, or "".
func WhyExempt(s *v1alpha1.Standard, name, clusterName string, now time.Time) string {
	for _, e := range s.Spec.Exemptions {
		if Covers(e, status.Names{Name: name, ClusterName: clusterName}) && Lasts(e, now) {
			return DescribeExemption(e)
		}
	}
	return ""
}

// WhyLeftAlone is [WhyExempt], or else names the Standard that the last verdict found to ask for something else.
func WhyLeftAlone(s *v1alpha1.Standard, last Verdict, name, clusterName string, now time.Time) string {
	if why := WhyExempt(s, name, clusterName, now); why != "" || last.State != v1alpha1.Conflicting {
		return why
	}
	return last.Why
}

// DescribeExemption completes a sentence about the cluster.
func DescribeExemption(e v1alpha1.Exemption) string {
	return fmt.Sprintf("it is exempt until %s: %s", e.Until, e.Reason)
}

// Message is the status's, or says that there is none for this spec yet.
func Message(s *v1alpha1.Standard) string {
	if !Judged(s) {
		return "No worker has judged it as it is now, which takes a few seconds. " +
			"If that lasts, check that --watch-azure is not 0, and run aksflow doctor"
	}
	return s.Status.Message
}

// Judged reports whether the status is about the present spec.
func Judged(s *v1alpha1.Standard) bool {
	return s.Status.Message != "" && s.Status.ObservedGeneration == s.Generation
}
