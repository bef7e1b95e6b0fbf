package shipping

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/aksflow/aksflow/internal/cli"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

func TestEachVariantPassesHelmLintAndGivesOnlyKnownFlags(t *testing.T) {
	t.Parallel()
	for name, args := range variants {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			newTool(t, "helm", os.DevNull).run(append([]string{"lint", "--strict", chart, withImage}, args...)...)
			m := render(t, args...)
			for _, component := range []string{"starter", "worker"} {
				cmd, flags, err := cli.NewRoot().Find(m.pod(component).Spec.Containers[0].Args)
				rig.Must(t, err)
				rig.Must(t, cmd.ParseFlags(flags))
				if cmd.Name() != component {
					t.Errorf("the %s runs aksflow %s", component, cmd.Name())
				}
			}
		})
	}
}

func TestABadValueIsRefusedByName(t *testing.T) {
	t.Parallel()
	for value, want := range map[string]string{
		"policies.deletoin=protect":         "deletoin",
		"policies.approval=yes":             "approval",
		"policies.window=Saturdays":         "window",
		"worker.stepTimeout=0h0m":           "stepTimeout",
		"azure.workloadIdentity={cc-1}":     "workloadIdentity",
		"temporal.address=https://temporal": "address",
		"temporal.apiKeySecret=key":         "set temporal.address too",
	} {
		t.Run(value, func(t *testing.T) {
			t.Parallel()
			_, err := newTool(t, "helm", os.DevNull).try("", "template", chart, withImage, "--set", value)
			if err == nil {
				t.Fatal("the value was accepted")
			}
			_, said, _ := strings.Cut(err.Error(), "\n") // After the command line.
			rig.ExpectText(t, said, want)
		})
	}
}

func TestTheChartHasEveryPolicyWithItsValuesAndDefault(t *testing.T) {
	t.Parallel()
	var values struct{ Policies map[string]string }
	rig.Must(t, yaml.Unmarshal([]byte(read(t, chart+"/values.yaml")), &values))
	type schema struct {
		Properties map[string]schema
		Enum       []string
	}
	var rules schema
	rig.Must(t, json.Unmarshal([]byte(read(t, chart+"/values.schema.json")), &rules))

	defaults := map[string]string{}
	for _, a := range policy.Policies {
		name := a.ShortName()
		defaults[name] = a.Default()
		if got := rules.Properties["policies"].Properties[name].Enum; a.Pattern == "" && !slices.Equal(got, a.Values) {
			t.Errorf("the schema lets %s be %q, want %q", name, got, a.Values)
		}
	}
	if diff := cmp.Diff(defaults, values.Policies); diff != "" {
		t.Errorf("the policies in values.yaml differ (-want +got):\n%s", diff)
	}
}

func TestEveryPodIsReadOnlyProbedAndFollowsRanchersValues(t *testing.T) {
	t.Parallel()
	m := render(t, variants["rancher"]...)
	for component, image := range map[string]string{
		"starter": "mirror.example/aksflow:", "worker": "mirror.example/aksflow:", "temporal": "temporalio/temporal:",
	} {
		pod := m.pod(component).Spec
		container := pod.Containers[0]
		for what, ok := range map[string]bool{
			"a read-only root": *container.SecurityContext.ReadOnlyRootFilesystem,
			"a liveness probe": container.LivenessProbe != nil,
			"the registry":     strings.HasPrefix(container.Image, image),
			"the pull secrets": slices.Equal(pod.ImagePullSecrets,
				[]corev1.LocalObjectReference{{Name: "by-name"}, {Name: "by-reference"}}),
			"the node selector":  labels.Set(pod.NodeSelector).String() == "kubernetes.io/os=linux,pool=system",
			"the tolerations":    len(pod.Tolerations) == 2,
			"the priority class": pod.PriorityClassName == "system-cluster-critical",
		} {
			if !ok {
				t.Errorf("the %s lacks %s", component, what)
			}
		}
	}
}

