package main

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const (
	soundGrid   = "../../api/testdata/three-sites.ldif"
	doubtfulCE  = "dn: GlueCEUniqueID=ce.example.org/long,o=grid\nGlueCEPolicyMaxWallClockTime: 172800\n"
	doubtfulRow = "warning,implausible-value,2,"
)

func TestCheckExitsByWhatItFinds(t *testing.T) {
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	if _, err := w.Write([]byte(doubtfulCE)); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	folder := t.TempDir()
	doubtful, cut := filepath.Join(folder, "doubtful.ldif.gz"), filepath.Join(folder, "cut.gz")
	for path, content := range map[string][]byte{doubtful: zipped.Bytes(), cut: zipped.Bytes()[:zipped.Len()-9]} {
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	gluedex(t, "check", soundGrid).expect(t, 0, "3 targets, 0 problems")
	gluedex(t, "check", doubtful).expect(t, 1, "line 2: GlueCEPolicyMaxWallClockTime", "looks like 48 hours")
	gluedex(t, "check", "--csv", "--fail-on", "error", doubtful).expect(t, 0, doubtful+","+doubtfulRow)
	gluedex(t, "check", "--json", "--fail-on", "refusal", folder).expect(t, 1, `"source": "doubtful"`, `"failed"`, "cut short")
	gluedex(t, "check", "absent.ldif", soundGrid).expect(t, 1, "absent.ldif", "3 targets")

	piped := program(t, "check", "--csv")
	piped.Stdin = strings.NewReader(doubtfulCE)
	finish(t, piped).expect(t, 1, doubtfulRow)
}
