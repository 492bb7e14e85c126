package httpapi

import (
	"context"
	"net"
	"net/http"
	"sync"
	"time"

	"brine/internal/api"
	"brine/master/internal/gate"
)

const (
	// MaxConnections is for each listener, and keeps operators from using up the descriptors that minions need.
	// It also bounds the requests in progress, of which HTTP/2 puts many on a connection.
	MaxConnections = 2048
	// maxPerPeer keeps one host, or one local user, from shutting out the others.
	maxPerPeer = 512
	// refusalTimeout is how long a peer that is over its quota may take to read that.
	refusalTimeout = time.Second
)

// quota counts the connections, or the requests, that each peer holds.
type quota struct {
	mu    sync.Mutex
	held  map[string]int
	total int
}

func (q *quota) take(peer gate.Peer) bool {
	if peer.Privileged {
		return true
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.total >= MaxConnections || !peer.Proxy && q.held[peer.Name] >= maxPerPeer {
		return false
	}
	if q.held == nil {
		q.held = map[string]int{}
	}
	q.held[peer.Name]++
	q.total++
	return true
}

func (q *quota) release(peer gate.Peer) {
	if peer.Privileged {
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.total--
	if q.held[peer.Name]--; q.held[peer.Name] == 0 {
		delete(q.held, peer.Name)
	}
}

// doorman shares one listener between its peers.
type doorman struct {
	connections, requests quota
	// admitted has the gate.Peer of each connection that counts.
	admitted sync.Map
}

func (d *doorman) opened(ctx context.Context, conn net.Conn) context.Context {
	ctx = gate.Identify(ctx, conn)
	if peer := gate.PeerOf(ctx, conn.RemoteAddr().String()); d.connections.take(peer) {
		d.admitted.Store(conn, peer)
	} else {
		_ = conn.Close()
	}
	return ctx
}

func (d *doorman) changed(conn net.Conn, state http.ConnState) {
	if state != http.StateClosed {
		return
	}
	if peer, counted := d.admitted.LoadAndDelete(conn); counted {
		d.connections.release(peer.(gate.Peer))
	}
}

func (d *doorman) guard(next http.Handler) http.HandlerFunc {
	return func(writer http.ResponseWriter, request *http.Request) {
		peer := gate.PeerOf(request.Context(), request.RemoteAddr)
		if !d.requests.take(peer) {
			control := http.NewResponseController(writer)
			_ = control.SetReadDeadline(time.Now().Add(refusalTimeout))
			_ = control.SetWriteDeadline(time.Now().Add(2 * refusalTimeout))
			refusal := api.Errorf(api.CodeUnavailable, "too many requests are in progress: try again when some have ended")
			writeJSON(writer, refusal.Status(), refusal)
			return
		}
		defer d.requests.release(peer)
		next.ServeHTTP(writer, request)
	}
}
