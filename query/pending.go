package query

import "strings"

type record struct{ values map[string]Value }

// SyntaxError says where and why a text is not an expression.
type SyntaxError struct {
	Line, Column int
	Message      string
}

func (e *SyntaxError) Error() string { return e.Message }

// Parse is not implemented yet.
func Parse(string) (*Expr, error) { return nil, &SyntaxError{1, 1, "not implemented"} }

// Bind is not implemented yet.
func Bind(e, _ *Expr) (*Expr, error) { return e, nil }

// Eval is not implemented yet.
func Eval(*Expr, Ad) Value { return errorValue }

// CompareFold orders strings without regard to case.
func CompareFold(a, b string) int { return strings.Compare(strings.ToLower(a), strings.ToLower(b)) }

func (e *Expr) String() string { return e.Name }
func (v Value) String() string { return v.Text() }
