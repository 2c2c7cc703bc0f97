package raftstore

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestLoneNodeReplaysWhatItHadApplied(t *testing.T) {
	t.Parallel()
	c := newCluster(t).start("n1", "n2", "n3")
	leader, followers := c.roles()
	lone, want := followers[0], numbered("a", 5)
	lone.write(t, want...)
	eventually(t, "the bookmark is written", func() bool {
		text, _ := os.ReadFile(filepath.Join(lone.config.Dir, bookmarkName))
		return strings.Contains(string(text), fmt.Sprintf(`"index":%d,`, lone.fsm.applied.Load()))
	})
	for _, n := range append(followers, leader) {
		n.crash()
	}

	lone = c.launch(lone.node)
	eventually(t, "it has replayed its log", func() bool { return slices.Equal(lone.read(), want) })
	c.start(leader.node)
	lone.write(t, "b")
	lone.expect(t, append(want, "b")...) // and nothing twice
}
