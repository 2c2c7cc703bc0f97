package raftstore

import (
	"bytes"
	"os"
	"reflect"
	"runtime"
	"strings"
	"testing"
)

// testdata/format1 is a data folder that every later release must open: never
// regenerate it. Its snapshot falls in the middle of a chunked command, and its
// log, which no longer reaches back to the start, holds every kind of entry.
func TestFormat1FolderOpens(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("testdata/format1")))
	n := openAlone(t, Config{Dir: dir})
	n.write(t, "new")
	n.expect(t, "in the snapshot", "across the snapshot", "in the log", "new")
	if got := n.Status().Node; got != "golden" {
		t.Errorf("the node is %q", got)
	}
}

// testdata/format2 is frozen too. Its cluster was recovered, and then gained a
// replica before its snapshot and a joining node after it.
func TestFormat2FolderOpens(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("testdata/format2")))
	peers := map[string]string{"replica": newPort(t).Addr().String(), "joiner": newPort(t).Addr().String()}
	n := openAlone(t, Config{Dir: dir, Listener: newPort(t).listen(), Peers: peers})
	n.write(t, "new")
	n.expect(t, "before the recovery", "in the snapshot", "in the log", "new")
	want := []seat{
		{Name: "golden", Address: "golden.example.org:7400", Voter: true},
		{Name: "joiner", Address: "joiner.example.org:7400", Joining: true, Since: 13},
		{Name: "replica", Address: "replica.example.org:7400", Since: 11},
	}
	id := n.identity.get()
	logged := rosterOf(n.raft.GetConfiguration().Configuration(), id.Roster.Index)
	if !reflect.DeepEqual(id.Roster.Seats, want) || !reflect.DeepEqual(logged.Seats, want) || len(id.Former) != 1 {
		t.Errorf("the identity is %+v with %+v, and the log has %+v", id, id.Roster, logged)
	}
}

func TestProtocol1Bytes(t *testing.T) {
	t.Parallel()
	const golden = "GDXR\x00\x00\x00\x56" + `{"protocol":1,"lane":"call","cluster":"C","members":["n1","n2"],"from":"n2","to":"n1"}` +
		"GDXR\x00\x00\x00\x51" + `{"protocol":1,"cluster":"C","position":{"term":3,"last_term":2,"last_index":700}}` +
		"\x03" + "\x00\x00\x00\x00\x00\x00\x01\x02" + "\x00\x00\x00\x02" + "ok"
	want := []any{
		hello{Protocol: 1, Lane: laneCall, Cluster: "C", Members: []string{"n1", "n2"}, From: "n2", To: "n1"},
		welcome{Protocol: 1, Cluster: "C", Position: position{3, 2, 700}},
		message{kind: replyDone, index: 258, body: []byte("ok")},
	}
	var wire bytes.Buffer
	must(t, writeGreeting(&wire, want[0]))
	must(t, writeGreeting(&wire, want[1]))
	must(t, writeMessage(&wire, want[2].(message)))
	if wire.String() != golden {
		t.Fatalf("wrote %q", &wire)
	}
	var h hello
	var w welcome
	must(t, readGreeting(&wire, &h))
	must(t, readGreeting(&wire, &w))
	m, err := readMessage(&wire)
	must(t, err)
	if got := []any{h, w, m}; !reflect.DeepEqual(got, want) {
		t.Errorf("read %+v", got)
	}
}

func TestLengthPrefixIsNotTrusted(t *testing.T) {
	_, err := readBlock(strings.NewReader("\x40\x00\x00\x01"), maxMessageBytes)
	wantError(t, err, "over the limit")

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err = readBlock(strings.NewReader("\x40\x00\x00\x00 and little else"), maxMessageBytes)
	runtime.ReadMemStats(&after)
	wantError(t, err, "unexpected EOF")
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 1<<20 {
		t.Errorf("allocated %d bytes", allocated)
	}
}