func TestCrashingPodsNeitherReplaceWorkingOnesNorHoldUpADrain(t *testing.T) {
	t.Parallel()
	for version, want := range map[string]bool{"v1.26.15+rke2r1": false, "v1.27.16-eks-1": true} {
		m := render(t, "--kube-version="+version)
		for _, name := range []string{"aksflow-starter", "aksflow-worker"} {
			var deployment appsv1.Deployment
			var budget policyv1.PodDisruptionBudget
			if !m.decode("Deployment", name, &deployment) || !m.decode("PodDisruptionBudget", name, &budget) {
				t.Fatalf("%s lacks its Deployment or its PodDisruptionBudget", name)
			}
			if deployment.Spec.MinReadySeconds == 0 {
				t.Errorf("a pod of %s counts as available at its first probe", name)
			}
			if got := budget.Spec.UnhealthyPodEvictionPolicy != nil; got != want {
				t.Errorf("on Kubernetes %s, %s has a policy for unhealthy pods: %t, want %t", version, name, got, want)
			}
		}
	}
}

func TestOnlyStartersAndWorkersMayReachTemporalAndAreScraped(t *testing.T) {
	t.Parallel()
	m := render(t, "--set=monitoring.podMonitor=true")
	selected := func(selector metav1.LabelSelector) string {
		matcher, err := metav1.LabelSelectorAsSelector(&selector)
		rig.Must(t, err)
		return strings.Join(slices.DeleteFunc([]string{"starter", "worker", "temporal"}, func(component string) bool {
			return !matcher.Matches(labels.Set(m.pod(component).Labels))
		}), " ")
	}
	var fence networkingv1.NetworkPolicy
	var monitor struct {
		Spec struct {
			Selector metav1.LabelSelector `json:"selector"`
		} `json:"spec"`
	}
	if !m.decode("NetworkPolicy", "aksflow-temporal", &fence) || !m.decode("PodMonitor", "aksflow-metrics", &monitor) {
		t.Fatal("the NetworkPolicy or the PodMonitor is missing")
	}
	got := []string{
		selected(fence.Spec.PodSelector),
		selected(*fence.Spec.Ingress[0].From[0].PodSelector),
		selected(monitor.Spec.Selector),
	}
	if want := []string{"temporal", "starter worker", "starter worker"}; !slices.Equal(got, want) {
		t.Errorf("the fenced, admitted and scraped pods are %q, want %q", got, want)
	}
}

func TestAnInstallationWithoutAnImageIsRefused(t *testing.T) {
	t.Parallel()
	_, err := newTool(t, "helm", os.DevNull).try("", "template", chart)
	rig.ExpectText(t, fmt.Sprint(err), "image.repository", "make image")
}

func TestRanchersRegistryIsOnlyForAnImageThatNamesNone(t *testing.T) {
	t.Parallel()
	for repository, want := range map[string]string{
		"team/aksflow": "mirror.example/team/aksflow:", "own.example/aksflow": "own.example/aksflow:",
		"localhost:5000/aksflow": "localhost:5000/aksflow:",
	} {
		m := render(t, "--set=global.cattle.systemDefaultRegistry=mirror.example", "--set=image.repository="+repository)
		for component, want := range map[string]string{"worker": want, "temporal": "temporalio/temporal:"} {
			if got := m.pod(component).Spec.Containers[0].Image; !strings.HasPrefix(got, want) {
				t.Errorf("with %s, the %s has the image %s", repository, component, got)
			}
		}
	}
}

func TestRancherBackupGetsAResourceSetForRollouts(t *testing.T) {
	t.Parallel()
	var set struct {
		ResourceSelectors []metav1.TypeMeta `json:"resourceSelectors"`
	}
	if render(t).decode("ResourceSet", "aksflow-rollouts", &set) {
		t.Error("there is a ResourceSet without its CRD")
	}
	if !render(t, "--api-versions=resources.cattle.io/v1/ResourceSet").decode("ResourceSet", "aksflow-rollouts", &set) ||
		set.ResourceSelectors[1].APIVersion != "aksflow.io/v1alpha1" {
		t.Errorf("the ResourceSet is %+v", set)
	}
}
