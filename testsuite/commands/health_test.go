package commands

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/google/cel-go/cel"
	lua "github.com/yuin/gopher-lua"
	"sigs.k8s.io/yaml"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/internal/sandbox/emulator"
	"github.com/aksflow/aksflow/testsuite/internal/rig"
)

// luaOf converts decoded JSON, as Argo CD does.
func luaOf(state *lua.LState, value any) lua.LValue {
	table := state.NewTable()
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			table.RawSetString(key, luaOf(state, item))
		}
	case []any:
		for _, item := range value {
			table.Append(luaOf(state, item))
		}
	default:
		return lua.LString(fmt.Sprint(value))
	}
	return table
}

func readExample[T any](t *testing.T, name string) (example T) {
	t.Helper()
	data, err := os.ReadFile("../../examples/" + name)
	rig.Must(t, errors.Join(err, yaml.Unmarshal(data, &example)))
	return example
}

func argoHealth(t *testing.T, kind string, object map[string]any) string {
	t.Helper()
	state := lua.NewState()
	defer state.Close()
	state.SetGlobal("obj", luaOf(state, object))
	scripts := readExample[struct{ Data map[string]string }](t, "argocd-health.yaml").Data
	rig.Must(t, state.DoString(scripts["resource.customizations.health."+kind]))
	return state.GetField(state.Get(-1), "status").String()
}

func fluxHealth(t *testing.T, object map[string]any) string {
	t.Helper()
	check := readExample[struct {
		Spec struct {
			HealthCheckExprs []struct{ Failed, Current string }
		}
	}](t, "flux-health.yaml").Spec.HealthCheckExprs[0]
	env, err := cel.NewEnv(cel.Variable("status", cel.DynType))
	rig.Must(t, err)
	ast, issues := env.Compile(fmt.Sprintf("(%s) ? 'Failed' : (%s) ? 'Current' : 'InProgress'", check.Failed,
		check.Current))
	rig.Must(t, issues.Err())
	program, err := env.Program(ast)
	rig.Must(t, err)
	health, _, err := program.Eval(object)
	rig.Must(t, err)
	return fmt.Sprint(health)
}

func TestTheHealthChecksShowAHeldAndAFailedUpdate(t *testing.T) {
	e := rig.Shared(t, rig.Rancher215)
	c := e.ActiveCluster(t)
	get := func(what string) (object map[string]any) {
		rig.Must(t, json.Unmarshal([]byte(e.Paste(t, "kubectl get -o json -n "+rig.Namespace+" "+what+" "+c.Name)),
			&object))
		return object
	}
	expect := func(argo, flux string) {
		t.Helper()
		rig.Eventually(t, func() error {
			cluster := get("clusters.management.cattle.io")
			got := []string{
				argoHealth(t, "aks.cattle.io_AKSClusterConfig", get("akscc")), argoHealth(t, "management.cattle.io_Cluster",
					cluster),
				fluxHealth(t, cluster),
			}
			return rig.Unless(slices.Equal(got, []string{argo, argo, flux}), "the health is %q, want %s and %s", got, argo,
				flux)
		})
	}
	expect("Healthy", "Current")
	c.Annotate(api.AnnotationApproval, "required")
	c.Edit(func(spec *api.Spec) { spec.KubernetesVersion = "1.29.7" })
	expect("Suspended", "InProgress")
	running := c.Hold(emulator.PutCluster, "")
	shellIn(t, e).run(0, "approve", c.Name, "--yes")
	expect("Progressing", "InProgress")
	running.Remove()
	c.WaitSettled()
	failScaling(c, "no capacity")
	expect("Degraded", "Failed")
}
