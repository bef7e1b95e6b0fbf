// Package released holds what is on main to its promise: whatever a script or a
// dashboard could rely on keeps its name.
package released

import (
	"encoding/json"
	"flag"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/aksflow/aksflow/activities"
	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/api/v1alpha1"
	"github.com/aksflow/aksflow/internal/cli"
	"github.com/aksflow/aksflow/internal/doctor"
	"github.com/aksflow/aksflow/internal/edit"
	"github.com/aksflow/aksflow/internal/fleet"
	"github.com/aksflow/aksflow/internal/history"
	"github.com/aksflow/aksflow/internal/notify"
	"github.com/aksflow/aksflow/internal/plan"
	"github.com/aksflow/aksflow/internal/policy"
	"github.com/aksflow/aksflow/internal/rollout"
	"github.com/aksflow/aksflow/internal/run"
	"github.com/aksflow/aksflow/internal/search"
	"github.com/aksflow/aksflow/internal/settings"
	"github.com/aksflow/aksflow/internal/standard"
	"github.com/aksflow/aksflow/workflows"
)

const list = "names.txt"

var update = flag.Bool("update", false, "add new names to "+list+"; it never removes one")

func TestNoReleasedNameIsGoneAndEveryNewOneIsListed(t *testing.T) {
	t.Parallel()
	released := sets.New(strings.FieldsFunc(read(t, list), func(r rune) bool { return r == '\n' })...)
	n := names{sets.New[string]()}
	n.addCommand(cli.NewRoot())
	n.addAnnotations()
	n.addWorkflows()
	n.addJSON()
	n.addMetrics(t)
	n.addChartValues(t)

	for _, name := range sets.List(released.Difference(n.Set)) {
		t.Errorf("%s was released, and is gone", name)
	}
	if *update {
		if err := os.WriteFile(list, []byte(strings.Join(sets.List(released.Union(n.Set)), "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	for _, name := range sets.List(n.Difference(released)) {
		t.Errorf("%s is new. If it is to be kept for good, run this test with -update", name)
	}
}

func read(t *testing.T, file string) string {
	t.Helper()
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

type names struct{ sets.Set[string] }

func (n names) add(words ...string) { n.Insert(strings.Join(words, " ")) }

func (n names) addCommand(cmd *cobra.Command) {
	n.add("command", cmd.CommandPath())
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		n.add("flag", cmd.CommandPath(), "--"+f.Name)
		if f.Shorthand != "" {
			n.add("flag", cmd.CommandPath(), "-"+f.Shorthand)
		}
		for _, variable := range f.Annotations["environment"] {
			n.add("variable", variable)
		}
	})
	for _, below := range cmd.Commands() {
		n.addCommand(below)
	}
}

func (n names) addAnnotations() {
	for _, name := range append(slices.Clone(policy.Names), api.AnnotationRecord, v1alpha1.AnnotationSkip,
		edit.AnnotationEdits,
		edit.AnnotationMark,
		api.AnnotationEditedBy, api.AnnotationApprovedBy, api.AnnotationReason, api.AnnotationRollout) {
		n.add("annotation", name)
	}
	for _, a := range policy.Policies {
		for _, value := range a.Values {
			n.add("annotation", a.Name+"="+value)
		}
	}
}

func (n names) addWorkflows() {
	n.add("task-queue", run.TaskQueue)
	n.add("workflow", run.TypeUpdate)
	n.add("workflow", run.TypeDelete)
	n.add("workflow", workflows.TypeRollOut)
	n.add("workflow", notify.TypeNotify)
	n.add("workflow", notify.TypeChat)
	for _, name := range []string{rollout.Activity, notify.ChooseRoutes, notify.Deliver, notify.PostToChat} {
		n.add("activity", name)
	}
	n.add("query", run.QueryMessage)
	n.add("query", run.QueryProgress)
	for _, name := range search.Names {
		n.add("search-attribute", name)
	}
	for _, name := range append([]plan.Kind{activities.Plan, activities.Sync, activities.Finish}, plan.Kinds...) {
		n.add("activity", string(name))
	}
}

func (n names) addJSON() {
	for document, of := range map[string]reflect.Type{
		"spec": reflect.TypeFor[api.Spec](), "config-status": reflect.TypeFor[api.Status](),
		"record":   reflect.TypeFor[api.Record](),
		"progress": reflect.TypeFor[run.Progress](), "plan-activity": reflect.TypeFor[run.PlanOutput](),
		"step-activity":   reflect.TypeFor[run.StepInput](),
		"finish-activity": reflect.TypeFor[run.FinishInput](),
		"status":          reflect.TypeFor[fleet.Details](), "plan": reflect.TypeFor[edit.Preview](),
		"history":  reflect.TypeFor[history.Run](),
		"proposal": reflect.TypeFor[edit.Proposal](), "versions": reflect.TypeFor[fleet.Versions](),
		"rollout": reflect.TypeFor[v1alpha1.RolloutStatus](), "explain": reflect.TypeFor[settings.Entry](),
		"event": reflect.TypeFor[notify.Event](), "digest": reflect.TypeFor[notify.Digest](),
		"drift": reflect.TypeFor[edit.DriftReport](), "validate": reflect.TypeFor[edit.Verdict](),
		"standard": reflect.TypeFor[v1alpha1.StandardStatus](), "standard-row": reflect.TypeFor[standard.Row](),
		"doctor": reflect.TypeFor[doctor.Finding](), "version": reflect.TypeFor[cli.BuildInfo](),
	} {
		n.addFields("json "+document+" ", of)
	}
}

func (n names) addFields(path string, of reflect.Type) {
	for slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Map}, of.Kind()) {
		of = of.Elem()
	}
	if of.Kind() != reflect.Struct {
		return
	}
	for field := range of.Fields() {
		switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case field.Anonymous && name == "":
			n.addFields(path, field.Type)
		case !field.IsExported() || name == "-":
		case field.Type == reflect.TypeFor[api.Spec]() || field.Type == reflect.TypeFor[*api.Spec]():
			n.add(path + "." + name) // Its fields are listed once, under spec.
		default:
			n.add(path + "." + name)
			n.addFields(path+"."+name, field.Type)
		}
	}
}

var (
	metricRow = regexp.MustCompile("(?m)^\\| `(aksflow_\\w+)` \\|[^|]*\\|([^|]*)\\|")
	label     = regexp.MustCompile(`\w+`)
)

// addMetrics reads the manual, which another test compares with running processes.
func (n names) addMetrics(t *testing.T) {
	t.Helper()
	for _, row := range metricRow.FindAllStringSubmatch(read(t, "../../docs/monitoring.md"), -1) {
		n.add("metric", row[1])
		for _, name := range label.FindAllString(row[2], -1) {
			n.add("metric", row[1], name)
		}
	}
}

type schema struct{ Properties map[string]schema }

func (n names) addChartValues(t *testing.T) {
	t.Helper()
	var values schema
	if err := json.Unmarshal([]byte(read(t, "../../deploy/chart/values.schema.json")), &values); err != nil {
		t.Fatal(err)
	}
	n.addValues("chart ", values)
}

func (n names) addValues(path string, s schema) {
	for name, below := range s.Properties {
		n.add(path + "." + name)
		n.addValues(path+"."+name, below)
	}
}
