//go:build unix

package site

import (
	"os/exec"
	"syscall"
)

// killWithChildren makes a command's cancellation end what it started too. A
// provider is mostly a script, and what hangs is the batch system's tool below it.
func killWithChildren(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
