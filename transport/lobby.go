package transport

import (
	"container/list"
	"net"
	"sync"
)

// lobby holds the connections that are not attached, and caps their number.
// When it is full the oldest goes, so connections that stay silent cannot keep
// out a minion, whose handshake is over in milliseconds.
type lobby struct {
	limit int

	mu     sync.Mutex
	conns  list.List
	closed bool
}

// enter adds a connection, and reports whether another was evicted for it.
func (l *lobby) enter(conn net.Conn) (place *list.Element, evicted bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		_ = conn.Close()
	}
	if l.conns.Len() >= l.limit {
		evicted = l.evictLocked()
	}
	return l.conns.PushBack(conn), evicted
}

// renew counts a connection as the newest.
func (l *lobby) renew(place *list.Element) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.conns.MoveToBack(place)
}

// leave may be called more than once, and after an eviction.
func (l *lobby) leave(place *list.Element) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.conns.Remove(place)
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
	if conn, ok := l.conns.Remove(oldest).(net.Conn); ok {
		_ = conn.Close()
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
