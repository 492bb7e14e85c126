package schedule

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"time"
)

const (
	// lookInterval is how often the wall clock is checked. Timers notice neither a clock step nor a suspend.
	lookInterval = 30 * time.Second
	// catchUp is how late a time of a calendar may still run.
	catchUp = time.Hour
	// rememberedRuns is how many of a calendar's times are safe from a clock that steps back.
	rememberedRuns = 10
)

// advance starts what is due, and sets the timer for the next look.
func (s *Scheduler) advance() {
	if s.closed {
		return
	}
	now := s.look()
	for name := range s.Progress {
		if !s.active(s.find(name)) {
			delete(s.Progress, name)
			s.dirty = true
		}
	}
	var starts []func()
	var wake time.Time
	leaving := len(s.items) > 0 && s.Leaving()
	for _, it := range s.items {
		if !s.active(it) {
			it.postponed = time.Time{}
			continue
		}
		at := now.Add(time.Second)
		if !leaving {
			if start := s.turn(it, now); start != nil {
				starts = append(starts, start)
			}
			_, at = s.next(it, now)
		}
		if !at.IsZero() && (wake.IsZero() || at.Before(wake)) {
			wake = at
		}
	}
	// Save before the jobs start, so that a crash cannot make one run twice.
	_ = s.flush()
	for _, start := range starts {
		go start()
	}
	s.arm(now, wake)
}

// turn returns the item's run if one is to start now.
func (s *Scheduler) turn(it *item, now time.Time) (start func()) {
	atStart := it.runOnStart && !it.started
	it.started = true
	due, at := s.next(it, now)
	isDue := !at.IsZero() && !at.After(now)
	if isDue {
		s.pass(it, due, at, now)
	}
	if !isDue && !atStart || slices.ContainsFunc(it.conditions, func(allows condition) bool { return !allows(now) }) {
		return nil
	}
	if err := s.room(it); err != nil {
		if !it.crowded {
			s.Log.Warn().Str("schedule", it.name).Err(err).Msg("skipping scheduled runs")
		}
		it.crowded = true
		return nil
	}
	it.crowded = false
	if isDue {
		return s.reserve(it.name, it.job)
	}
	return s.reserveAtStart(it.name, it.job)
}

// look reads the wall clock, and keeps a step back from lengthening the intervals. A step
// forward cannot be told from a suspend, so it counts as time that has passed.
func (s *Scheduler) look() time.Time {
	now, steady := s.Wall().Round(0), time.Now()
	if step := now.Sub(s.lookedWall) - steady.Sub(s.lookedSteady); !s.lookedWall.IsZero() && step < -time.Second {
		for _, it := range s.items {
			if p := s.Progress[it.name]; p != nil && it.err == nil && it.every > 0 {
				p.Last, s.dirty = p.Last+int64(step), true
			}
		}
	}
	s.lookedWall, s.lookedSteady = now, steady
	return now
}

// next returns when an active item is due, and when it runs with its splay. They are zero if it has no more times.
func (s *Scheduler) next(it *item, now time.Time) (due, at time.Time) {
	if it.timing == "" {
		return due, at
	}
	p := s.Progress[it.name]
	if p == nil || p.Timing != it.timing {
		p, s.dirty = &progress{Timing: it.timing, Last: now.UnixNano()}, true
		put(&s.Progress, it.name, p)
	}
	if p.last().After(now) {
		p.Last, s.dirty = now.UnixNano(), true
	}
	if due = p.last().Add(it.every); it.calendar != nil {
		if due = s.nextOfCalendar(it, p, now); due.IsZero() {
			return due, due
		}
	}
	delay := s.splay(it, due)
	at = due.Add(delay)
	if it.postponed.IsZero() && delay > 0 && now.Sub(at) > lookInterval {
		// Hosts that start or wake together are overdue together.
		it.postponed = time.Now().Add(delay)
	}
	if !it.postponed.IsZero() {
		at = now.Add(time.Until(it.postponed))
	}
	return due, at
}

func (s *Scheduler) nextOfCalendar(it *item, p *progress, now time.Time) time.Time {
	for due, logged := it.calendar(p.last()), false; ; {
		switch {
		case due.IsZero():
			return due
		case slices.Contains(p.Ran, due.Unix()):
			due = it.calendar(due)
		case !it.postponed.IsZero() || now.Sub(due.Add(s.splay(it, due))) <= catchUp:
			return due
		default:
			if !logged {
				s.Log.Warn().Str("schedule", it.name).Time("due", due).
					Msg("a scheduled time was missed by over an hour, and is not made up")
			}
			p.Last, s.dirty, logged = due.UnixNano(), true, true
			if oldest := now.Add(-catchUp - it.splayTo - time.Second); oldest.After(due) {
				p.Last = oldest.UnixNano()
			}
			due = it.calendar(p.last())
		}
	}
}

// pass records a run of an item. If several of its times have gone by, this one run stands for them all.
func (s *Scheduler) pass(it *item, due, at, now time.Time) {
	p := s.Progress[it.name]
	p.Last, it.postponed, s.dirty = now.UnixNano(), time.Time{}, true
	if it.calendar != nil {
		p.Ran = append(p.Ran[max(0, len(p.Ran)+1-rememberedRuns):], due.Unix())
	} else if now.Sub(at) < min(it.every/2, lookInterval) {
		// The timer's lateness must not add up.
		p.Last = at.UnixNano()
	}
}

// splay returns a delay that differs between minions, entries and runs, but stays the same over a restart.
func (s *Scheduler) splay(it *item, due time.Time) time.Duration {
	if it.splayTo == it.splayFrom {
		return it.splayTo
	}
	sum := sha256.Sum256(fmt.Appendln(nil, s.ID, it.name, due.Unix()))
	return it.splayFrom + time.Duration(binary.BigEndian.Uint64(sum[:])%uint64(it.splayTo-it.splayFrom+1))
}

// arm sets the timer, or stops it if wake is zero.
func (s *Scheduler) arm(now, wake time.Time) {
	if s.timer != nil {
		s.timer.Stop()
		s.timer = nil
	}
	if wake.IsZero() {
		return
	}
	// Saving may have taken a while.
	s.timer = time.AfterFunc(min(wake.Sub(now), lookInterval)-time.Since(s.lookedSteady), func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.advance()
	})
}
