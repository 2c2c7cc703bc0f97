//go:build !unix

package site

import "os/exec"

// killWithChildren leaves the default, which ends only the command itself, since there are no process groups.
func killWithChildren(*exec.Cmd) {}
