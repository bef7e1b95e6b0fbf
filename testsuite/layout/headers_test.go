package layout

import (
	"go/ast"
	"go/token"
	"maps"
	"slices"
	"testing"
)

// A header may declare what its condition tests. Anything else outlasts the statement, where a reader misses it.
func TestNoIfOrSwitchHidesAStatementInItsHeader(t *testing.T) {
	t.Parallel()
	positions, files := source(t)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		for node := range ast.Preorder(files[name]) {
			if first := initOf(node); first != nil && !declares(first) {
				t.Errorf("%s: give this statement a line of its own", positions.Position(first.Pos()))
			}
		}
	}
}

func initOf(node ast.Node) ast.Stmt {
	switch node := node.(type) {
	case *ast.IfStmt:
		return node.Init
	case *ast.SwitchStmt:
		return node.Init
	case *ast.TypeSwitchStmt:
		return node.Init
	}
	return nil
}

func declares(statement ast.Stmt) bool {
	assignment, ok := statement.(*ast.AssignStmt)
	return ok && assignment.Tok == token.DEFINE
}
