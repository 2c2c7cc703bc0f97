package directory

import (
	"fmt"
	"strings"

	"github.com/gluedex/gluedex/glue"
)

// Query selects entries.
type Query struct {
	Base   glue.DN
	Scope  Scope
	Filter *Filter // nil passes every entry
	// Source, if it is not empty, limits Published to that source.
	Source string
}

// Scope says how far below its base a query looks.
type Scope uint8

// The scopes.
const (
	ScopeSub      Scope = iota // the base and all below it
	ScopeBase                  // the base alone
	ScopeOne                   // the entries just below the base
	ScopeChildren              // all below the base
)

// ParseScope reads the name of a scope. The empty name is ScopeSub.
func ParseScope(name string) (Scope, error) {
	switch strings.ToLower(strings.TrimSpace(name)) {
	case "", "sub", "subtree", "wholesubtree":
		return ScopeSub, nil
	case "base", "baseobject":
		return ScopeBase, nil
	case "one", "onelevel", "singlelevel":
		return ScopeOne, nil
	case "children", "subord", "subordinate", "subordinates", "subordinatesubtree":
		return ScopeChildren, nil
	}
	return 0, fmt.Errorf("%q is not a scope; use base, one, sub or children", name)
}

// Reaches reports whether the scope includes an entry this many levels below the base.
func (s Scope) Reaches(depth int) bool {
	switch s {
	case ScopeBase:
		return depth == 0
	case ScopeOne:
		return depth == 1
	case ScopeChildren:
		return depth > 0
	}
	return depth >= 0
}

// depth returns how many levels dn lies below base, in any case, or -1 if it lies elsewhere.
func depth(dn, base glue.DN) int {
	levels := strings.Count(string(dn), ",") + 1
	if base == "" {
		return levels
	}
	levels -= strings.Count(string(base), ",") + 1
	for range levels {
		dn = dn.Parent()
	}
	if !strings.EqualFold(string(dn), string(base)) {
		return -1
	}
	return levels
}
