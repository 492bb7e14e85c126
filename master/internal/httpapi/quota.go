package httpapi

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"sync"

	"brine/internal/api"
	"brine/master/internal/caller"
	"brine/master/internal/gate"
	"brine/master/internal/seats"
)

// maxSeats is the size of each of a quota's pools. It keeps operators from using up the file descriptors that minions
// need.
const maxSeats = 2048

// quota shares one listener fairly. A client that has shown no credentials competes only with other such clients, and
// with idle connections. Root and the master's own user are not counted.
type quota struct {
	// waiting has the connections with no authenticated request in progress. Each counts against the account that last
	// used it, or else against its peer.
	waiting seats.Room
	// strangers has the requests that have not passed the gate, by peer, and calls those that have, by account.
	strangers, calls seats.Room
	// connections has a *connection for each net.Conn that is counted.
	connections sync.Map
}

func newQuota() *quota {
	return &quota{
		waiting:   seats.Room{Limit: maxSeats},
		strangers: seats.Room{Limit: maxSeats},
		calls:     seats.Room{Limit: maxSeats},
	}
}

// connection is one client's connection, and its place in the quota.
type connection struct {
	limits *quota
	conn   net.Conn
	peer   string

	mu     sync.Mutex
	holder string
	calls  int
	closed bool
	seat   *seats.Seat
}

type connectionKey struct{}

// evict closes the connection beneath TLS, since TLS's own close would wait for a client that does not read.
func (v *connection) evict() {
	conn := v.conn
	if secured, isTLS := conn.(*tls.Conn); isTLS {
		conn = secured.NetConn()
	}
	_ = conn.Close()
}

// update applies a change. If the connection is then idle, it becomes the newest of the waiting ones.
func (v *connection) update(change func()) {
	v.mu.Lock()
	defer v.mu.Unlock()
	change()
	if v.seat.Leave(); v.calls == 0 && !v.closed {
		v.seat = v.limits.waiting.Take(v.holder, v.evict)
	}
}

func (d *quota) opened(ctx context.Context, conn net.Conn) context.Context {
	ctx = caller.On(gate.Identify(ctx, conn), conn)
	peer := gate.PeerOf(ctx, conn.RemoteAddr().String())
	if peer.Privileged {
		return ctx
	}
	v := &connection{limits: d, conn: conn, peer: peer.Name}
	d.connections.Store(conn, v)
	v.update(func() { v.holder = v.peer })
	return context.WithValue(ctx, connectionKey{}, v)
}

func (d *quota) changed(conn net.Conn, state http.ConnState) {
	if state != http.StateClosed {
		return
	}
	if found, counted := d.connections.LoadAndDelete(conn); counted {
		v := found.(*connection)
		v.update(func() { v.closed = true })
	}
}

func (d *quota) guard(next http.Handler) http.HandlerFunc {
	return func(writer http.ResponseWriter, request *http.Request) {
		v, counted := request.Context().Value(connectionKey{}).(*connection)
		if !counted {
			next.ServeHTTP(writer, request)
			return
		}
		// A login takes a moment, during which its connection should not be the next to be evicted.
		v.update(func() {})
		var call *seats.Seat
		stranger := d.strangers.Take(v.peer, v.evict)
		defer func() {
			if stranger.Leave(); call != nil {
				call.Leave()
				v.update(func() { v.calls-- })
			}
		}()
		next.ServeHTTP(writer, request.WithContext(gate.OnAdmission(request.Context(), func(account string) error {
			if call != nil {
				return nil
			}
			if call = d.calls.Ask(account, v.evict); call == nil {
				return api.Errorf(api.CodeUnavailable,
					"too many of your requests are in progress: try again when some have ended")
			}
			stranger.Leave()
			v.update(func() { v.holder, v.calls = account, v.calls+1 })
			return nil
		})))
	}
}
