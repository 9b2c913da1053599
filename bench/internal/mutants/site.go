package main

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strings"
)

// site is a condition that can be negated, or a statement that can be dropped.
type site struct {
	// name has no line number, so that it outlasts edits nearby:
	// "control/control.go stop: drop c.makeSafe()".
	name, file string
	// number is what trigger.On knows it by.
	number int
}

// insertion is text to put before a byte of a file.
type insertion struct {
	offset int
	text   string
}

// instrumenter makes each site of the files that it is given ask trigger.On.
type instrumenter struct {
	sites   []site
	sources sources

	// The file at hand.
	path, text, function string
	positions            *token.FileSet
	insertions           []insertion
	names                map[string]int
}

func (in *instrumenter) add(path, text string) error {
	in.path, in.text, in.positions, in.insertions, in.names = path, text, token.NewFileSet(), nil, map[string]int{}
	file, err := parser.ParseFile(in.positions, path, text, parser.SkipObjectResolution)
	if err != nil {
		return err
	}
	for _, declaration := range file.Decls {
		if function, ok := declaration.(*ast.FuncDecl); ok {
			in.function = function.Name.Name
			ast.PreorderStack(function, nil, in.visit)
		}
	}
	if len(in.insertions) == 0 {
		return nil
	}
	in.insert(file.Name.End(), `; import "meshbench/bench/internal/mutants/trigger"`)
	slices.SortStableFunc(in.insertions, func(a, b insertion) int { return cmp.Compare(a.offset, b.offset) })
	var instrumented strings.Builder
	done := 0
	for _, i := range in.insertions {
		instrumented.WriteString(text[done:i.offset] + i.text)
		done = i.offset
	}
	in.sources[path] = instrumented.String() + text[done:]
	return nil
}

func (in *instrumenter) visit(node ast.Node, ancestors []ast.Node) bool {
	switch n := node.(type) {
	case *ast.IfStmt:
		in.negate(n.Cond)
	case *ast.ForStmt:
		in.negate(n.Cond)
	case *ast.BlockStmt:
		// Any other return may be what the compiler needs to end a function.
		guard, guarded := ancestors[len(ancestors)-1].(*ast.IfStmt)
		in.drop(n.List, guarded && guard.Else == nil)
	case *ast.CaseClause:
		if choice, ok := ancestors[len(ancestors)-2].(*ast.SwitchStmt); ok && choice.Tag == nil {
			for _, condition := range n.List {
				in.negate(condition)
			}
		}
		in.drop(n.Body, false)
	case *ast.CommClause:
		in.drop(n.Body, false)
	}
	return true
}

func (in *instrumenter) negate(condition ast.Expr) {
	if condition != nil {
		in.wrap(condition, "negate", "trigger.On(%d) != (", ")")
	}
}

func (in *instrumenter) drop(statements []ast.Stmt, returnsToo bool) {
	for _, statement := range statements {
		droppable := false
		switch s := statement.(type) {
		case *ast.ExprStmt, *ast.IncDecStmt, *ast.DeferStmt, *ast.GoStmt, *ast.SendStmt, *ast.BranchStmt:
			droppable = true
		case *ast.AssignStmt:
			droppable = s.Tok != token.DEFINE
		case *ast.ReturnStmt:
			droppable = returnsToo
		}
		if droppable {
			in.wrap(statement, "drop", "if !trigger.On(%d) { ", " }")
		}
	}
}

func (in *instrumenter) wrap(node ast.Node, operator, before, after string) {
	code := collapse(in.text[in.offset(node.Pos()):in.offset(node.End())])
	name := strings.TrimSpace(fmt.Sprintf("%s %s: %s %.80s", in.path, in.function, operator, code))
	if in.names[name]++; in.names[name] > 1 {
		name += fmt.Sprintf(" #%d", in.names[name])
	}
	in.sites = append(in.sites, site{name: name, file: in.path, number: len(in.sites) + 1})
	in.insert(node.Pos(), fmt.Sprintf(before, len(in.sites)))
	in.insert(node.End(), after)
}

func (in *instrumenter) insert(at token.Pos, text string) {
	in.insertions = append(in.insertions, insertion{in.offset(at), text})
}

func (in *instrumenter) offset(at token.Pos) int { return in.positions.Position(at).Offset }
