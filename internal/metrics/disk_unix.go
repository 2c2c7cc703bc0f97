//go:build linux || darwin

package metrics

import "golang.org/x/sys/unix"

// DiskSpace returns the bytes that a process may still write to a folder's file system, and its size.
func DiskSpace(dir string) (free, size float64, err error) {
	var fs unix.Statfs_t
	err = unix.Statfs(dir, &fs)
	return float64(fs.Bavail) * float64(fs.Bsize), float64(fs.Blocks) * float64(fs.Bsize), err
}
