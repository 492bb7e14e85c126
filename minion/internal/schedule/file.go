package schedule

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"brine/internal/platform/atomicfile"
	"brine/internal/value"
)

const fileFormat = 1

// memory is the content of the scheduler's file.
type memory struct {
	Format int     `msgpack:"format"`
	Saved  choices `msgpack:"choices"`
	// Pillar is the packed value of the pillar's schedule key, and nothing else of the pillar.
	Pillar   []byte               `msgpack:"pillar,omitempty"`
	Progress map[string]*progress `msgpack:"progress,omitempty"`
	// Starts counts, for each job that runs when the minion starts, how many times in a row the minion stopped soon
	// after.
	Starts map[string]int `msgpack:"starts,omitempty"`
}

// choices are the changes that operators have made with the schedule.* functions.
type choices struct {
	// Added has packed options by name.
	Added map[string][]byte `msgpack:"added,omitempty"`
	// Enabled overrules the entries' own option. Under wholeSchedule it is for all.
	Enabled map[string]bool `msgpack:"enabled,omitempty"`
}

// wholeSchedule is the key for the schedule as a whole. No entry can have it as its name.
const wholeSchedule = ""

func (c choices) clone() choices { return choices{maps.Clone(c.Added), maps.Clone(c.Enabled)} }

// put makes a map only when it is needed, since most minions have no schedule.
func put[T any](into *map[string]T, name string, item T) {
	if *into == nil {
		*into = map[string]T{}
	}
	(*into)[name] = item
}

// progress records when an entry has run.
type progress struct {
	Timing string `msgpack:"timing"`
	// Last is when the entry was last due, or else when it was first seen, in Unix nanoseconds.
	Last int64 `msgpack:"last"`
	// Ran has the last few calendar times that have run, in Unix seconds, so that none repeats if the clock steps back.
	Ran []int64 `msgpack:"ran,omitempty"`
}

func (p *progress) last() time.Time { return time.Unix(0, p.Last) }

func load(path string) (memory, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return memory{}, nil
	} else if err != nil {
		return memory{}, fmt.Errorf("no schedule runs until its file can be read and schedule.reload is called: %w",
			err)
	}
	var head struct {
		Format int `msgpack:"format"`
	}
	var stored memory
	switch {
	case value.CheckPacked(data, value.MaxItems) != nil || msgpack.Unmarshal(data, &head) != nil:
	case head.Format > fileFormat:
		return memory{}, fmt.Errorf("no schedule runs, as %s has format %d and this version reads %d: upgrade, "+
			"or remove it and call schedule.reload", path, head.Format, fileFormat)
	case head.Format == fileFormat && msgpack.Unmarshal(data, &stored) == nil:
		return stored, nil
	}
	return memory{}, fmt.Errorf("no schedule runs, as %s is damaged: restore or remove it, and call schedule.reload",
		path)
}

// flush writes the file if anything has changed. After a failure the schedule goes on, and the next flush tries again.
func (s *Scheduler) flush() error {
	if !s.dirty || s.unreadable != nil || s.closed {
		return nil //nolint:nilerr // An unreadable file is reported elsewhere, and must not be replaced.
	}
	s.Format = fileFormat
	data, err := msgpack.Marshal(&s.memory)
	if err == nil {
		err = atomicfile.Write(s.File, data, 0o600)
	}
	if err != nil && !s.unwritable {
		s.Log.Error().Err(err).
			Msg("cannot save the schedule; it goes on, but a restart now would forget its changes and last runs")
	}
	s.dirty, s.unwritable = err != nil, err != nil
	return err
}
