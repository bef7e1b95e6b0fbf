// Package layout reads the source, and checks the rules of the project that no linter has.
package layout

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"strings"
	"testing"
)

const (
	module  = "github.com/aksflow/aksflow/"
	sandbox = "internal/sandbox"
)

// source parses every Go file that is neither a test nor the sandbox's, whatever its build tags.
// The keys are paths from the module's root.
func source(t *testing.T) (*token.FileSet, map[string]*ast.File) {
	t.Helper()
	root, positions, files := os.DirFS("../.."), token.NewFileSet(), map[string]*ast.File{}
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && skipped(name):
			return fs.SkipDir
		case path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		text, err := fs.ReadFile(root, name)
		if err != nil {
			return err
		}
		files[name], err = parser.ParseFile(positions, name, text, parser.SkipObjectResolution)
		return err
	})
	if err != nil || len(files) == 0 {
		t.Fatalf("read %d files: %v", len(files), err)
	}
	return positions, files
}

func skipped(folder string) bool {
	base := path.Base(folder)
	return folder == sandbox || base == "testdata" || folder != "." && strings.HasPrefix(base, ".")
}

func within(folder, parent string) bool { return strings.HasPrefix(folder+"/", parent+"/") }
