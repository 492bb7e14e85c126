package journal

import (
	"errors"
	"fmt"
	"os"

	"github.com/rs/zerolog"
	"github.com/vmihailenco/msgpack/v5"
	bolt "go.etcd.io/bbolt"

	"brine/internal/platform/boltdb"
	"brine/jobs"
)

// Format is the version of the layout below. Values are MessagePack maps.
const Format = 1

const (
	entriesBucket = "entries" // jobs.Key as text: Entry
	resultsBucket = "results" // jobs.Key as text: a blob with a jobs.Result

	idKey      = "journal_id"  // in boltdb.MetaBucket
	lastOwnKey = "last_own_id" // in boltdb.MetaBucket
	pastKey    = "past"        // in boltdb.MetaBucket: jobs.Past
)

// ErrNoResult means that a job was entered and never ended.
var ErrNoResult = errors.New("the journal has no result for the job")

var errNoFile = errors.New("the journal has no file")

func openFile(path string) (*boltdb.DB, error) {
	return boltdb.Open(path, boltdb.Schema{Format: Format, Buckets: []string{entriesBucket, resultsBucket}})
}

func pack[Record any](record *Record) ([]byte, error) {
	data, err := msgpack.Marshal(record)
	return boltdb.WithSum(data), err
}

func unpack[Record any](db *boltdb.DB, stored []byte, into *Record) error {
	data, err := db.Checked(stored)
	if err != nil {
		return err
	}
	if err := msgpack.Unmarshal(data, into); err != nil {
		return db.Damage(err)
	}
	return nil
}

// Open returns the journal at path and its entries. A minion that will not start
// cannot be repaired from afar, so a damaged file is moved aside, with an error
// in the log, and a disk without room for a new one is no error.
func Open(path string, log zerolog.Logger) (*Journal, []Entry, error) {
	j := &Journal{path: path, log: log, unsaved: map[jobs.Key]*Entry{}, past: &jobs.Past{}}
	var entries []Entry
	if _, err := os.Lstat(path); err == nil {
		entries, err = j.load()
		if errors.Is(err, boltdb.ErrDamaged) {
			log.Error().Err(err).Str("moved_to", path+".damaged").
				Msg("starting a new journal; the master will mark the old one's open jobs lost")
			err = os.Rename(path, path+".damaged")
		}
		if err != nil {
			return nil, nil, err
		}
	}
	if j.id == "" {
		j.id = newID()
		if err := j.flush(); err != nil {
			j.inMemory = true
			log.Error().Err(err).
				Msg("cannot write the journal; jobs go on with one in memory, and a crash now would leave them lost")
		}
	}
	return j, entries, nil
}

func (j *Journal) load() (entries []Entry, err error) {
	db, err := openFile(j.path)
	if err != nil {
		return nil, err
	}
	var id jobs.JournalID
	var past jobs.Past
	err = db.View(func(tx *bolt.Tx) error {
		meta := tx.Bucket([]byte(boltdb.MetaBucket))
		id, j.lastOwn = jobs.JournalID(meta.Get([]byte(idKey))), jobs.ID(meta.Get([]byte(lastOwnKey)))
		if data := meta.Get([]byte(pastKey)); data != nil {
			if err := unpack(db, data, &past); err != nil {
				return err
			}
		}
		return tx.Bucket([]byte(entriesBucket)).ForEach(func(_, data []byte) error {
			var entry Entry
			if err := unpack(db, data, &entry); err != nil {
				return err
			}
			entries = append(entries, entry)
			return nil
		})
	})
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	j.db, j.id, j.past, j.savedPast = db, id, &past, &past
	return entries, nil
}

func (j *Journal) file() *boltdb.DB {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.db
}

func (j *Journal) write(id jobs.JournalID, lastOwn jobs.ID, past *jobs.Past, changes map[jobs.Key]*Entry) error {
	packedPast, err := pack(past)
	if err != nil {
		return err
	}
	db := j.file()
	if db == nil {
		if db, err = openFile(j.path); err != nil {
			return err
		}
		j.mu.Lock()
		j.db = db
		j.mu.Unlock()
	}
	return db.Write(func(tx *bolt.Tx) error {
		meta := tx.Bucket([]byte(boltdb.MetaBucket))
		err := errors.Join(
			meta.Put([]byte(idKey), []byte(id)), meta.Put([]byte(lastOwnKey), []byte(lastOwn)),
			meta.Put([]byte(pastKey), packedPast))
		for key, entry := range changes {
			err = errors.Join(err, writeEntry(tx, []byte(key.String()), entry))
		}
		return err
	})
}

func writeEntry(tx *bolt.Tx, name []byte, entry *Entry) error {
	if entry == nil || entry.Acked {
		if err := boltdb.DeleteBlob(tx.Bucket([]byte(resultsBucket)), name); err != nil {
			return err
		}
	}
	if entry == nil {
		return tx.Bucket([]byte(entriesBucket)).Delete(name)
	}
	data, err := pack(entry)
	if err != nil {
		return err
	}
	return tx.Bucket([]byte(entriesBucket)).Put(name, data)
}

// End stores the result of a job that Begin entered. If that fails, the caller
// must keep the result.
func (j *Journal) End(key jobs.Key, result jobs.Result) error {
	// No process would ever read or delete a result whose entry is not in the file.
	if !j.isSaved(key) {
		if err := j.Flush(); err != nil {
			return err
		}
	}
	db := j.file()
	if db == nil {
		return errNoFile
	}
	data, err := pack(&result)
	if err != nil {
		return err
	}
	return db.Write(func(tx *bolt.Tx) error {
		return boltdb.PutBlob(tx.Bucket([]byte(resultsBucket)), []byte(key.String()), data)
	})
}

// Result reads what End stored.
func (j *Journal) Result(key jobs.Key) (result jobs.Result, err error) {
	db := j.file()
	if db == nil {
		return result, ErrNoResult
	}
	err = db.View(func(tx *bolt.Tx) error {
		data := boltdb.GetBlob(tx.Bucket([]byte(resultsBucket)), []byte(key.String()), 0)
		if len(data) == 0 {
			return ErrNoResult
		}
		if err := unpack(db, data, &result); err != nil {
			return fmt.Errorf("the result of %s: %w", key, err)
		}
		return nil
	})
	return result, err
}

// Close writes what is left, and closes the file.
func (j *Journal) Close() error {
	err := j.Flush()
	if db := j.file(); db != nil {
		err = errors.Join(err, db.Close())
	}
	return err
}
