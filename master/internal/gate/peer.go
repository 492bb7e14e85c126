package gate

import (
	"context"
	"net"
	"net/http"

	"brine/internal/platform/localsock"
)

// Peer is the other end of a connection, as far as that is known without credentials.
type Peer struct {
	// Name is a local user's, or a host's address.
	Name string
	// Privileged marks root and the master's own user on the local socket.
	Privileged bool
}

// PeerOf takes a context from Identify, and the connection's remote address.
func PeerOf(ctx context.Context, remote string) Peer {
	if caller, local := ctx.Value(callerKey{}).(localsock.Caller); local {
		return Peer{Name: caller.Name, Privileged: caller.Privileged}
	}
	host, _, _ := net.SplitHostPort(remote)
	return Peer{Name: network(host)}
}

type admissionKey struct{}

// OnAdmission returns a context for a request. Each time that its caller is recognised,
// seat is given their account, and may still turn them away with an error.
func OnAdmission(ctx context.Context, seat func(account string) error) context.Context {
	return context.WithValue(ctx, admissionKey{}, seat)
}

func seated(request *http.Request, p Principal) (Principal, error) {
	if seat, counted := request.Context().Value(admissionKey{}).(func(string) error); counted {
		if err := seat(p.owner); err != nil {
			return Principal{}, err
		}
	}
	return p, nil
}
