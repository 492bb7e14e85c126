package gate

import (
	"context"
	"net"
	"net/netip"

	"brine/internal/localsock"
)

// Peer is the other end of a connection, as far as that is known without credentials.
type Peer struct {
	// Name is a local user's, or a host's address.
	Name string
	// Privileged marks root and the master's own user on the local socket.
	Privileged bool
	// Proxy marks a loopback address, which may stand for many clients.
	Proxy bool
}

// PeerOf takes a context from Identify, and the connection's remote address.
func PeerOf(ctx context.Context, remote string) Peer {
	if caller, local := ctx.Value(callerKey{}).(localsock.Caller); local {
		return Peer{Name: caller.Name, Privileged: caller.Privileged}
	}
	host, _, _ := net.SplitHostPort(remote)
	address, _ := netip.ParseAddr(host)
	return Peer{Name: network(host), Proxy: address.IsLoopback()}
}
