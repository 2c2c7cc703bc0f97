package broker

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gluedex/gluedex/glue"
	"github.com/gluedex/gluedex/internal/job"
	"github.com/gluedex/gluedex/query"
)

var versionFunctions = map[string]string{"<": "versionLT", "<=": "versionLE", ">": "versionGT", ">=": "versionGE"}

// softwareTest returns the condition for a tag. One with no version takes any version.
func (c *jobCompiler) softwareTest(s job.Software) string {
	const has = "member(%s, software)"
	name, version := job.SplitTag(s.Tag)
	switch {
	case s.Relation == "!=":
		return "(" + c.softwareTest(job.Software{Tag: s.Tag, Relation: "="}) + ") =!= true"
	case version == "":
		return fmt.Sprintf(`regexpMember(%s, software, "i")`, job.Text("^"+regexp.QuoteMeta(name)+"(-[0-9]|$)"))
	case s.Relation == "=":
		return oneOf(has, []string{s.Tag})
	}
	var fitting []string
	for _, tag := range c.allTags() {
		if n, v := job.SplitTag(tag); v != "" && strings.EqualFold(n, name) &&
			query.Eval(job.Call(versionFunctions[s.Relation], job.Text(v), job.Text(version)), nil).Bool() {
			fitting = append(fitting, tag)
		}
	}
	return cmp.Or(oneOf(has, fitting), "false")
}

// allTags returns the software that any target has.
func (c *jobCompiler) allTags() []string {
	if c.tags == nil {
		field, _ := glue.LookupField("software")
		tags := map[string]bool{"": true} // so that the list is never nil
		for t := range c.grid.Targets().All() {
			list := field.Value(t, time.Time{})
			for i := range list.Len() {
				tags[list.Index(i).Text()] = true
			}
		}
		c.tags = slices.Sorted(maps.Keys(tags))
	}
	return c.tags
}
