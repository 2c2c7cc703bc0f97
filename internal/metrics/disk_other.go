//go:build !linux && !darwin

package metrics

import "errors"

// DiskSpace is not known on this system.
func DiskSpace(string) (free, size float64, err error) { return 0, 0, errors.ErrUnsupported }
