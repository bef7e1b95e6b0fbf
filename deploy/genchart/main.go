// Command genchart writes the parts of the chart that follow from the table of annotations.
package main

import (
	"bytes"
	_ "embed"
	"log"
	"os"
	"regexp"
	"text/template"

	"github.com/aksflow/aksflow/internal/policy"
)

//go:generate go run .

const chart = "../chart/"

//go:embed parts.tmpl
var source string

// templates has one for each of parts, under the name of its file. Helm keeps the usual delimiters.
var templates = template.Must(template.New("").Delims("<<", ">>").Funcs(template.FuncMap{
	"last":     func(list []string) string { return list[len(list)-1] },
	"policies": func() []policy.Annotation { return policy.Policies },
}).Parse(source))

// parts finds the generated text in each file.
var parts = map[string]*regexp.Regexp{
	"templates/_annotations.tpl": regexp.MustCompile(`(?s)^.*`),
	"values.yaml":                regexp.MustCompile(`(?m)^policies:(\n .*)*`),
	"values.schema.json":         regexp.MustCompile(`(?ms)^    "policies": .*?^    }`),
}

func main() {
	for file := range parts {
		content, err := render(file)
		if err == nil {
			err = os.WriteFile(chart+file, content, 0o644)
		}
		if err != nil {
			log.Fatal(err)
		}
	}
}

// render returns a file of the chart with its generated part up to date.
func render(file string) ([]byte, error) {
	content, err := os.ReadFile(chart + file)
	if err != nil {
		return nil, err
	}
	var part bytes.Buffer
	err = templates.ExecuteTemplate(&part, file, policy.Annotations)
	return parts[file].ReplaceAllLiteral(content, part.Bytes()), err
}
