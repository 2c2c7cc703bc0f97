package catalog

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// TestWhatEarlierReleasesStoredOpens reads the samples in testdata, which must never
// be rewritten. Each is a log, as records of commands, and the snapshot that it led to.
// A new kind of change needs a new sample.
func TestWhatEarlierReleasesStoredOpens(t *testing.T) {
	logs, _ := filepath.Glob("testdata/version*/*.log")
	unsampled := maps.Clone(changeKinds)
	for _, path := range logs {
		replayed, restored := New(), New()
		for _, encoded := range readRecords(t, path) {
			if _, err := replayed.Apply(encoded); err != nil {
				t.Fatalf("%s: %v", path, err)
			}
			cmd, _ := Decode(encoded)
			delete(unsampled, cmd.Change.kind())
		}
		stored, err := os.ReadFile(strings.TrimSuffix(path, ".log") + ".snapshot")
		if err == nil {
			err = restored.Restore(bytes.NewReader(stored))
		}
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		if !bytes.Equal(snapshotOf(t, replayed), snapshotOf(t, restored)) {
			t.Errorf("%s no longer leads to the state in its snapshot", path)
		}
	}
	if len(unsampled) > 0 {
		t.Errorf("no sample holds the changes %v", slices.Sorted(maps.Keys(unsampled)))
	}
}

func readRecords(t *testing.T, path string) (records [][]byte) {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	in := recordReader{r: bufio.NewReader(bytes.NewReader(data))}
	for record := in.bytes(); in.err == nil; record = in.bytes() {
		records = append(records, slices.Clone(record))
	}
	if !errors.Is(in.err, io.EOF) {
		t.Fatal(in.err)
	}
	return records
}
