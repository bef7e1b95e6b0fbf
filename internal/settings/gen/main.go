// Command gen prints the schema of the settings. It reads the Azure SDK's source, since the
// compiled models show neither their JSON names nor what is read-only.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/aksflow/aksflow/internal/settings"
)

const module = "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v9"

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

// sdk holds the declarations of the SDK's package, by the name of a type.
type sdk struct {
	structs map[string]*ast.StructType
	values  map[string][]string
	// wire gives each field's entry in its type's MarshalJSON.
	wire map[string]map[string]wireField
}

type wireField struct {
	name   string
	isDate bool
}

func run() error {
	dir, err := exec.CommandContext(context.Background(), "go", "list", "-f", "{{.Dir}}", module).Output()
	if err != nil {
		return fmt.Errorf("finding the SDK: %w", err)
	}
	s := sdk{map[string]*ast.StructType{}, map[string][]string{}, map[string]map[string]wireField{}}
	for _, name := range []string{"models.go", "models_serde.go", "constants.go"} {
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(strings.TrimSpace(string(dir)), name),
			nil, parser.ParseComments)
		if err != nil {
			return err
		}
		ast.Inspect(file, s.note)
	}
	cluster := s.named("ManagedCluster")
	maps.Copy(cluster.Fields, cluster.Fields["properties"].Fields)
	delete(cluster.Fields, "properties")
	cluster.Fields["agentPoolProfiles"].Of = &settings.Property{Type: settings.Object} // They are the scope of pools.
	out := json.NewEncoder(os.Stdout)
	out.SetIndent("", "\t")
	return out.Encode(map[settings.Scope]*settings.Property{
		settings.Cluster: cluster, settings.Pools: s.named("ManagedClusterAgentPoolProfileProperties"),
		settings.Maintenance: s.named("MaintenanceConfigurationProperties"),
	})
}

func (s sdk) note(node ast.Node) bool {
	switch node := node.(type) {
	case *ast.TypeSpec:
		if fields, ok := node.Type.(*ast.StructType); ok {
			s.structs[node.Name.Name] = fields
		}
	case *ast.ValueSpec:
		if enum, ok := node.Type.(*ast.Ident); ok && enum.IsExported() && len(node.Values) == 1 {
			s.values[enum.Name] = append(s.values[enum.Name], strings.Trim(types.ExprString(node.Values[0]), `"`))
		}
	case *ast.FuncDecl:
		if node.Name.Name == "MarshalJSON" {
			s.wire[types.ExprString(node.Recv.List[0].Type)] = wireFields(node.Body)
		}
	}
	return true
}

// wireFields reads calls such as populate(objectMap, "osSKU", m.OSSKU).
func wireFields(body *ast.BlockStmt) map[string]wireField {
	fields := map[string]wireField{}
	for node := range ast.Preorder(body) {
		if call, ok := node.(*ast.CallExpr); ok && len(call.Args) >= 3 && types.ExprString(call.Args[0]) == "objectMap" {
			_, field, _ := strings.Cut(types.ExprString(call.Args[2]), ".")
			fields[field] = wireField{
				strings.Trim(types.ExprString(call.Args[1]), `"`), strings.Contains(types.ExprString(call.Fun), "PlainDate"),
			}
		}
	}
	return fields
}

var scalars = map[string]settings.Type{
	"bool": settings.Bool, "int32": settings.Integer, "int64": settings.Integer, "float32": settings.Number,
	"float64":   settings.Number,
	"time.Time": settings.Time, "[]byte": settings.Text,
}

func (s sdk) property(expr ast.Expr) *settings.Property {
	if scalar, ok := scalars[types.ExprString(expr)]; ok {
		return &settings.Property{Type: scalar}
	}
	switch expr := expr.(type) {
	case *ast.StarExpr:
		return s.property(expr.X)
	case *ast.ArrayType:
		return &settings.Property{Type: settings.List, Of: s.property(expr.Elt)}
	case *ast.MapType:
		return &settings.Property{Type: settings.Map, Of: s.property(expr.Value)}
	}
	return s.named(types.ExprString(expr))
}

func (s sdk) named(name string) *settings.Property {
	model, isStruct := s.structs[name]
	if !isStruct {
		return &settings.Property{Type: settings.Text, Values: s.values[name]}
	}
	object := &settings.Property{Type: settings.Object, Fields: map[string]*settings.Property{}}
	for _, field := range model.Fields.List {
		wire, p := s.wire[name][field.Names[0].Name], &settings.Property{Type: settings.Object, ReadOnly: true}
		if !strings.HasPrefix(field.Doc.Text(), "READ-ONLY") { // What is below those may even be recursive.
			p = s.property(field.Type)
		}
		if wire.isDate {
			p.Type = settings.Date
		}
		object.Fields[wire.name] = p
	}
	return object
}
