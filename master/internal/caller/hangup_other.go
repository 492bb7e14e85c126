//go:build !linux

package caller

import "net"

// hungUp leaves it to the HTTP server to notice, and to end the context.
func hungUp(net.Conn) bool { return false }
