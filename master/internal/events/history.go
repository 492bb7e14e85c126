package events

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"brine/jobs"
)

const (
	// maxEvents holds one job on 10,000 minions with room to spare.
	maxEvents = 1 << 15
	maxBytes  = 16 << 20
	// minWeight is the least that an event counts for, so that many small events count for the part of the history
	// that they fill.
	minWeight = maxBytes / maxEvents

	// A holder whose events weigh at most lightShare loses them only by age. One with more is heavy, and at most 512
	// can be.
	lightShare = maxBytes / 256
	// A heavy holder with at most burstShare keeps its events for readTime, or a large result would be dropped before
	// anyone had read it. That protection ends when the heavy holders together fill half of the history.
	burstShare = maxBytes / 8
	readTime   = 5 * time.Second
)

// history has the latest events. Each belongs to a holder: see holderOf. When the history is full, the largest holder
// loses its oldest event, so that a noisy minion pushes out only its own. If no holder is heavy, the oldest event of
// all is dropped.
type history struct {
	// events is in the order of their numbers.
	events []Event
	bytes  int
	shares map[string]*share
	// heavy has the shares that are over lightShare.
	heavy []*share
	// complete is when the bus was first used, or the time of the latest event that it has dropped.
	complete time.Time
}

// share is one holder's part of the history.
type share struct {
	holder  string
	numbers []uint64
	weight  int
}

// holderOf returns whom an event is charged to, which is the minion that caused it. Other events, such as salt/auth,
// can be caused by anyone under any id. They are charged to their kind, which has a slash and so is no minion's id.
func holderOf(tag string, sender jobs.MinionID) string {
	if sender != "" {
		return string(sender)
	}
	rest, isMasters := strings.CutPrefix(tag, "salt/")
	if !isMasters {
		return "/"
	}
	kind, rest, _ := strings.Cut(rest, "/")
	first, rest, _ := strings.Cut(rest, "/")
	_, target, hasTarget := strings.Cut(rest, "/")
	switch {
	case kind == "minion":
		return first
	case kind == "job" && hasTarget:
		return target
	default:
		return tag[:len("salt/")+len(kind)]
	}
}

func weightOf(event *Event) int { return max(event.size, minWeight) }

// find returns the place of the first event with that number or a later one.
func (h *history) find(number uint64) int {
	// Usually no event after it has been dropped, so its place follows from the newest.
	if last := len(h.events) - 1; last >= 0 && h.events[last].number-number <= uint64(last) {
		if at := last - int(h.events[last].number-number); h.events[at].number == number {
			return at
		}
	}
	at, _ := slices.BinarySearchFunc(h.events, number, func(event Event, number uint64) int {
		return cmp.Compare(event.number, number)
	})
	return at
}

func (h *history) append(event Event) {
	holder := holderOf(event.Tag, event.Sender)
	if event.share = h.shares[holder]; event.share == nil {
		event.share = &share{holder: holder}
		h.shares[holder] = event.share
	}
	event.share.numbers = append(event.share.numbers, event.number)
	h.weigh(event.share, weightOf(&event))
	h.events, h.bytes = append(h.events, event), h.bytes+event.size
	for len(h.events) > maxEvents || h.bytes > maxBytes && len(h.events) > 1 {
		h.drop(h.victim(event.Time))
	}
}

func (h *history) weigh(own *share, change int) {
	wasHeavy := own.weight > lightShare
	switch own.weight += change; {
	case !wasHeavy && own.weight > lightShare:
		h.heavy = append(h.heavy, own)
	case wasHeavy && own.weight <= lightShare:
		h.heavy = slices.DeleteFunc(h.heavy, func(other *share) bool { return other == own })
	}
}

// victim returns the place of the event to drop, which is never the newest.
func (h *history) victim(now time.Time) (place int) {
	largest, heavyWeight := 0, 0
	for _, own := range h.heavy {
		heavyWeight += own.weight
	}
	for _, own := range h.heavy {
		if own.weight <= largest {
			continue
		}
		oldest := h.find(own.numbers[0])
		isUnread := own.weight <= burstShare && heavyWeight <= maxBytes/2 && now.Sub(h.events[oldest].Time) < readTime
		if !isUnread && oldest < len(h.events)-1 {
			place, largest = oldest, own.weight
		}
	}
	return place
}

// drop removes an event that is the oldest of its holder.
func (h *history) drop(at int) {
	event := &h.events[at]
	own := event.share
	h.bytes -= event.size
	if event.Time.After(h.complete) {
		h.complete = event.Time
	}
	h.weigh(own, -weightOf(event))
	if own.numbers = own.numbers[1:]; len(own.numbers) == 0 {
		delete(h.shares, own.holder)
	}
	if at > len(h.events)/2 {
		h.events = slices.Delete(h.events, at, at+1)
		return
	}
	copy(h.events[1:], h.events[:at])
	h.events[0] = Event{}
	h.events = h.events[1:]
}
