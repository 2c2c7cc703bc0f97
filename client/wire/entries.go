package wire

// Entries is the reply to GET /v1/entries.
type Entries struct {
	Revision uint64  `json:"revision"`
	Entries  []Entry `json:"entries"`
	// Total counts past the limit.
	Total    int      `json:"total"`
	Warnings []string `json:"warnings,omitempty"`
	// Next is the cursor of the next page, if there is one.
	Next string `json:"next,omitempty"`
}

// Entry is a directory entry as its source published it.
type Entry struct {
	DN         string              `json:"dn"`
	Source     string              `json:"source"`
	Attributes map[string][]string `json:"attributes"`
}
