package daemon

import (
	"slices"
	"testing"
)

func TestTheGarbageOfAStartIsNotWorthATrim(t *testing.T) {
	var trimmer trimmer
	for _, allocated := range []uint64{1 << 20, 1<<20 + 100, 1<<20 + 200} {
		if trimmer.due(allocated) {
			t.Errorf("trimmed after %d bytes", allocated)
		}
	}
}

func TestMemoryIsTrimmedOnceAfterABurst(t *testing.T) {
	const heartbeats, burst = 1 << 20, 100 << 20
	var trimmer trimmer
	var allocated uint64
	var trims []int
	for interval, recent := range []uint64{heartbeats, heartbeats, burst, burst, heartbeats, heartbeats, heartbeats} {
		if allocated += recent; trimmer.due(allocated) {
			trims = append(trims, interval)
		}
	}
	if !slices.Equal(trims, []int{4}) {
		t.Errorf("trimmed in the intervals %v, want only in 4", trims)
	}
}
