// Command gen writes docs/reference.md from the CRD, the policies and the commands.
package main

import (
	"bytes"
	_ "embed"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/template"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/aksflow/aksflow/api"
	"github.com/aksflow/aksflow/deploy"
	"github.com/aksflow/aksflow/internal/cli"
	"github.com/aksflow/aksflow/internal/policy"
)

//go:generate go run .

const output = "../reference.md"

//go:embed reference.md.tmpl
var source string

var page = template.Must(template.New("reference").Funcs(template.FuncMap{
	"cell": cell, "flags": flags, "join": strings.Join, "oneLine": oneLine, "typeName": typeName, "unindent": unindent,
}).Parse(source))

type schema = apiextensionsv1.JSONSchemaProps

// reference is what the template shows.
type reference struct {
	Spec, Pool, Status                                     schema
	Policies                                               []policy.Setting
	Retry, Paused, PauseReason, Abort, Rollback, NodeImage string
	Power, Settings, Approve, AcceptCluster, Now, Record   string
	Root                                                   *cobra.Command
	Commands                                               []*cobra.Command
}

func main() {
	text, err := render()
	if err == nil {
		err = os.WriteFile(output, text, 0o644)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "gen:", err)
		os.Exit(1)
	}
}

func render() ([]byte, error) {
	var crd apiextensionsv1.CustomResourceDefinition
	if err := yaml.Unmarshal(deploy.CRD, &crd); err != nil {
		return nil, err
	}
	config := crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties
	root := cli.NewRoot()
	var text bytes.Buffer
	err := page.Execute(&text, reference{
		Spec: config["spec"], Pool: *config["spec"].Properties["nodePools"].Items.Schema, Status: config["status"],
		Policies: policy.Settings,
		Retry:    api.AnnotationRetry, Paused: api.AnnotationPaused, Approve: api.AnnotationApprove, Now: policy.NowSuffix,
		AcceptCluster: api.AnnotationAcceptCluster, Record: api.AnnotationRecord,
		PauseReason: api.AnnotationPauseReason, Abort: api.AnnotationAbort, Rollback: api.AnnotationRollback,
		NodeImage: api.AnnotationNodeImage, Power: api.AnnotationPower,
		Settings: api.AnnotationSettings,
		Root:     root, Commands: below(root),
	})
	return text.Bytes(), err
}

func below(parent *cobra.Command) []*cobra.Command {
	var all []*cobra.Command
	for _, cmd := range parent.Commands() {
		if cmd.IsAvailableCommand() {
			all = append(append(all, cmd), below(cmd)...)
		}
	}
	return all
}

type flag struct{ Syntax, Variable, Default, Usage string }

func flags(set *pflag.FlagSet) []flag {
	var all []flag
	set.VisitAll(func(f *pflag.Flag) {
		if f.Hidden {
			return
		}
		value, usage := pflag.UnquoteUsage(f)
		row := flag{
			Syntax:   strings.TrimSpace("--" + f.Name + " " + value),
			Variable: strings.Join(f.Annotations["environment"], ""),
			Usage:    usage,
		}
		if f.Shorthand != "" {
			row.Syntax = "-" + f.Shorthand + ", " + row.Syntax
		}
		if !slices.Contains([]string{"false", "[]", "0", "0s"}, f.DefValue) {
			row.Default = f.DefValue
		}
		all = append(all, row)
	})
	return all
}

func typeName(s schema) string {
	switch {
	case s.Items != nil:
		return "list of " + s.Items.Schema.Type + "s"
	case s.AdditionalProperties != nil:
		return "map of " + s.AdditionalProperties.Schema.Type + "s"
	}
	return s.Type
}

var escaper = strings.NewReplacer("|", `\|`, "*", `\*`, "_", `\_`, "<", `\<`)

// cell keeps plain text as it is inside a Markdown table.
func cell(text string) string { return escaper.Replace(oneLine(text)) }

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// unindent undoes the indentation that examples have on a help page.
func unindent(example string) string {
	return strings.TrimSpace(strings.ReplaceAll(example, "\n  ", "\n"))
}
