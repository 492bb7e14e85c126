package schedule

import (
	"time"

	"brine/internal/value"
)

// Listed is an entry as operators see it.
type Listed struct {
	Name    string
	Source  Source
	Enabled bool
	// Options have no secrets. They include saved, and error if the entry is wrong.
	Options *value.Map
}

// List returns the entries by name, and those of the settings for all of them that are set.
func (s *Scheduler) List() (entries []Listed, shared *value.Map, err error) {
	err = s.locked(func() error {
		for _, it := range s.items {
			options, _ := masked(s.effective(it)).(*value.Map)
			_, saved := s.Saved.Added[it.name]
			options.Set("saved", value.Bool(saved))
			if err := s.fault(it); err != nil {
				options.Set("error", value.TextOrBytes(err.Error()))
			}
			entries = append(entries, Listed{it.name, it.source, s.enabled(it.name, it.options), options})
		}
		shared = s.shared.Clone()
		if on, chosen := s.live.Enabled[wholeSchedule]; chosen {
			shared.Set("enabled", value.Bool(on))
		}
		return nil
	})
	return entries, shared, err
}

// effective returns an item's options, with enabled as an operator has last set it.
func (s *Scheduler) effective(it *item) *value.Map {
	options := value.NewMap()
	if it.options != nil {
		options = it.options.Clone()
	}
	return options.Set("enabled", value.Bool(s.enabled(it.name, it.options)))
}

// NextRun returns the next time of an entry, in its zone and with its splay, or zero if it has none.
func (s *Scheduler) NextRun(name string) (at time.Time, err error) {
	err = s.locked(func() error {
		switch it := s.find(name); {
		case it == nil:
			return ErrNotFound
		case it.err != nil:
			return it.err
		case !s.active(it):
			return ErrDisabled
		default:
			_, at = s.next(it, s.look())
			at = at.In(it.zone)
			return nil
		}
	})
	return at, err
}
