package lua

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	glua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
	"github.com/yuin/gopher-lua/parse"
)

const (
	// concatName is a local that no script can spell.
	concatName = "(concat)"
	// treeBytes is about what the compiler needs for each byte of source.
	treeBytes = 24
)

// compile turns each `a .. b` into a call of run.concat, since the interpreter's
// own operator allocates before anything can object.
func (r *run) compile(source, chunkName string) (*glua.LFunction, error) {
	if !r.memory.fits(len(source) * treeBytes) {
		return nil, errNoMemory
	}
	body, err := parse.Parse(strings.NewReader(source), chunkName)
	if syntax, ok := errors.AsType[*parse.Error](err); ok {
		if syntax.Pos.Line == parse.EOF {
			syntax.Pos.Line, syntax.Token = 1+strings.Count(source, "\n"), "<eof>"
		}
		return nil, fmt.Errorf("%s:%d: %s near '%s'", chunkName, syntax.Pos.Line, syntax.Message, syntax.Token)
	}
	if err != nil {
		return nil, err
	}
	replaceConcat(reflect.ValueOf(body))

	// In `local (concat); return function(...) body end`, the local is the function's one upvalue.
	proto, err := glua.Compile([]ast.Stmt{
		&ast.LocalAssignStmt{Names: []string{concatName}},
		&ast.ReturnStmt{Exprs: []ast.Expr{&ast.FunctionExpr{ParList: &ast.ParList{HasVargs: true}, Stmts: body}}},
	}, chunkName)
	if err != nil {
		return nil, err
	}
	chunk := r.state.NewFunctionFromProto(proto.FunctionPrototypes[0])
	chunk.Upvalues = r.state.NewClosure(nil, r.state.NewFunction(r.concat)).Upvalues
	return chunk, nil
}

func replaceConcat(node reflect.Value) {
	switch node.Kind() {
	case reflect.Slice:
		for i := range node.Len() {
			replaceConcat(node.Index(i))
		}
	case reflect.Struct:
		for _, field := range node.Fields() {
			replaceConcat(field)
		}
	case reflect.Pointer:
		replaceConcat(node.Elem())
	case reflect.Interface:
		replaceConcat(node.Elem())
		if operator, ok := reflect.TypeAssert[*ast.StringConcatOpExpr](node); ok {
			node.Set(reflect.ValueOf(&ast.FuncCallExpr{
				ExprBase:  operator.ExprBase,
				Func:      &ast.IdentExpr{ExprBase: operator.ExprBase, Value: concatName},
				Args:      []ast.Expr{operator.Lhs, operator.Rhs},
				AdjustRet: true,
			}))
		}
	}
}

func (r *run) concat(state *glua.LState) int {
	left, right := state.Get(1), state.Get(2)
	if glua.LVCanConvToString(left) && glua.LVCanConvToString(right) {
		head, tail := left.String(), right.String()
		r.reserve(len(head) + len(tail))
		return push(state, glua.LString(head+tail))
	}
	for _, operand := range []glua.LValue{left, right} {
		if method := state.GetMetaField(operand, "__concat"); method != glua.LNil {
			return push(state, call(state, method, left, right))
		}
	}
	if glua.LVCanConvToString(left) {
		left = right
	}
	state.RaiseError("attempt to concatenate a %s value", left.Type())
	return 0
}
