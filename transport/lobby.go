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

// lobbyEntry is one connection's entry in the lobby.
type lobbyEntry struct {
	conn    net.Conn
	element *list.Element
	// evicted is closed on eviction, which cancels whatever the connection's goroutine is waiting for. Without it the
	// cap would limit sockets, but not goroutines.
	evicted chan struct{}
}

// enter adds a connection, and reports whether another was evicted for it.
func (l *lobby) enter(conn net.Conn) (entered *lobbyEntry, crowded bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	entered = &lobbyEntry{conn: conn, evicted: make(chan struct{})}
	entered.element = l.conns.PushBack(entered)
	crowded = l.conns.Len() > max(l.limit, minLobby)
	if crowded || l.closed {
		l.evictLocked()
	}
	return entered, crowded
}

// renew counts a connection as the newest.
func (l *lobby) renew(place *lobbyEntry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.conns.MoveToBack(place.element)
}

// leave may be called more than once, and after an eviction.
func (l *lobby) leave(place *lobbyEntry) {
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
	if place, ok := l.conns.Remove(oldest).(*lobbyEntry); ok {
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
