package raftstore

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/hashicorp/raft"
	"github.com/klauspost/compress/zstd"
)

const (
	imageFormat = 1

	// imageWindow is small because the writer and the reader both keep it resident.
	imageWindow = 512 << 10

	// imageTrailer starts a skippable zstd frame of four bytes, the checksum.
	// So the decompressor needs no help to stop before it.
	imageTrailer = "\x50\x2a\x4d\x18\x04\x00\x00\x00"
)

// An image is the replicated state at one log index. Encoded, it is the body of
// a snapshot, the same bytes on disk and on the way to a follower.
type image struct {
	Cluster string   `json:"cluster"`
	Applied uint64   `json:"applied"`
	Partial assembly `json:"partial,omitzero"`
	state   io.WriterTo
}

// Persist implements raft.FSMSnapshot.
func (img *image) Persist(sink raft.SnapshotSink) error { return img.write(sink) }

// Release implements raft.FSMSnapshot.
func (*image) Release() {}

func (img *image) write(w io.Writer) error {
	sum := crc32.New(castagnoli)
	summed := io.MultiWriter(w, sum)
	if _, err := summed.Write([]byte{imageFormat}); err != nil {
		return err
	}
	z, err := zstd.NewWriter(summed, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(imageWindow),
		zstd.WithEncoderConcurrency(1), zstd.WithLowerEncoderMem(true))
	if err != nil {
		return err
	}
	if err := errors.Join(img.writeContent(z), z.Close()); err != nil {
		return err
	}
	_, err = w.Write(binary.BigEndian.AppendUint32([]byte(imageTrailer), sum.Sum32()))
	return err
}

func (img *image) writeContent(w io.Writer) error {
	if err := writeJSON(w, img); err != nil {
		return err
	}
	if err := writeBlock(w, nil, img.Partial.data); err != nil {
		return err
	}
	// The buffer also hides the compressor's ReadFrom, which ends a block at every call.
	buffered := bufio.NewWriter(struct{ io.Writer }{w})
	if _, err := img.state.WriteTo(buffered); err != nil {
		return err
	}
	return buffered.Flush()
}

// verifyImage checks an encoded image without decompressing it.
func verifyImage(body *io.SectionReader) error {
	trailer := make([]byte, len(imageTrailer)+crc32.Size)
	end := body.Size() - int64(len(trailer))
	if end < 1 {
		return io.ErrUnexpectedEOF
	}
	sum := crc32.New(castagnoli)
	if _, err := io.Copy(sum, io.NewSectionReader(body, 0, end)); err != nil {
		return err
	}
	if _, err := body.ReadAt(trailer, end); err != nil {
		return err
	}
	if !bytes.Equal(trailer, binary.BigEndian.AppendUint32([]byte(imageTrailer), sum.Sum32())) {
		return errChecksum
	}
	// Every format keeps this trailer, so a flipped bit is never taken for a newer format.
	return readImageFormat(io.NewSectionReader(body, 0, 1))
}

func readImageFormat(r io.Reader) error {
	var format [1]byte
	if _, err := io.ReadFull(r, format[:]); err != nil {
		return err
	}
	if format[0] > imageFormat {
		return newerFormat("the snapshot's content", int(format[0]))
	}
	return nil
}

// readImage decodes a verified image, and gives the machine's part to restore.
func readImage(r io.Reader, restore func(io.Reader) error) (*image, error) {
	if err := readImageFormat(r); err != nil {
		return nil, err
	}
	z, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true))
	if err != nil {
		return nil, err
	}
	defer z.Close()
	var img image
	if err := readJSON(z, &img); err != nil {
		return nil, fmt.Errorf("read its header: %w", err)
	}
	if img.Partial.data, err = readBlock(z, maxMessageBytes); err != nil {
		return nil, fmt.Errorf("read its unfinished command: %w", err)
	}
	return &img, restore(z)
}
