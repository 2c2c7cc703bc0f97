package backup

import (
	"bytes"
	"compress/gzip"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/gluedex/gluedex/internal/refusal"
)

var sampleHeader = Header{Created: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), Cluster: "c", Node: "n1", Revision: 7, Sources: 2}

// sample returns a state that does not compress, and its backup.
func sample(t *testing.T, size int) (state, file []byte) {
	state = make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(state)
	var out bytes.Buffer
	if err := Write(&out, sampleHeader, bytes.NewReader(state)); err != nil {
		t.Fatal(err)
	}
	return state, out.Bytes()
}

func TestWhatIsWrittenIsRead(t *testing.T) {
	for _, size := range []int{1, bufferBytes - 100, bufferBytes - 50, bufferBytes, 5 * bufferBytes} {
		state, file := sample(t, size)
		var zipped bytes.Buffer
		zipper := gzip.NewWriter(&zipped)
		if _, err := zipper.Write(file); err != nil || zipper.Close() != nil {
			t.Fatal(err)
		}
		for _, in := range []io.Reader{bytes.NewReader(file), iotest.DataErrReader(bytes.NewReader(file)), &zipped} {
			var packed, unpacked bytes.Buffer
			header, err := Read(in, &packed)
			if err == nil {
				err = Unpack(packed.Bytes(), func(r io.Reader) error {
					_, err := unpacked.ReadFrom(r)
					return err
				})
			}
			if err != nil || header != sampleHeader || !bytes.Equal(unpacked.Bytes(), state) {
				t.Errorf("%d bytes came back as %d, with %+v: %v", size, unpacked.Len(), header, err)
			}
		}
	}
}

func TestEveryChangedBitAndEveryCutIsRefused(t *testing.T) {
	_, file := sample(t, 100)
	for i := range file {
		if _, err := Read(bytes.NewReader(file[:i]), io.Discard); i > 0 && (err == nil || !strings.Contains(err.Error(), "cut short")) {
			t.Errorf("cut to %d bytes: %v", i, err)
		}
		for bit := range 8 {
			changed := slices.Clone(file)
			changed[i] ^= 1 << bit
			if _, err := Read(bytes.NewReader(changed), io.Discard); refusal.ReasonOf(err) != refusal.Unusable {
				t.Errorf("with bit %d of byte %d changed: %v", bit, i, err)
			}
		}
	}
}

func TestRefusalNamesTheCause(t *testing.T) {
	_, sampled := sample(t, 1000)
	file := string(sampled)
	for want, text := range map[string]string{
		"is empty":                     "",
		`not a gluedex backup: it`:     "dn: o=grid\n",
		"format 2, and this release":   strings.Replace(file, "backup 1", "backup 2", 1),
		"does not match its checksum":  strings.Replace(file, `"revision":7`, `"revision":8`, 1),
		"something was added":          file + "\n",
		"line endings have been":       strings.ReplaceAll(file, "\n", "\r\n"),
		"encoding has been changed":    "\xff\xfe" + strings.Join(strings.Split(file[:40], ""), "\x00"),
		"its header has no end":        "gluedex backup 1\n" + strings.Repeat("x", 2*bufferBytes),
		"its header, on line 2, canno": strings.Replace(file, "{", "[", 1),
	} {
		if _, err := Read(strings.NewReader(text), io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
