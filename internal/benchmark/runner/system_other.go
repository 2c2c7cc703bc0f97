//go:build !linux

package runner

import (
	"errors"
	"os"
	"os/exec"
)

func isInMemory(string) bool { return false }

func dropCache(*os.File) error { return errors.ErrUnsupported }

func cancelWithChildren(*exec.Cmd) {}
