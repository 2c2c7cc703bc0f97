package synth

import (
	"strconv"
	"strings"

	"github.com/gluedex/gluedex/glue"
	"github.com/gluedex/gluedex/internal/schema"
)

// Writer adds one site's entries to a document, in the tree of a site BDII.
type Writer struct {
	// Site is empty where the document names none.
	Site string
	// Group is the entry below which services lie.
	Group glue.DN

	doc *glue.Document
	err error
}

// NewWriter adds the entries above a site's services.
func NewWriter(doc *glue.Document, site string) *Writer {
	w := &Writer{Site: strings.TrimSpace(site), Group: "o=glue", doc: doc}
	if w.Site != "" {
		w.Group = w.Add(w.Group, NewEntry("GLUE2AdminDomain", w.Site, 0).Text("GLUE2EntityName", w.Site))
	}
	w.Group = w.Add(w.Group, NewEntry("GLUE2Group", "resource", 0))
	return w
}

// Add puts an entry below another, and returns its DN.
func (w *Writer) Add(parent glue.DN, e *Entry) glue.DN {
	dn := parent.Child(e.id.Name, e.id.Value)
	if w.err == nil {
		w.err = w.doc.Add(dn, e.attributes, []int{e.line})
	}
	return dn
}

// Err returns the limit of the document that was passed, if one was.
func (w *Writer) Err() error { return w.err }

// Entry gathers the attributes of one entry, leaving out what is unknown.
type Entry struct {
	id         glue.Attribute
	attributes []glue.Attribute
	line       int
}

// NewEntry starts an entry of an object class, such as "GLUE2ComputingShare".
func NewEntry(class, id string, line int) *Entry {
	e := &Entry{line: line}
	base := schema.LookupClass(class)
	if super := base.Super; super.Name != "GLUE2Entity" && super.Name != "top" {
		base = super
		e.Text("objectClass", base.Name)
	}
	e.id = glue.Attribute{Name: base.Name + "ID", Value: id}
	return e.Text("objectClass", class).Text(e.id.Name, id)
}

// Text adds the values that are not blank.
func (e *Entry) Text(name string, values ...string) *Entry {
	for _, value := range values {
		if value = strings.TrimSpace(value); value != "" {
			e.attributes = append(e.attributes, glue.Attribute{Name: name, Value: value})
		}
	}
	return e
}

// Count adds a number, if it is known.
func (e *Entry) Count(name string, n *int64) *Entry {
	if n == nil {
		return e
	}
	return e.Text(name, strconv.FormatInt(*n, 10))
}

func (e *Entry) limit(name string, n int64) *Entry {
	if n == 0 {
		return e
	}
	return e.Count(name, &n)
}

func (e *Entry) flag(name string, b *bool) *Entry {
	if b == nil {
		return e
	}
	return e.Text(name, strings.ToUpper(strconv.FormatBool(*b)))
}

func (e *Entry) extra(attributes []glue.Attribute) *Entry {
	for _, a := range attributes {
		e.Text(a.Name, a.Value)
	}
	return e
}

// Rules returns access rules for a list of VO names and rules. A bare name
// becomes "VO:name", in lower case, which is all that DIRAC searches for.
func Rules(vos []string) []string {
	var rules []string
	seen := map[string]bool{}
	for _, rule := range vos {
		switch rule = strings.TrimSpace(rule); {
		case rule == "":
			continue
		case strings.EqualFold(rule, AllVOs), rule == "*":
			rule = AllVOs
		case strings.HasPrefix(rule, "/"):
			rule = "VOMS:" + rule
		case !strings.Contains(rule, ":"), strings.HasPrefix(strings.ToLower(rule), "vo:"):
			rule = "VO:" + strings.TrimSpace(strings.TrimPrefix(strings.ToLower(rule), "vo:"))
		}
		if !seen[rule] {
			seen[rule], rules = true, append(rules, rule)
		}
	}
	return rules
}

// idEscapes keeps out of IDs what would break the filters that DIRAC pastes them into.
var idEscapes = strings.NewReplacer("%", "%25", "(", "%28", ")", "%29", "*", "%2A", `\`, "%5C", " ", "%20")

// ID returns an ID such as "urn:ogf:ComputingShare:ce.example.org:long", from the parts that are not empty.
func ID(kind string, parts ...string) string {
	id := "urn:ogf:" + kind
	for _, part := range parts {
		if part = strings.TrimSpace(part); part != "" {
			id += ":" + idEscapes.Replace(part)
		}
	}
	return id
}
