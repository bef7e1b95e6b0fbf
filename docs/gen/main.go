// Command gen writes docs/reference.md from the CRD, the table of annotations and the commands.
package main

import (
	"bytes"
	_ "embed"
	"log"
	"os"
	"strings"
	"text/template"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/aksflow/aksflow/deploy"
	"github.com/aksflow/aksflow/internal/cli"
	"github.com/aksflow/aksflow/internal/policy"
)

//go:generate go run .

const output = "../reference.md"

//go:embed reference.md.tmpl
var source string

var page = template.Must(template.New("reference").Funcs(template.FuncMap{
	"cell": cell, "flags": flags, "join": strings.Join, "hasPrefix": strings.HasPrefix,
}).Parse(source))

// reference is what the template shows.
type reference struct {
	CRD         apiextensionsv1.CustomResourceDefinition
	Annotations []policy.Annotation
	Root        *cobra.Command
}

func main() {
	text, err := render()
	if err == nil {
		err = os.WriteFile(output, text, 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func render() ([]byte, error) {
	data := reference{Annotations: policy.Annotations, Root: cli.NewRoot()}
	if err := yaml.Unmarshal(deploy.CRD, &data.CRD); err != nil {
		return nil, err
	}
	var text bytes.Buffer
	err := page.Execute(&text, data)
	return text.Bytes(), err
}

func flags(set *pflag.FlagSet) (visible []*pflag.Flag) {
	set.VisitAll(func(f *pflag.Flag) {
		if !f.Hidden {
			visible = append(visible, f)
		}
	})
	return visible
}

// escaper also drops the backquotes with which a flag's usage names its value.
var escaper = strings.NewReplacer("|", `\|`, "*", `\*`, "_", `\_`, "<", `\<`, "\n", " ", "`", "")

// cell keeps plain text as it is inside a Markdown table.
func cell(text string) string { return escaper.Replace(text) }
