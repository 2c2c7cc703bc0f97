package wire

import "time"

// PullRequest is the body of PUT /v1/pulls/{name}, unless that is a list itself.
type PullRequest struct {
	URL string `json:"url"`
	// List says that the URL holds a list of sources, sites or downtimes, and not a resource description.
	List bool `json:"list,omitempty"`
}

// Pulls is the reply to GET /v1/pulls. For one name, it holds that source, or that list and its sources.
type Pulls struct {
	Revision uint64     `json:"revision"`
	Lists    []PullList `json:"lists"`
	Pulls    []Pull     `json:"pulls"`
}

// PullStatus says how reading a URL has gone.
type PullStatus struct {
	Name string `json:"name"`
	// URL is empty for a list that was uploaded.
	URL string `json:"url,omitempty"`
	// State is "pending", "ok", "failing" or, where the site pushes under the same name, "pushed".
	State       string    `json:"state"`
	LastSuccess time.Time `json:"last_success,omitzero"`
	// LastError stays after a later success.
	LastError   string    `json:"last_error,omitempty"`
	LastErrorAt time.Time `json:"last_error_at,omitzero"`
}

// Pull is a source that the leader polls.
type Pull struct {
	PullStatus
	// List is the list that names it, if one does.
	List string `json:"list,omitempty"`
}

// PullList is a list, with its last good content.
type PullList struct {
	PullStatus
	Format  string `json:"format,omitempty"`
	Sources int    `json:"sources"`
	// HiddenSites has "suspended" or "closed", by the site's name in lower case.
	HiddenSites map[string]string `json:"hidden_sites"`
	Outages     []Outage          `json:"outages"`
	// Problems say which lines or records were skipped.
	Problems []string `json:"problems"`
}

// Outage is a time in which one type of service on a host is down.
type Outage struct {
	Host    string    `json:"host"`
	Service string    `json:"service"`
	Start   time.Time `json:"start"`
	End     time.Time `json:"end"`
}
