package schedule

import (
	"errors"
	"fmt"
	"strings"

	"brine/internal/value"
)

// These errors get their own messages from the functions of the schedule module.
var (
	ErrNotFound = errors.New("there is no such entry")
	ErrExists   = errors.New("there is such an entry already")
	ErrDisabled = errors.New("the entry is disabled")
)

var errInPillar = errors.New("it comes from the pillar: change it there, or use schedule.disable_job")

// How says how to apply a change.
type How struct {
	// Test only checks it. Without Persist it lasts until the minion stops.
	Test, Persist bool
}

// locked runs use, unless the file could not be read.
func (s *Scheduler) locked(use func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.unreadable != nil:
		return s.unreadable
	case s.closed:
		return errors.New("the minion is stopping: try again when it is back")
	default:
		return use()
	}
}

// choose applies an operator's change. It takes effect even if it cannot be saved, since a scheduled job may be what is
// filling the disk.
func (s *Scheduler) choose(how How, change func(*choices)) error {
	if how.Test {
		return nil
	}
	if change(&s.live); how.Persist {
		change(&s.Saved)
		s.dirty = true
	}
	s.rebuild()
	if err := s.flush(); err != nil && how.Persist {
		return fmt.Errorf("the change is in force, but a restart would lose it until schedule.save succeeds: %w", err)
	}
	return nil
}

// Add enters a new entry.
func (s *Scheduler) Add(name string, options *value.Map, how How) error {
	return s.locked(func() error {
		switch {
		case s.find(name) != nil:
			return ErrExists
		case name == "" || isShared(name) || strings.HasPrefix(name, "__"):
			return errors.New("a name cannot be empty, start with __, or be enabled, splay or skip_during_range")
		case len(s.items) >= maxEntries:
			return fmt.Errorf("a schedule may have %d entries", maxEntries)
		}
		next, err := s.vet(name, options)
		if err != nil {
			return err
		}
		return s.store(next, how)
	})
}

// Modify replaces an entry's options, of which only the function may be left out. It
// returns the options before and after, without secrets, or nil if they are the same.
func (s *Scheduler) Modify(name string, options *value.Map, how How) (before, after *value.Map, err error) {
	err = s.locked(func() error {
		old := s.find(name)
		if old == nil {
			return ErrNotFound
		}
		if function, found := old.options.Get("function"); found {
			options = withDefaults(options, value.NewMap().Set("function", function))
		}
		next, err := s.vet(name, options)
		switch {
		case err != nil:
			return err
		case value.Equal(s.effective(old), next.options):
			if _, saved := s.Saved.Added[name]; !saved && old.source == Added && how.Persist {
				return s.store(next, how)
			}
			return nil
		case old.source == FromPillar:
			return errInPillar
		case old.err == nil && old.timing != "" && next.timing == "" && !next.runOnStart:
			return errors.New("the options replace all that it has, so it would never run: give its times again")
		}
		before, _ = masked(s.effective(old)).(*value.Map)
		after, _ = masked(next.options).(*value.Map)
		return s.store(next, how)
	})
	return before, after, err
}

func (s *Scheduler) vet(name string, options *value.Map) (*item, error) {
	next := &item{name: name, written: options}
	s.understand(next)
	return next, s.fault(next)
}

func (s *Scheduler) store(it *item, how How) error {
	packed, err := value.Pack(it.options)
	if err != nil {
		return err
	}
	return s.choose(how, func(c *choices) {
		put(&c.Added, it.name, packed)
		delete(c.Enabled, it.name)
	})
}

// Delete removes an entry. It reports whether the configuration has it, and so will bring it back.
func (s *Scheduler) Delete(name string, how How) (configured bool, err error) {
	err = s.locked(func() error {
		switch it := s.find(name); {
		case it == nil:
			return ErrNotFound
		case it.source == FromPillar:
			return errInPillar
		}
		if _, configured = s.config.Get(name); !how.Test {
			put(&s.deleted, name, true)
		}
		return s.choose(how, func(c *choices) {
			// One that is disabled must not come back enabled.
			if delete(c.Added, name); !configured {
				delete(c.Enabled, name)
			}
		})
	})
	return configured, err
}

// EnableAll turns the whole schedule on or off.
func (s *Scheduler) EnableAll(on bool, how How) error {
	return s.locked(func() error { return s.enable(wholeSchedule, s.shared, on, how) })
}

// Enable turns one entry on or off, wherever it comes from.
func (s *Scheduler) Enable(name string, on bool, how How) error {
	return s.locked(func() error {
		it := s.find(name)
		if it == nil {
			return ErrNotFound
		}
		return s.enable(name, it.options, on, how)
	})
}

func (s *Scheduler) enable(name string, options *value.Map, on bool, how How) error {
	option, _ := options.Get("enabled")
	return s.choose(how, func(c *choices) {
		// An entry that is enabled again goes back to following its source.
		if put(&c.Enabled, name, on); on && option != value.Bool(false) {
			delete(c.Enabled, name)
		}
	})
}

// Save makes the changes last that were made without Persist.
func (s *Scheduler) Save() error {
	return s.locked(func() error {
		s.Saved, s.dirty = s.live.clone(), true
		return s.flush()
	})
}

// RunNow starts a run, whatever the entry's times and ranges are. force runs one that is disabled.
func (s *Scheduler) RunNow(name string, force bool) error {
	return s.locked(func() error {
		it := s.find(name)
		switch {
		case it == nil:
			return ErrNotFound
		case it.err != nil:
			return it.err
		case !force && !s.enabled(name, it.options):
			return ErrDisabled
		}
		err := s.room(it)
		if err == nil {
			go s.reserve(name, it.job)()
		}
		return err
	})
}
