//go:build unix

package transport

import (
	"net"
	"syscall"
)

// tryWrite writes as much as the socket takes at once. Any error is left for an ordinary write to meet.
func tryWrite(conn net.Conn, data []byte) (written int) {
	socket, ok := conn.(syscall.Conn)
	if !ok {
		return 0
	}
	if raw, err := socket.SyscallConn(); err == nil {
		_ = raw.Write(func(fd uintptr) bool {
			written, _ = syscall.Write(int(fd), data)
			return true
		})
	}
	return max(written, 0)
}
