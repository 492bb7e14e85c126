package transport

import "net"

// tryWrite writes nothing, since Go's sockets on Windows have no write that cannot wait.
func tryWrite(net.Conn, []byte) int { return 0 }
