package wire

// Members is the reply to each route under /v1/cluster/members.
type Members struct {
	// Leader is empty while the node that answers knows of none.
	Leader  string   `json:"leader"`
	Members []Member `json:"members"`
}

// MemberRequest is the body of PUT /v1/cluster/members/{name}. What it leaves
// out stays as it is. A new member needs an address, and votes unless told not to.
type MemberRequest struct {
	Address string `json:"address,omitempty"`
	Voter   *bool  `json:"voter,omitempty"`
}
