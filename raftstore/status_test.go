package raftstore

import "testing"

func TestStatusShowsProgress(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	leader, followers := c.start(names...).roles()
	follower := followers[0]
	follower.write(t, "a")
	follower.expect(t, "a") // whose barrier is the last entry
	eventually(t, "no lag", func() bool {
		status := follower.Status()
		return status.Applied == leader.Status().Committed && status.Applied == status.Committed
	})
	if status := follower.Status(); status.Term == 0 || status.Cluster == "" || status.LastContact.IsZero() {
		t.Errorf("the status is %+v", status)
	}
	follower.takeSnapshot()
	usage, err := follower.Usage()
	must(t, err)
	if usage.LogBytes == 0 || usage.SnapshotBytes == 0 || usage.SnapshotsTaken != 1 || usage.SnapshotsInstalled != 0 {
		t.Errorf("the usage is %+v", usage)
	}
}
