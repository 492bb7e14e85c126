// Package seats shares a limited number of slots, such as connections, fairly between holders.
//
// Make a Room with a Limit, call Take or Ask for each use, and Leave when it ends. While there is room, one holder may
// have all the seats. When there is none, the holder with the most loses its oldest.
package seats

import (
	"container/list"
	"sync"
)

// Room has Limit seats, at least one. It is safe for any number of goroutines.
type Room struct {
	Limit int

	mu sync.Mutex
	// byHolder has each holder's seats, oldest first.
	byHolder map[string]*list.List
	taken    int
	arrivals uint64
}

// Seat is one place in a Room.
type Seat struct {
	room    *Room
	holder  string
	arrival uint64
	evict   func()
	// place is nil once the seat is free.
	place *list.Element
}

// Take always gives holder a seat. In a full room that is the oldest of the largest
// holder, whose evict is called first. evict must end whatever the seat stood for.
func (r *Room) Take(holder string, evict func()) *Seat { return r.take(holder, evict, true) }

// Ask is like Take, but may refuse. In a full room it returns nil to a holder who has a seat already, unless another
// holder has at least two more.
func (r *Room) Ask(holder string, evict func()) *Seat { return r.take(holder, evict, false) }

func (r *Room) take(holder string, evict func(), insist bool) *Seat {
	var victim *Seat
	r.mu.Lock()
	if r.taken >= r.Limit {
		if victim = r.nextToGo(); !insist && r.held(victim.holder) <= r.held(holder)+1 && r.held(holder) > 0 {
			r.mu.Unlock()
			return nil
		}
		r.free(victim)
	}
	if r.byHolder == nil {
		r.byHolder = map[string]*list.List{}
	}
	if r.byHolder[holder] == nil {
		r.byHolder[holder] = list.New()
	}
	r.taken++
	r.arrivals++
	seat := &Seat{room: r, holder: holder, arrival: r.arrivals, evict: evict}
	seat.place = r.byHolder[holder].PushBack(seat)
	r.mu.Unlock()
	if victim != nil {
		victim.evict()
	}
	return seat
}

func (r *Room) held(holder string) int {
	if own := r.byHolder[holder]; own != nil {
		return own.Len()
	}
	return 0
}

func (r *Room) nextToGo() (victim *Seat) {
	most := 0
	for _, own := range r.byHolder {
		oldest := own.Front().Value.(*Seat)
		if own.Len() > most || own.Len() == most && oldest.arrival < victim.arrival {
			victim, most = oldest, own.Len()
		}
	}
	return victim
}

func (r *Room) free(seat *Seat) {
	if seat.place == nil {
		return
	}
	own := r.byHolder[seat.holder]
	if own.Remove(seat.place); own.Len() == 0 {
		delete(r.byHolder, seat.holder)
	}
	seat.place = nil
	r.taken--
}

// Leave frees the seat. It does nothing for one that is nil, free or evicted.
func (s *Seat) Leave() {
	if s == nil {
		return
	}
	s.room.mu.Lock()
	defer s.room.mu.Unlock()
	s.room.free(s)
}
