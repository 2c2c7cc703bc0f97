// Package socket makes reading and writing a TCP connection cheaper on a quiet server.
package socket

import "net"

// Listener accepts connections that are [Direct].
type Listener struct{ net.Listener }

// Accept waits for the next connection.
func (l Listener) Accept() (net.Conn, error) {
	c, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return Direct(c), nil
}
