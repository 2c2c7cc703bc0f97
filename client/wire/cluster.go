package wire

// Cluster is the reply to GET /v1/cluster: the cluster as one node sees it.
type Cluster struct {
	Node string `json:"node"`
	// Leader is empty while the node knows of none.
	Leader   string   `json:"leader"`
	Revision uint64   `json:"revision"`
	Members  []Member `json:"members"`
	// Ready says that the node has caught up with a leader since it started.
	Ready        bool `json:"ready"`
	Sources      int  `json:"sources"`
	StaleSources int  `json:"stale_sources"`
	Targets      int  `json:"targets"`
}

// Member is one node of a cluster.
type Member struct {
	Name  string `json:"name"`
	Voter bool   `json:"voter"`
	// Address is that of its Raft port, if it has one.
	Address string `json:"address,omitempty"`
}
