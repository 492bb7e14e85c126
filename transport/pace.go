package transport

import (
	"time"

	"brine/proto"
)

const (
	// urgentMessage is the largest message that never waits for the pace.
	urgentMessage = 2 << 10
	// briefMessage is the largest message that is sent whole however slow the link is.
	briefMessage = 8 << 10

	// queueTime is about how long a flight may stand before an urgent message.
	queueTime = 500 * time.Millisecond
	// staleAfter is how long a measured speed is believed once nothing more is sent.
	staleAfter = 5 * time.Second

	leastFlight  = 512
	firstFlight  = 2 << 10
	mostFlight   = 4 * proto.Window
	flightGrowth = 16
)

// pace keeps bulk out of the network's buffers, where nothing could overtake it.
// Bulk leaves in flights. A probe follows each, and its echo releases the next,
// which is sized by how long this one took.
type pace struct {
	// limit is the size of a flight, and flown is how much of this one has left since began.
	limit, flown int
	began        time.Time
	probed       bool
	// roundTrip is the shortest time that a flight has taken.
	roundTrip time.Duration
}

// room returns how many more bytes may leave now.
func (p *pace) room() int {
	if !p.probed && time.Since(p.began) > staleAfter {
		p.limit, p.flown, p.began = firstFlight, 0, time.Now()
	}
	return max(p.limit-p.flown, 0)
}

func (p *pace) spend(size int) {
	if p.flown == 0 {
		p.began = time.Now()
	}
	p.flown += size
}

// land ends the flight, at the echo of its probe.
func (p *pace) land() {
	if !p.probed {
		return
	}
	took := max(time.Since(p.began), time.Microsecond)
	if p.roundTrip == 0 || took < p.roundTrip {
		p.roundTrip = took
	}
	growth := min(float64(p.roundTrip+queueTime)/float64(took), flightGrowth)
	p.limit = min(max(int(growth*float64(p.flown)), leastFlight), mostFlight)
	p.flown, p.began, p.probed = 0, time.Now(), false
}
