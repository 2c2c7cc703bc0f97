package raftstore

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/hashicorp/raft"
)

// A roster is the members of a cluster as of one entry of its log. Nodes keep
// and exchange only committed ones, so of two rosters the later is the truer.
// That lets a node learn who its peers are before it has the log that says so.
type roster struct {
	Index uint64 `json:"index"` // zero for the founders
	Seats []seat `json:"seats"` // sorted by name
}

// A seat is one node's place in the cluster, from its addition to its removal.
type seat struct {
	Name    string `json:"name"`
	Address string `json:"address,omitempty"`
	Voter   bool   `json:"voter,omitempty"`

	// Joining marks a non-voter that gets its vote once it has caught up.
	Joining bool `json:"joining,omitempty"`

	// Since is how far the log had come when the node was added. It tells the
	// node from an earlier one of the same name.
	Since uint64 `json:"since,omitempty"`
}

func founders(names []string) roster {
	var r roster
	for _, name := range names {
		r.Seats = append(r.Seats, seat{Name: name, Voter: true})
	}
	return r
}

// foundingIndex is the entry that lists the founders.
const foundingIndex = 1

// rosterOf reads one of Raft's configurations. It returns nil for the founding one.
func rosterOf(members raft.Configuration, index uint64) *roster {
	if index <= foundingIndex {
		return nil
	}
	r := &roster{Index: index}
	for _, server := range members.Servers {
		var s seat
		_ = json.Unmarshal([]byte(server.Address), &s) // a founder has only its name there
		s.Name, s.Voter = string(server.ID), server.Suffrage == raft.Voter
		r.Seats = append(r.Seats, s)
	}
	slices.SortFunc(r.Seats, func(a, b seat) int { return cmp.Compare(a.Name, b.Name) })
	return r
}

// forRaft packs the seat into the one field that Raft leaves to its user, so
// that a member and all that is known of it change in one entry.
func (s seat) forRaft() raft.ServerAddress {
	s.Voter = false            // Raft keeps that itself
	text, _ := json.Marshal(s) // strings, numbers and booleans always encode
	return raft.ServerAddress(text)
}

func (r roster) find(name string) (seat, bool) {
	for _, s := range r.Seats {
		if s.Name == name {
			return s, true
		}
	}
	return seat{}, false
}

func (r roster) names() []string {
	names := make([]string, len(r.Seats))
	for i, s := range r.Seats {
		names[i] = s.Name
	}
	return names
}

func (r roster) voters() []string {
	var names []string
	for _, s := range r.Seats {
		if s.Voter {
			names = append(names, s.Name)
		}
	}
	return names
}

func quorumOf(voters []string) int { return len(voters)/2 + 1 }

func without(names []string, name string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(other string) bool { return other == name })
}
