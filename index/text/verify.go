package text

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"

	"github.com/blevesearch/bleve/v2/index/scorch"
)

// Verify fails if a file of the index has gone or been damaged. bleve maps them into
// memory unchecked, and would answer wrongly or crash. A file is read only if it is new
// or has been written to since the last call. It is safe for any goroutine.
func (ix *Index) Verify() error {
	if _, err := os.Stat(filepath.Join(ix.dir, "store", "root.bolt")); err != nil {
		return err
	}
	inner, err := ix.bleve.Advanced()
	if err != nil {
		return err
	}
	reader, err := inner.Reader()
	snapshot, _ := reader.(*scorch.IndexSnapshot)
	if snapshot == nil {
		return errors.Join(errors.New("the text index is closed"), err)
	}
	defer snapshot.Close()

	var known map[string]os.FileInfo
	if last := ix.verified.Load(); last != nil {
		known = *last
	}
	verified := map[string]os.FileInfo{}
	for _, s := range snapshot.Segments() {
		stored, ok := s.Segment().(interface{ Path() string })
		if !ok {
			continue
		}
		path := stored.Path()
		info, err := os.Stat(path)
		if errors.Is(err, os.ErrNotExist) {
			continue // a merge has replaced it; or if not, its mapping still holds it whole
		}
		if was := known[path]; err == nil && (was == nil || was.Size() != info.Size() || !was.ModTime().Equal(info.ModTime())) {
			err = verifySegment(path, info.Size())
		}
		if err != nil {
			return err
		}
		verified[path] = info
	}
	ix.verified.Store(&verified)
	return nil
}

// verifySegment checks the CRC-32 that a segment's file ends in.
func verifySegment(path string, size int64) error {
	file, err := os.Open(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	var want uint32
	sum := crc32.NewIEEE()
	if _, err = io.CopyN(sum, file, size-crc32.Size); err == nil {
		err = binary.Read(file, binary.BigEndian, &want)
	}
	if err != nil || sum.Sum32() != want {
		return errors.Join(fmt.Errorf("%s is damaged", path), err)
	}
	return nil
}
