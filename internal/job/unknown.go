package job

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// needWords are parts of the names that users and sites invent for needs.
var needWords = []string{"requir", "memory", "cpu", "gpu", "cores", "disk", "walltime", "wallclock", "runtime", "run_time", "software"}

// LooksLikeNeed reports whether a setting that its language does not define was
// probably meant as a need, be it invented or misspelt. A match warns of those.
func LooksLikeNeed(name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc(needWords, func(word string) bool { return strings.Contains(name, word) }) ||
		len(name) < 20 && levenshtein.ComputeDistance(name, "requirements") <= 3
}
