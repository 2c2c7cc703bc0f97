package catalog

import (
	"bytes"
	"testing"
	"time"
)

func TestHeartbeatIsAsGoodAsAPush(t *testing.T) {
	beating, pushing, later := newRig(t), newRig(t), epoch.Add(time.Hour)
	for _, r := range []*rig{beating, pushing} {
		r.push("site", glue1Queue("A", "a"))
		r.turnStale("site")
	}
	due := beating.View().Lapses(later, time.Minute, time.Minute)
	beating.run(Command{Time: later, Change: &Heartbeat{"site", beating.View().Source("site").Revision}})
	pushing.run(Command{Time: later, Change: pushing.change("site", glue1Queue("A", "a"))})
	if !bytes.Equal(snapshotOf(t, beating.Catalog), snapshotOf(t, pushing.Catalog)) {
		t.Error("a heartbeat and a push of the same data store different states")
	}
	beating.run(Command{Time: later, Change: due})
	if got := servedFields(beating.View(), "source", "stale"); got != "site false" {
		t.Errorf("after an expiry that the heartbeat overtook: %q", got)
	}
}
