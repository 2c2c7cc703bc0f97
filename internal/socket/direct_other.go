//go:build !linux

package socket

import "net"

// Direct has a faster way to read and write only on Linux.
func Direct(socket net.Conn) net.Conn { return socket }
