package benchmark

// Problem is something to know about results that were taken all the same.
type Problem struct {
	// Code names the kind of problem, and does not change between releases.
	Code    string
	Message string
}

// Severity is "warning" where a score may mislead, and else "info".
func (p Problem) Severity() string {
	if p.Code == "repeated-result" || p.Code == "best-of-several" {
		return "info"
	}
	return "warning"
}

// Fix says what can be done about the problem, if anything needs to be.
func (p Problem) Fix() string { return fixes[p.Code] }

var fixes = map[string]string{
	"sharp-drop":         "Check the node. If the run was at fault, mark the result invalid or remove it.",
	"contradicted-score": "Correct the score that the site publishes, or the result. Ranking uses the measured one.",
	"several-kinds":      "If only one kind was measured, remove the results and post them with its environment.",
	"larger-than-node":   "Correct the result with the number of nodes that it ran on.",
	"not-validated":      "Post the whole output of a run that checks its answer.",
	"not-comparable":     "Run the benchmark in its usual form.",
	"bad-row":            "Correct the row, and load the table again.",
}
