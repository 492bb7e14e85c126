// Package revocation records, outside the store, whose access was taken away.
//
// A store is restored when it is lost or damaged, which is just when it cannot say what was revoked since the backup.
// So each master keeps a small file of its own, the Log, with the latest Record for each withdrawn key, each user,
// each token that was revoked or used, and each retired master key.
//
// Package keys writes to it with Note, and the gate through the store that WatchUsers returns. Enforce applies the
// records to a store file from an earlier time, and EnforceOnCluster to a database that masters may be running on.
package revocation

import (
	"errors"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
	"github.com/vmihailenco/msgpack/v5"
	bolt "go.etcd.io/bbolt"

	"brine/internal/platform/boltdb"
	"brine/master/internal/store"
	"brine/proto"
)

// File is the log's name in the state folder.
const File = "revoked.db"

const (
	format = 1
	// keepRecords bounds the file in a fleet whose ids come and go.
	keepRecords = 3 * 366 * 24 * time.Hour
	// pruneEvery is the number of calls of Note after which old records are dropped. Each logout adds one.
	pruneEvery = 10_000
)

// Kind is what a Record is about.
type Kind string

// The kinds, each of which is a bucket.
const (
	OfKey       Kind = "keys"
	OfUser      Kind = "users"
	OfMasterKey Kind = "master_keys"
	// OfAccessToken is about a session or an API token.
	OfAccessToken Kind = "access_tokens"
	OfJoinToken   Kind = "join_tokens"
)

var kinds = []Kind{OfKey, OfUser, OfMasterKey, OfAccessToken, OfJoinToken}

// Record is the latest state of a minion's id, a user, a token or a master key. If it has no Key, User or Token, that
// thing was deleted.
type Record struct {
	Kind Kind      `msgpack:"kind"`
	Name string    `msgpack:"name"`
	Time time.Time `msgpack:"time"`
	// Decided is the time of the last change to a key or user that took access away, as store.Decisions has it.
	// Only a cluster sets it. A record without one keeps that of the record that it replaces.
	Decided time.Time `msgpack:"decided,omitempty"`
	// Key is the key that has the id now, and User the user's row.
	Key  *store.Key `msgpack:"key,omitempty"`
	User []byte     `msgpack:"user,omitempty"`
	// Token is what remains of a join token. Expires is when a token would have ended anyway.
	Token   *store.Token `msgpack:"token,omitempty"`
	Expires time.Time    `msgpack:"expires,omitempty"`
	// OnlyIfKnown marks a change that takes no access away. It is stored only to replace an earlier record.
	OnlyIfKnown bool `msgpack:"-"`
}

func (w *Record) isOfToken() bool { return w.Kind == OfAccessToken || w.Kind == OfJoinToken }

// Log is the file of records. It is safe for any number of goroutines. A nil Log records nothing.
type Log struct {
	db    *boltdb.DB
	log   zerolog.Logger
	notes atomic.Int64
}

// Open opens the log in a state folder. It sets a damaged one aside, and begins anew.
func Open(dir string, log zerolog.Logger) (*Log, error) {
	path := filepath.Join(dir, File)
	l, err := open(path, log)
	if errors.Is(err, boltdb.ErrDamaged) {
		log.Error().Err(err).Msg("starting a new record of revocations: take a backup, since an older one now lacks it")
		if err = os.Rename(path, path+".damaged"); err == nil {
			l, err = open(path, log)
		}
	}
	return l, err
}

func open(path string, log zerolog.Logger) (*Log, error) {
	var buckets []string
	for _, kind := range kinds {
		buckets = append(buckets, string(kind))
	}
	db, err := boltdb.Open(path, boltdb.Schema{Format: format, Buckets: buckets})
	if err != nil {
		return nil, err
	}
	l := &Log{db: db, log: log}
	if err := l.prune(); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return l, nil
}

func (l *Log) prune() error {
	old, err := l.records(func(record *Record) bool {
		if record.isOfToken() {
			return time.Now().After(record.Expires)
		}
		return time.Since(record.Time) > keepRecords
	})
	if err != nil || len(old) == 0 {
		return err
	}
	return l.db.Write(func(tx *bolt.Tx) error {
		for _, record := range old {
			if err := tx.Bucket([]byte(record.Kind)).Delete([]byte(record.Name)); err != nil {
				return err
			}
		}
		return nil
	})
}

// Close closes the file.
func (l *Log) Close() error {
	if l == nil {
		return nil
	}
	return l.db.Close()
}

func (l *Log) records(wanted func(*Record) bool) (records []Record, err error) {
	if l == nil {
		return nil, nil
	}
	err = l.db.View(func(tx *bolt.Tx) error {
		for _, kind := range kinds {
			err := tx.Bucket([]byte(kind)).ForEach(func(_, data []byte) error {
				var record Record
				if err := msgpack.Unmarshal(data, &record); err != nil {
					return l.db.Damage(err)
				}
				if wanted(&record) {
					records = append(records, record)
				}
				return nil
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
	return records, err
}

// Since returns the records that are not older than a time.
func (l *Log) Since(moment time.Time) ([]Record, error) {
	return l.records(func(record *Record) bool { return !record.Time.Before(moment) })
}

// Note records changes that are already in the store. A failure is only logged, since the changes have happened.
func (l *Log) Note(records ...Record) {
	if l == nil || len(records) == 0 {
		return
	}
	if err := l.Keep(records); err != nil {
		l.log.Error().Err(err).Msg("cannot note a revocation outside the store: take a new backup")
	}
	if l.notes.Add(1)%pruneEvery == 0 {
		if err := l.prune(); err != nil {
			l.log.Error().Err(err).Msg("cannot drop old notes of revocations")
		}
	}
}

// Keep stores each record in place of the last one of its kind and name. A record without a time gets the current one.
func (l *Log) Keep(records []Record) error {
	var news []Record
	// The sign-ins of new minions change nothing here, and must not wait for the disk.
	err := l.db.View(func(tx *bolt.Tx) error {
		for _, record := range records {
			if record.Time.IsZero() {
				record.Time = time.Now()
			}
			if !record.OnlyIfKnown || tx.Bucket([]byte(record.Kind)).Get([]byte(record.Name)) != nil {
				news = append(news, record)
			}
		}
		return nil
	})
	if err != nil || len(news) == 0 {
		return err
	}
	return l.db.Write(func(tx *bolt.Tx) error {
		for _, record := range news {
			bucket := tx.Bucket([]byte(record.Kind))
			if data := bucket.Get([]byte(record.Name)); data != nil && record.Decided.IsZero() {
				var old Record
				if err := msgpack.Unmarshal(data, &old); err != nil {
					return l.db.Damage(err)
				}
				record.Decided = old.Decided
			}
			data, err := msgpack.Marshal(&record)
			if err != nil {
				return err
			}
			if err := bucket.Put([]byte(record.Name), data); err != nil {
				return err
			}
		}
		return nil
	})
}

// Retired returns the record that one of the master's keys was destroyed.
func Retired(finger proto.Fingerprint) Record {
	return Record{Kind: OfMasterKey, Name: finger.String()}
}
