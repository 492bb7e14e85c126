package transport

import (
	"container/list"
	"runtime"
	"sync"
	"time"

	"brine/proto"
)

// The lines in which handshakes wait, the most urgent first.
const (
	// lineUnderWay goes first, or in a storm each would time out behind the new ones.
	lineUnderWay = iota
	lineAttach
	lineSignIn
	lines
)

// fairTurn is how often the least urgent line is served, so that none starves.
const fairTurn = 16

// meter caps the key agreements that are computed at once, so that a storm of
// sign-ins leaves processors for jobs. Those who must wait are kept in line,
// and not sent away: a second try would cost more than their place does.
type meter struct {
	mu      sync.Mutex
	free    int
	served  int
	waiting [lines]list.List
}

func newMeter() *meter { return &meter{free: max(1, runtime.GOMAXPROCS(0)/2)} }

// acquire reports false if the wait was too long, or the connection was evicted.
func (m *meter) acquire(line int, evicted <-chan struct{}) bool {
	m.mu.Lock()
	if m.free > 0 {
		m.free--
		m.mu.Unlock()
		return true
	}
	turn := make(chan struct{})
	place := m.waiting[line].PushBack(turn)
	m.mu.Unlock()

	timer := time.NewTimer(proto.MaxHandshakeWait)
	defer timer.Stop()
	select {
	case <-turn:
		return true
	case <-timer.C:
	case <-evicted:
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.waiting[line].Remove(place)
	select {
	case <-turn:
		return true
	default:
		return false
	}
}

func (m *meter) release() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.served++
	for line := range lines {
		if m.served%fairTurn == 0 {
			line = lines - 1 - line
		}
		if first := m.waiting[line].Front(); first != nil {
			turn, _ := m.waiting[line].Remove(first).(chan struct{})
			close(turn)
			return
		}
	}
	m.free++
}

// meteredWire holds a slot from when it is made or has received, until it
// sends. So a peer that is slow or silent holds none.
type meteredWire struct {
	visitor
	meter *meter
	held  bool
}

// begin returns nil if the guest does not get its turn. Its time starts again from here.
func (m *meter) begin(guest visitor, line int) *meteredWire {
	held := m.acquire(line, guest.place.evicted)
	_ = guest.guard.SetDeadline(time.Now().Add(proto.HandshakeTimeout))
	if !held {
		return nil
	}
	return &meteredWire{visitor: guest, meter: m, held: true}
}

func (w *meteredWire) Send(message []byte) error {
	w.release()
	return w.frames.Send(message)
}

func (w *meteredWire) Receive() ([]byte, error) {
	w.release()
	message, err := w.frames.Receive()
	if err != nil {
		return nil, err
	}
	if w.held = w.meter.acquire(lineUnderWay, w.place.evicted); !w.held {
		return nil, ErrCrowded
	}
	_ = w.guard.SetDeadline(time.Now().Add(proto.HandshakeTimeout))
	return message, nil
}

func (w *meteredWire) release() {
	if w.held {
		w.held = false
		w.meter.release()
	}
}
