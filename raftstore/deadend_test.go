package raftstore

import (
	"path/filepath"
	"testing"

	"github.com/hashicorp/raft"
)

func TestASnapshotEndsADeadEndThatReachesPastIt(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.base.SnapshotBytes = 1
	deposed, others := c.start(names...).roles()
	deposed.write(t, "before")
	deposed.crash()

	// It had appended many more entries, which reached nobody.
	logs, err := openLogStore(filepath.Join(c.dirs[deposed.node], logName), func(error) {})
	must(t, err)
	var last raft.Log
	end, err := logs.LastIndex()
	must(t, err)
	must(t, logs.GetLog(end, &last))
	var deadEnd []*raft.Log
	for i := range uint64(2000) {
		data := entry{kind: kindCommand, term: last.Term, data: []byte("never committed")}.encode()
		deadEnd = append(deadEnd, &raft.Log{Index: end + 1 + i, Term: last.Term, Type: raft.LogCommand, Data: data})
	}
	must(t, logs.StoreLogs(deadEnd))
	must(t, logs.Close())

	want := append([]string{"before"}, numbered("after", 10)...)
	others[0].write(t, want[1:]...)
	for _, n := range others {
		eventually(t, "a trimmed log", func() bool {
			n.takeSnapshot()
			first, _ := n.logs.FirstIndex()
			return first == 0 || first > end+3
		})
	}

	back := c.start(deposed.node).nodes[deposed.node]
	back.expect(t, want...)
	others[0].write(t, "last") // what lies past the snapshot goes only when something takes its place
	back.expect(t, append(want, "last")...)
	for _, e := range deadEnd {
		if back.logs.holds(e.Index, e.Term) {
			t.Fatalf("entry %d of the dead end is still in the log", e.Index)
		}
	}
}
