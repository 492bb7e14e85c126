package transport

import (
	"container/list"
	"runtime"
	"sync"
	"time"

	"brine/proto"
)

// The queues in which handshakes wait, highest priority first.
const (
	// Handshakes that have begun go first. Otherwise, under load, they would time out behind new ones.
	lineUnderWay = iota
	lineAttach
	lineSignIn
	lines
)

// fairTurn is how often the least urgent line is served, so that none starves.
const fairTurn = 16

// meter limits how many key agreements are computed at once, so that a burst of sign-ins leaves CPU for jobs. Excess
// handshakes are queued and not refused, because a retry would cost more than a place in the queue.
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

// meteredWire holds a slot of the meter only while the master computes: from its creation or a receive until the next
// send. A slow or silent peer therefore holds no slot.
type meteredWire struct {
	newConn
	meter *meter
	held  bool
}

// begin waits for a slot and restarts the handshake's deadline. It returns nil if the connection gets no slot.
func (m *meter) begin(arrival newConn, line int) *meteredWire {
	held := m.acquire(line, arrival.place.evicted)
	_ = arrival.guard.SetDeadline(time.Now().Add(proto.HandshakeTimeout))
	if !held {
		return nil
	}
	return &meteredWire{newConn: arrival, meter: m, held: true}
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
