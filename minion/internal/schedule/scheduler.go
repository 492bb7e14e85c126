// Package schedule runs a minion's jobs at set times, with or without its master.
//
// A Scheduler takes entries from the configuration (Configure), from the pillar (SetPillar) and from operators (Add and
// its relatives), and runs them through Options.Run. A minion that has no schedule has no goroutine, timer or file for
// it.
package schedule

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"brine/internal/value"
	"brine/jobs"
)

// Job is one run.
type Job struct {
	Call    jobs.Call
	Trigger *jobs.Trigger
	// Silent keeps the result from the master.
	Silent bool
}

// Options are what a Scheduler needs from the minion.
type Options struct {
	ID   string
	File string
	// Run returns when the job has ended, and nil if the minion stops first.
	Run func(Job) *jobs.Result
	// Leaving reports that the minion is about to stop or restart, so that a run is better left to the next process.
	Leaving func() bool
	// Inherited, if set, counts the runs of an entry that the previous process began, and that go on.
	Inherited func(name string) int
	// Check returns why a call would fail before it began.
	Check func(jobs.Call) error
	// FetchPillar asks the master for the pillar's schedule key, which may be nil.
	FetchPillar func(context.Context) (value.Value, error)
	// Wall reads the wall clock, which may step.
	Wall func() time.Time
	Log  zerolog.Logger
}

// Source is where an entry comes from. A later one hides an earlier one's entry of the same name.
type Source int

// The sources.
const (
	FromPillar Source = iota
	FromConfig
	Added
)

// Scheduler is safe for any number of goroutines.
type Scheduler struct {
	Options

	mu sync.Mutex
	memory
	// live is Saved, and the changes that were made with persist=False.
	live   choices
	config *value.Map
	// deleted has the configuration's entries that are gone until it is read again.
	deleted map[string]bool
	// items are sorted by name. shared has the settings that stand beside the entries.
	items  []*item
	shared *value.Map

	// unreadable stops everything, since the file may say that an entry is disabled.
	unreadable                error
	dirty, unwritable, closed bool

	timer *time.Timer
	// lookedWall and lookedSteady are the wall clock and the monotonic clock at the last check.
	lookedWall, lookedSteady time.Time
	running                  map[string]int
	runningInAll             int

	pillar      pillarWatch
	startupDone bool
}

// item is an entry as its source has it. Either entry or err is set.
type item struct {
	name    string
	source  Source
	written value.Value
	// options is nil if even the options' names are wrong.
	options *value.Map
	*entry
	err error

	// started is set once run_on_start has been handled. crowded is set once a run that maxrunning skipped has been
	// logged.
	started, crowded bool
	// postponed is a time on the monotonic clock. It is set while an overdue run waits for its splay.
	postponed time.Time
}

// New reads the scheduler's file. Nothing runs before Configure.
func New(options Options) *Scheduler {
	s := &Scheduler{Options: options}
	s.open()
	return s
}

func (s *Scheduler) open() {
	if s.memory, s.unreadable = load(s.File); s.unreadable != nil {
		s.Log.Error().Err(s.unreadable).Msg("cannot read the schedule")
	}
	s.live = s.Saved.clone()
}

// Configure takes the configuration's schedule key, which may be nil. It tries again a file that could not be read.
func (s *Scheduler) Configure(config *value.Map) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.unreadable != nil {
		s.open()
	}
	if s.pillar.withdrawn {
		s.dropPillarEntries()
	}
	s.config, s.deleted = config, nil
	s.rebuild()
	return s.unreadable
}

// Close starts no more jobs. It leaves those that are running.
func (s *Scheduler) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.flush()
	s.closed = true
	s.arm(time.Time{}, time.Time{})
	s.pillar.stop()
}

// rebuild updates the items from their sources.
func (s *Scheduler) rebuild() {
	if s.unreadable != nil {
		return
	}
	found, shared := s.gather()
	sameShared := value.Equal(shared, cmp.Or(s.shared, shared))
	s.shared = shared
	items := make([]*item, 0, len(found))
	for i, name := range slices.Sorted(maps.Keys(found)) {
		next, old := found[name], s.find(name)
		switch {
		case i >= maxEntries:
			next.err = fmt.Errorf("a schedule may have %d entries", maxEntries)
		case old != nil && old.err == nil && sameShared && old.source == next.source &&
			value.Equal(old.written, next.written):
			next = old
		case next.err == nil:
			s.understand(next)
		}
		if next != old {
			next.started = old != nil && old.started
			if err := s.fault(next); err != nil && (old == nil || fmt.Sprint(s.fault(old)) != err.Error()) {
				s.Log.Error().Str("schedule", name).Err(err).Msg("an entry of the schedule is wrong")
			}
		}
		items = append(items, next)
	}
	s.items = items
	s.advance()
}

func (s *Scheduler) gather() (found map[string]*item, shared *value.Map) {
	found, shared = map[string]*item{}, value.NewMap()
	take := func(source Source, name string, written value.Value) {
		switch _, isFlag := written.(value.Bool); {
		case strings.HasPrefix(name, "__"), source == FromConfig && s.deleted[name], written == value.None{}:
			// Salt keeps its own timers, such as __mine_interval, in the file that a migrated minion still has.
		case name == "enabled" && !isFlag:
			shared.Set(name, value.Bool(false))
			found[name] = &item{name: name, source: source, written: written, err: errEnabled}
		case isShared(name):
			shared.Set(name, written)
		default:
			found[name] = &item{name: name, source: source, written: written}
		}
	}
	if s.Pillar != nil {
		written := unpack(s.Pillar)
		entries, isMap := written.(*value.Map)
		if !isMap {
			found["schedule"] = &item{name: "schedule", written: written, err: errPillar}
		}
		for name, written := range entries.All() {
			take(FromPillar, value.Str(name), written)
		}
	}
	for name, written := range s.config.All() {
		take(FromConfig, value.Str(name), written)
	}
	for name, packed := range s.live.Added {
		take(Added, name, unpack(packed))
	}
	return found, shared
}

func isShared(name string) bool {
	return name == "enabled" || name == "splay" || name == "skip_during_range"
}

// unpack returns a value that is not a valid entry if the data is damaged, so that it is reported like any bad entry.
func unpack(packed []byte) value.Value {
	unpacked, err := value.Unpack(packed)
	if err != nil {
		return value.Bytes(packed)
	}
	return unpacked
}

func (s *Scheduler) understand(it *item) {
	if it.options, it.err = normalise(it.name, it.written); it.err != nil {
		return
	}
	if it.entry, it.err = parse(withDefaults(it.options, s.shared)); it.err != nil {
		it.entry = nil
	}
}

// fault returns why an item cannot run. It checks the function each time, since an extension may be installed later.
func (s *Scheduler) fault(it *item) error {
	if it.err != nil {
		return it.err
	}
	return s.Check(it.job.Call)
}

func (s *Scheduler) find(name string) *item {
	at, found := slices.BinarySearchFunc(s.items, name, func(it *item, name string) int {
		return strings.Compare(it.name, name)
	})
	if !found {
		return nil
	}
	return s.items[at]
}

// enabled takes an entry's name and options, or wholeSchedule and the shared settings.
func (s *Scheduler) enabled(name string, options *value.Map) bool {
	if on, chosen := s.live.Enabled[name]; chosen {
		return on
	}
	option, _ := options.Get("enabled")
	return option != value.Bool(false)
}

func (s *Scheduler) active(it *item) bool {
	return it != nil && it.err == nil && s.enabled(it.name, it.options) && s.enabled(wholeSchedule, s.shared)
}
