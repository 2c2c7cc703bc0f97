package directory

import (
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestParseFilter(t *testing.T) {
	a1, b := Filter{Op: Equal, Attribute: "a", Value: "1"}, Filter{Op: Present, Attribute: "b"}
	for text, want := range map[string]*Filter{
		" ":                     nil,
		"(a=1)":                 &a1,
		" a=1\n":                &a1,
		"( & (a=1)\n (b=*) )":   {Op: And, Terms: []Filter{a1, b}},
		"|(a=1)(b=*)":           {Op: Or, Terms: []Filter{a1, b}},
		"(!(a=1))":              {Op: Not, Terms: []Filter{a1}},
		"(|)":                   {Op: Or},
		"(a >=1)":               {Op: GreaterOrEqual, Attribute: "a", Value: "1"},
		"(a<=1)":                {Op: LessOrEqual, Attribute: "a", Value: "1"},
		"(a~=x=y)":              {Op: Approximate, Attribute: "a", Value: "x=y"},
		`(a=\28\2A\)\\\c3\a9 )`: {Op: Equal, Attribute: "a", Value: `(*)\é `},
		"(a=x*y*)":              {Op: Substrings, Attribute: "a", Pieces: []string{"x", "y", ""}},
		"(a:DN:2.5.13.2:=x)":    {Op: Extensible, Attribute: "a", Value: "x", Rule: "2.5.13.2", InDN: true},
		"(:caseExactMatch:=x)":  {Op: Extensible, Value: "x", Rule: "caseExactMatch"},
	} {
		if got, err := ParseFilter(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("ParseFilter(%q) = %+v, %v; want %+v", text, got, err, want)
		}
	}
}

func TestParseFilterNamesCauseAndPosition(t *testing.T) {
	for _, test := range []struct{ text, want string }{
		{"(&(a=1)", `position 8: expected the ")" that closes the "(" at position 1`},
		{"(a=1))", `position 6: this ")" closes nothing`},
		{"(a=1)(b=2)", "position 6: text follows the filter"},
		{"(&a=1)", `position 3: expected "("`},
		{"(!(a=1)(b=2))", `"!" takes one operand, not 2`},
		{"()", "position 2: expected the name of an attribute"},
		{"(a)", `position 3: expected "="`},
		{"(a>1)", `position 3: LDAP has no "<", ">" or "!="`},
		{"(a>=1*)", `position 5: "*" is a wildcard only after "="`},
		{"(a=x(y)", `position 5: "(" in a value`},
		{`(a=\4)`, `position 4: "\" needs two hex digits`},
		{"(:=x)", "needs an attribute or a matching rule"},
		{"(a:b:c:=x)", `position 5: expected ":="`},
		{strings.Repeat("(!", MaxFilterDepth) + "(a=1)", "nested more than 100 deep"},
		{"(|" + strings.Repeat("(a=1)", MaxFilterTerms) + ")", "more than 50000 terms"},
		{"a=" + strings.Repeat("x", maxFilterBytes), "longer than"},
	} {
		if _, err := ParseFilter(test.text); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("ParseFilter(%.40q) fails with %v, want %s", test.text, err, test.want)
		}
	}
}

func TestNames(t *testing.T) {
	got := filter(t, "(&(Aa=1)(|(b=*)(!(aA>=2)))(:integerMatch:=1))").Names()
	if want := []string{"Aa", "b"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestParseScope(t *testing.T) {
	for name, want := range map[string]Scope{"": ScopeSub, "Base": ScopeBase, "onelevel": ScopeOne, "subordinate": ScopeChildren} {
		if got, err := ParseScope(name); got != want || err != nil {
			t.Errorf("ParseScope(%q) = %v, %v; want %v", name, got, err, want)
		}
	}
	if _, err := ParseScope("deep"); err == nil {
		t.Error("deep is taken for a scope")
	}
}

func FuzzParseFilter(f *testing.F) {
	f.Add(`(&(objectClass=GlueCE)(|(GlueCEName=a*b*\2a)(!(GlueCEStateFreeCPUs>=-1)))(o:dn:caseExactMatch:=grid))`)
	e := entry("GlueCEUniqueID=a,o=grid", "objectClass=GlueCE", "GlueCEName=a  b*", "GlueCEStateFreeCPUs=1")
	d := build(Source{Name: "s", Entries: entries(e)})
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := ParseFilter(text)
		if err != nil {
			return
		}
		indexed, plain := published(t, d, Query{Filter: parsed}), published(t, d, Query{Filter: parsed, Source: "s"})
		if !slices.Equal(indexed, plain) {
			t.Errorf("the index finds %q, the plain evaluator %q", indexed, plain)
		}
	})
}
