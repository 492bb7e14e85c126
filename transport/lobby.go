package transport

import (
	"container/list"
	"net"
	"sync"
)

// minLobby is room for one minion, whose two connections attach together.
const minLobby = 2

// lobby holds the connections that are not attached, and caps their number.
// When it is full the oldest goes, so connections that stay silent cannot keep
// out a minion, whose handshake is over in milliseconds.
type lobby struct {
	limit int

	mu     sync.Mutex
	conns  list.List
	closed bool
}

// place is one connection's stay in the lobby.
type place struct {
	conn    net.Conn
	element *list.Element
	// evicted ends any wait on the connection's behalf, or the cap would bound
	// only sockets, and not the goroutines behind them.
	evicted chan struct{}
}

// enter adds a connection, and reports whether another was evicted for it.
func (l *lobby) enter(conn net.Conn) (entered *place, crowded bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	entered = &place{conn: conn, evicted: make(chan struct{})}
	entered.element = l.conns.PushBack(entered)
	crowded = l.conns.Len() > max(l.limit, minLobby)
	if crowded || l.closed {
		l.evictLocked()
	}
	return entered, crowded
}

// renew counts a connection as the newest.
func (l *lobby) renew(place *place) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.conns.MoveToBack(place.element)
}

// leave may be called more than once, and after an eviction.
func (l *lobby) leave(place *place) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.conns.Remove(place.element)
}

func (l *lobby) evict() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.evictLocked()
}

func (l *lobby) evictLocked() bool {
	oldest := l.conns.Front()
	if oldest == nil {
		return false
	}
	if place, ok := l.conns.Remove(oldest).(*place); ok {
		_ = place.conn.Close()
		close(place.evicted)
	}
	return true
}

func (l *lobby) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	for l.evictLocked() {
	}
}
