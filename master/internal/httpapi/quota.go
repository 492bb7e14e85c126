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

// maxSeats is the size of each room of a doorman. It keeps operators from using up the descriptors that minions need.
const maxSeats = 2048

// doorman shares one listener. Whoever has shown no credentials competes only with others
// who have not, and with idle connections. Root and the master's own user are not counted.
type doorman struct {
	// waiting has the connections that carry no call of an account: by the last one that they
	// carried, or else by peer.
	waiting seats.Room
	// strangers has the requests that have not passed the gate, by peer, and calls those that have, by account.
	strangers, calls seats.Room
	// visits has the *visit of each connection that counts.
	visits sync.Map
}

func newDoorman() *doorman {
	return &doorman{
		waiting:   seats.Room{Limit: maxSeats},
		strangers: seats.Room{Limit: maxSeats},
		calls:     seats.Room{Limit: maxSeats},
	}
}

// visit is one connection.
type visit struct {
	door *doorman
	conn net.Conn
	peer string

	mu     sync.Mutex
	holder string
	calls  int
	closed bool
	seat   *seats.Seat
}

type visitKey struct{}

// evict says no farewell in TLS, which would wait for a client that does not read.
func (v *visit) evict() {
	conn := v.conn
	if secured, isTLS := conn.(*tls.Conn); isTLS {
		conn = secured.NetConn()
	}
	_ = conn.Close()
}

// reseat makes a change, and then puts the connection last among those that wait, if it does.
func (v *visit) reseat(change func()) {
	v.mu.Lock()
	defer v.mu.Unlock()
	change()
	if v.seat.Leave(); v.calls == 0 && !v.closed {
		v.seat = v.door.waiting.Take(v.holder, v.evict)
	}
}

func (d *doorman) opened(ctx context.Context, conn net.Conn) context.Context {
	ctx = caller.On(gate.Identify(ctx, conn), conn)
	peer := gate.PeerOf(ctx, conn.RemoteAddr().String())
	if peer.Privileged {
		return ctx
	}
	v := &visit{door: d, conn: conn, peer: peer.Name}
	d.visits.Store(conn, v)
	v.reseat(func() { v.holder = v.peer })
	return context.WithValue(ctx, visitKey{}, v)
}

func (d *doorman) changed(conn net.Conn, state http.ConnState) {
	if state != http.StateClosed {
		return
	}
	if found, counted := d.visits.LoadAndDelete(conn); counted {
		v := found.(*visit)
		v.reseat(func() { v.closed = true })
	}
}

func (d *doorman) guard(next http.Handler) http.HandlerFunc {
	return func(writer http.ResponseWriter, request *http.Request) {
		v, counted := request.Context().Value(visitKey{}).(*visit)
		if !counted {
			next.ServeHTTP(writer, request)
			return
		}
		// A login needs a moment, in which it should not be the next to go.
		v.reseat(func() {})
		var call *seats.Seat
		stranger := d.strangers.Take(v.peer, v.evict)
		defer func() {
			if stranger.Leave(); call != nil {
				call.Leave()
				v.reseat(func() { v.calls-- })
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
			v.reseat(func() { v.holder, v.calls = account, v.calls+1 })
			return nil
		})))
	}
}
