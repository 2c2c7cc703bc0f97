package socket

import (
	"errors"
	"net"
)

// CloseWrite ends the sending half of a connection, for what wraps one. With it
// net/http gets a refusal to a client that is still sending.
func CloseWrite(c net.Conn) error {
	if half, ok := c.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return errors.ErrUnsupported
}
