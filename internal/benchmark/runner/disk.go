package runner

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/gluedex/gluedex/internal/benchmark"
)

const (
	blockBytes = 1 << 20
	// blocksPerSync keeps a slow disk from being handed minutes of work within the duration.
	blocksPerSync = 32
)

// errNotADisk keeps the speed of memory from being reported as a disk's.
var errNotADisk = errors.New("the folder is in memory, so no disk was measured; name one on a disk with --dir")

// measureDisk writes a file through to the disk and reads it back, each until the size or the duration is reached.
func measureDisk(ctx context.Context, o Options) ([]benchmark.Result, error) {
	if isInMemory(o.Dir) {
		return nil, errNotADisk
	}
	file, err := os.Create(filepath.Join(o.Dir, "data"))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	block := make([]byte, blockBytes)
	rand.Read(block) // so that no file system compresses it

	blocks := o.SizeMB * 1e6 / blockBytes
	blocks, writeRate, err := transfer(ctx, o.Duration, blocks, func(batch int) error {
		for range batch {
			if _, err := file.Write(block); err != nil {
				return err
			}
		}
		return file.Sync()
	})
	if err != nil {
		return nil, err
	}
	results := []benchmark.Result{microResult("micro_disk_write", writeRate, "MB/s", benchmark.Higher, 1)}

	if err := dropCache(file); errors.Is(err, errors.ErrUnsupported) {
		return results, nil
	} else if err != nil {
		return results, err
	}
	written := io.NewSectionReader(file, 0, int64(blocks)*blockBytes)
	_, readRate, err := transfer(ctx, o.Duration, blocks, func(batch int) (err error) {
		for i := 0; i < batch && err == nil; i++ {
			_, err = io.ReadFull(written, block)
		}
		return err
	})
	if err != nil {
		return results, err
	}
	return append(results, microResult("micro_disk_read", readRate, "MB/s", benchmark.Higher, 1)), nil
}

// transfer moves batches of blocks, at least one, until all are moved or the time is up.
func transfer(ctx context.Context, d time.Duration, blocks int, move func(batch int) error) (moved int, mbPerSecond float64, err error) {
	start := time.Now()
	for moved == 0 || moved < blocks && time.Since(start) < d && ctx.Err() == nil {
		batch := min(blocksPerSync, blocks-moved)
		if err := move(batch); err != nil {
			return 0, 0, err
		}
		moved += batch
	}
	return moved, float64(moved) * blockBytes / 1e6 / time.Since(start).Seconds(), nil
}
