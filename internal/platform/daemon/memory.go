package daemon

import (
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	trimInterval = 2 * time.Second
	// trimAfter is how much must have been allocated for a trim to be worth its time.
	trimAfter = 512 << 10
	// firstTrimAfter is more, since the first collection itself takes about 1.5 MiB for the collector's own tables.
	firstTrimAfter = 2 << 20
	// quietShare is how far allocation must fall, from the busiest interval since
	// the last trim, to count as quiet. It never falls to nothing: heartbeats go on.
	quietShare = 8
)

// trimmer gives memory back when a burst of work has ended. Go collects only
// when more is allocated, so an idle daemon would keep a burst's garbage for minutes.
type trimmer struct {
	last, atTrim, busiest uint64
}

func (t *trimmer) tick() {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	if t.due(sample[0].Value.Uint64()) {
		// Twice, because pools of buffers are emptied only by the second collection.
		debug.FreeOSMemory()
		debug.FreeOSMemory()
	}
}

// due is given the bytes allocated so far, once in each interval.
func (t *trimmer) due(allocated uint64) bool {
	recent := allocated - t.last
	t.last, t.busiest = allocated, max(t.busiest, recent)
	if allocated < firstTrimAfter || allocated-t.atTrim < trimAfter || recent > t.busiest/quietShare {
		return false
	}
	t.atTrim, t.busiest = allocated, 0
	return true
}
