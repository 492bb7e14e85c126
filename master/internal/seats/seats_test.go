package seats

import (
	"slices"
	"testing"
)

func TestTheLargestHolderGivesUpItsOldestSeat(t *testing.T) {
	t.Parallel()
	room := Room{Limit: 4}
	var evicted []string
	evict := func(name string) func() { return func() { evicted = append(evicted, name) } }
	first := room.Take("ann", evict("ann"))
	for _, name := range []string{"eve1", "eve2", "eve3", "eve4"} {
		room.Take("eve", evict(name))
	}
	if room.Ask("eve", evict("eve5")) != nil || room.Ask("bob", evict("bob")) == nil {
		t.Error("the largest holder got a seat by asking, or a newcomer got none")
	}
	room.Take("cat", evict("cat"))
	room.Take("dan", evict("dan"))
	if want := []string{"eve1", "eve2", "eve3", "ann"}; !slices.Equal(evicted, want) {
		t.Errorf("%q were evicted, want %q", evicted, want)
	}
	if first.Leave(); room.taken != room.Limit {
		t.Error("a seat was freed twice")
	}
}
