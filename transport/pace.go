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

	// queueTime is roughly the longest that a burst may delay an urgent message.
	queueTime = 500 * time.Millisecond
	// staleAfter is how long a measured speed is believed once nothing more is sent.
	staleAfter = 5 * time.Second

	leastBurst   = 512
	firstBurst   = 2 << 10
	mostBurst    = 4 * proto.Window
	flightGrowth = 16
)

// pace keeps bulk data from filling the network's buffers, where urgent messages could not overtake it. Bulk data is
// sent in bursts. A probe follows each burst, and its echo releases the next one, whose size depends on how long the
// last one took.
type pace struct {
	// limit is the size of a burst, and sent is how much of the current one has been sent since began.
	limit, sent int
	began       time.Time
	probed      bool
	// roundTrip is the shortest time that a burst has taken.
	roundTrip time.Duration
}

// room returns how many more bytes may leave now.
func (p *pace) room() int {
	if !p.probed && time.Since(p.began) > staleAfter {
		p.limit, p.sent, p.began = firstBurst, 0, time.Now()
	}
	return max(p.limit-p.sent, 0)
}

func (p *pace) spend(size int) {
	if p.sent == 0 {
		p.began = time.Now()
	}
	p.sent += size
}

// endBurst sizes the next burst. It is called when the probe's echo arrives.
func (p *pace) endBurst() {
	if !p.probed {
		return
	}
	took := max(time.Since(p.began), time.Microsecond)
	if p.roundTrip == 0 || took < p.roundTrip {
		p.roundTrip = took
	}
	growth := min(float64(p.roundTrip+queueTime)/float64(took), flightGrowth)
	p.limit = min(max(int(growth*float64(p.sent)), leastBurst), mostBurst)
	p.sent, p.began, p.probed = 0, time.Now(), false
}
