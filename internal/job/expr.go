package job

import "github.com/gluedex/gluedex/query"

// Walk visits every node of a tree, parents first.
func Walk(e *query.Expr, visit func(*query.Expr)) {
	visit(e)
	for _, arg := range e.Args {
		Walk(arg, visit)
	}
}

// Conjuncts returns the operands of an expression's top-level &&. It has none if it is nil.
func Conjuncts(e *query.Expr) []*query.Expr { return appendConjuncts(nil, e) }

func appendConjuncts(list []*query.Expr, e *query.Expr) []*query.Expr {
	switch {
	case e == nil:
		return list
	case e.Op != query.OpAnd:
		return append(list, e)
	}
	for _, arg := range e.Args {
		list = appendConjuncts(list, arg)
	}
	return list
}

// Join joins terms by && or ||. It returns nil for none.
func Join(op query.Op, terms ...*query.Expr) *query.Expr {
	switch len(terms) {
	case 0:
		return nil
	case 1:
		return terms[0]
	}
	return &query.Expr{Op: op, Args: terms, Pos: terms[0].Pos}
}

// Literal returns the tree of a value.
func Literal(v query.Value) *query.Expr { return &query.Expr{Op: query.OpLiteral, Value: v} }

// Text returns the tree of a string. It prints in quotes, whatever the string holds.
func Text(s string) *query.Expr { return Literal(query.StringValue(s)) }

// Call returns the tree of a call.
func Call(function string, args ...*query.Expr) *query.Expr {
	return &query.Expr{Op: query.OpCall, Name: function, Args: args}
}

// OSFamily is an expression for LINUX, WINDOWS, MACOS, FREEBSD, SOLARIS or AIX.
// Sites publish a distribution's name or nothing, so all else counts as Linux.
const OSFamily = `isUndefined(os) ? "LINUX" : regexp("^win|windows", os, "i") ? "WINDOWS" : regexp("^mac|darwin|^osx", os, "i") ? "MACOS" :
	regexp("freebsd", os, "i") ? "FREEBSD" : regexp("solaris|sunos", os, "i") ? "SOLARIS" : os == "aix" ? "AIX" : "LINUX"`
