// Package journal is the minion's record of its jobs on disk. Begin enters a job before it starts, so that it never
// starts twice. End stores its result, which is kept until the master has it.
//
// When the disk is full the journal continues in memory, since an operator may need a job to free the disk. It then
// takes a new id. The master resends a job only to a journal with the id that it first sent it to. So after a crash,
// the master does not conclude from a file that lacks the job that the job never ran.
package journal

import (
	"crypto/rand"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"brine/internal/platform/boltdb"
	"brine/jobs"
	"brine/proto"
)

// Entry is one job.
type Entry struct {
	Key jobs.Key `msgpack:"key"`
	// Call has words only for the minion's own jobs, which the master does not know.
	Call jobs.Call `msgpack:"call"`
	// StartBy is on the master's clock, in Unix nanoseconds.
	StartBy int64 `msgpack:"start_by,omitempty"`
	// Claim is the one that the job is started under.
	Claim jobs.Claim `msgpack:"claim,omitempty"`
	// Acked says that the master has the result, and only the id is still kept.
	Acked bool `msgpack:"acked,omitempty"`
	// Waiting marks a job that came in time but had not started when the minion
	// restarted. It only moves StartBy: the master sends the job again.
	Waiting bool `msgpack:"waited,omitempty"`
	// Handover marks the job that restarted the minion. The next process ends it.
	Handover *Handover `msgpack:"handover,omitempty"`
	// Trigger is set for a job that nobody asked for, and Size if its result is large.
	Trigger *jobs.Trigger `msgpack:"trigger,omitempty"`
	Size    int           `msgpack:"size,omitempty"`
}

// Handover is what the next process needs to end a job that asked for a restart.
type Handover struct {
	// Kind says which result to give.
	Kind string `msgpack:"kind"`
	// PID and Version are those of the process that handed over.
	PID     int    `msgpack:"pid"`
	Version string `msgpack:"version"`
	// SHA256 is the binary that an upgrade installed.
	SHA256 string `msgpack:"sha256,omitempty"`
}

// Journal is safe for any number of goroutines.
type Journal struct {
	path string
	log  zerolog.Logger

	// flushing is locked before mu. The goroutine that holds it writes the changes of all the others too.
	flushing sync.Mutex

	mu sync.Mutex
	// db is nil if the file could not be created.
	db *boltdb.DB
	id jobs.JournalID
	// continues lists the earlier ids that the master may still have.
	continues []jobs.JournalID
	inMemory  bool
	// known is closed once the master has committed id.
	known chan struct{}
	// unsaved has nil for an entry that is to be deleted.
	unsaved map[jobs.Key]*Entry
	lastOwn jobs.ID
	// past is replaced at each change, and savedPast is the one in the file.
	past, savedPast *jobs.Past
	remembered      int
}

func newID() jobs.JournalID { return jobs.JournalID(rand.Text()) }

// Identity returns what a Hello says of the journal.
func (j *Journal) Identity() (id jobs.JournalID, continues []jobs.JournalID) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.id, slices.Clone(j.continues)
}

// Committed notes that the master has stored id.
func (j *Journal) Committed(id jobs.JournalID) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if id == j.id && j.known != nil {
		close(j.known)
		j.known, j.continues = nil, nil
	}
}

// NextOwnID returns an id for a job that the minion begins by itself.
func (j *Journal) NextOwnID(now time.Time) jobs.ID {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.lastOwn = jobs.NextID(j.lastOwn, now)
	return j.lastOwn
}

// Begin enters a job that is about to start. If it returns a channel, the entry is only in memory, under a journal id
// that the master does not know yet. The caller must then sign in again, and may start a job of the master's only after
// the channel is closed.
func (j *Journal) Begin(entry Entry) (known <-chan struct{}) {
	j.Note(entry)
	j.flushing.Lock()
	defer j.flushing.Unlock()
	if j.isSaved(entry.Key) {
		return nil
	}
	err := j.flush()
	if err == nil {
		return nil
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if !j.inMemory {
		j.log.Error().Err(err).
			Msg("cannot write the journal; jobs go on with one in memory, and a crash now would leave them lost")
		j.inMemory, j.continues, j.id = true, append(j.continues, j.id), newID()
		j.continues = j.continues[max(0, len(j.continues)-proto.MaxLabel):]
		if j.known == nil {
			j.known = make(chan struct{})
		}
	}
	if j.known == nil {
		return nil
	}
	return j.known
}

// Note changes an entry, to be written at the next flush.
func (j *Journal) Note(entry Entry) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.unsaved[entry.Key] = &entry
}

// Forget deletes an entry at the next flush.
func (j *Journal) Forget(key jobs.Key) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.unsaved[key] = nil
}

// Flush writes what Note and Forget have left.
func (j *Journal) Flush() error {
	j.flushing.Lock()
	defer j.flushing.Unlock()
	j.mu.Lock()
	clean := len(j.unsaved) == 0 && j.past == j.savedPast
	j.mu.Unlock()
	if clean {
		return nil
	}
	return j.flush()
}

func (j *Journal) isSaved(key jobs.Key) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	_, unsaved := j.unsaved[key]
	return !unsaved
}

// flush writes the id together with every entry that is only in memory, so a file that has the id lacks no entry. The
// caller holds flushing.
func (j *Journal) flush() error {
	j.mu.Lock()
	changes, id, lastOwn, past := maps.Clone(j.unsaved), j.id, j.lastOwn, j.past
	j.mu.Unlock()
	if err := j.write(id, lastOwn, past, changes); err != nil {
		return err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.savedPast = past
	maps.DeleteFunc(j.unsaved, func(key jobs.Key, entry *Entry) bool {
		written, found := changes[key]
		return found && written == entry
	})
	if j.inMemory {
		j.inMemory = false
		j.log.Info().Msg("the journal is on disk again")
	}
	return nil
}
