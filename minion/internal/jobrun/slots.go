package jobrun

import (
	"container/list"
	"sync"
)

// slots limits the jobs that run at once. Unlike a semaphore, it fixes a job's
// place in line on arrival, without blocking, and its limit can change.
type slots struct {
	mu      sync.Mutex
	limit   int
	taken   int
	paused  bool
	waiting list.List
}

// ticket is a place in line, and then a slot.
type ticket struct {
	slots   *slots
	granted chan struct{}
	place   *list.Element
	holding bool
}

func (s *slots) request() *ticket {
	t := &ticket{slots: s, granted: make(chan struct{})}
	s.change(func() { t.place = s.waiting.PushBack(t) })
	return t
}

// release gives up the slot or the place. It may be called again, and on nil.
func (t *ticket) release() {
	if t == nil {
		return
	}
	t.slots.change(func() {
		t.slots.waiting.Remove(t.place)
		if t.holding {
			t.holding = false
			t.slots.taken--
		}
	})
}

func (s *slots) change(apply func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	apply()
	for !s.paused && s.taken < s.limit && s.waiting.Len() > 0 {
		next, _ := s.waiting.Remove(s.waiting.Front()).(*ticket)
		next.holding = true
		s.taken++
		close(next.granted)
	}
}
