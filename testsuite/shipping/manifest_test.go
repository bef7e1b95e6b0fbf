package shipping

import (
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// manifest is what Helm made of the chart.
type manifest struct {
	t    *testing.T
	text string
}

func render(t *testing.T, args ...string) manifest {
	t.Helper()
	return manifest{
		t,
		newTool(t, "helm", os.DevNull).run(append([]string{"template", "aksflow", chart, "--namespace=aksflow", withImage},
			args...)...),
	}
}

// decode fills in object from the one of that kind and name, and reports whether there is one.
func (m manifest) decode(kind, name string, object any) bool {
	m.t.Helper()
	decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(m.text))
	for {
		var next unstructured.Unstructured
		err := decoder.Decode(&next.Object)
		if errors.Is(err, io.EOF) {
			return false
		}
		rig.Must(m.t, err)
		if next.GetKind() == kind && next.GetName() == name {
			rig.Must(m.t, runtime.DefaultUnstructuredConverter.FromUnstructured(next.Object, object))
			return true
		}
	}
}

// pod returns the pod template of the starter, the worker or temporal.
func (m manifest) pod(component string) corev1.PodTemplateSpec {
	m.t.Helper()
	var workload appsv1.Deployment // A StatefulSet has its template in the same place.
	if name := "aksflow-" + component; !m.decode("Deployment", name, &workload) &&
		!m.decode("StatefulSet", name, &workload) {
		m.t.Fatalf("the chart has no %s", component)
	}
	return workload.Spec.Template
}

// variables is a container's environment.
type variables map[string]string

// environment gives a variable from a Secret the value "secret/key".
func environment(pod corev1.PodTemplateSpec) variables {
	all := variables{}
	for _, v := range pod.Spec.Containers[0].Env {
		all[v.Name] = v.Value
		if v.ValueFrom != nil {
			all[v.Name] = v.ValueFrom.SecretKeyRef.Name + "/" + v.ValueFrom.SecretKeyRef.Key
		}
	}
	return all
}

func (v variables) Environ() []string {
	var list []string
	for name, value := range v {
		list = append(list, name+"="+value)
	}
	return list
}

func (v variables) LookupEnv(name string) (string, bool) {
	value, ok := v[name]
	return value, ok
}
