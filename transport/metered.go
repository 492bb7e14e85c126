package transport

import (
	"runtime"
	"time"

	"brine/proto"
)

// maxQueueWait is short enough that a handshake which is begun can still end in time.
const maxQueueWait = proto.HandshakeTimeout / 3

// meter caps the key agreements that are computed at once, so that a storm of
// sign-ins leaves processors for jobs. Handshakes that are under way have a
// line of their own, or in a storm each would time out behind the new ones.
type meter struct {
	fresh, underWay chan struct{}
}

func newMeter() meter {
	slots := max(1, runtime.GOMAXPROCS(0)/4)
	return meter{fresh: make(chan struct{}, slots), underWay: make(chan struct{}, slots)}
}

// meteredWire holds a slot from when it is made or has received, until it
// sends. So a peer that is slow or silent holds none.
type meteredWire struct {
	*frames
	meter meter
	held  chan struct{}
}

// begin returns nil if the line is too long, or the guest is evicted from it.
func (m meter) begin(guest visitor) *meteredWire {
	timer := time.NewTimer(maxQueueWait)
	defer timer.Stop()
	select {
	case m.fresh <- struct{}{}:
		return &meteredWire{frames: guest.frames, meter: m, held: m.fresh}
	case <-timer.C:
	case <-guest.place.evicted:
	}
	return nil
}

func (m meter) resume(wire *frames) *meteredWire {
	resumed := &meteredWire{frames: wire, meter: m}
	resumed.acquire()
	return resumed
}

func (w *meteredWire) Send(message []byte) error {
	w.release()
	return w.frames.Send(message)
}

func (w *meteredWire) Receive() ([]byte, error) {
	w.release()
	message, err := w.frames.Receive()
	if err == nil {
		w.acquire()
	}
	return message, err
}

func (w *meteredWire) acquire() {
	w.meter.underWay <- struct{}{}
	w.held = w.meter.underWay
}

func (w *meteredWire) release() {
	if w.held != nil {
		<-w.held
		w.held = nil
	}
}
