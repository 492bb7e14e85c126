package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/vmihailenco/msgpack/v5"
	bolt "go.etcd.io/bbolt"

	"brine/internal/platform/boltdb"
)

// boltFormat is the version of the layout below. Values are MessagePack maps, but for targetRecord.
const boltFormat = 1

// A job's number is eight bytes that count up as jobs are stored. Order and age
// go by it and not by the job's id, which a minion chooses for its own jobs.
const (
	keysBucket        = "keys"        // minion id: Key
	minionsBucket     = "minions"     // minion id: Minion
	grainsBucket      = "grains"      // minion id: Grains
	tokensBucket      = "tokens"      // hash: Token
	jobsBucket        = "jobs"        // number: jobs.Job
	talliesBucket     = "tallies"     // number: Tally
	unsettledBucket   = "unsettled"   // number: nothing
	numbersBucket     = "numbers"     // jobs.Key as text: number
	idempotencyBucket = "idempotency" // key: number
	targetsBucket     = "targets"     // number, minion id: targetRecord
	returnsBucket     = "returns"     // number, minion id: a blob
	rowsBucket        = "rows"        // table, a zero byte, key: Row.Data
	auditBucket       = "audit"       // Audit.Number: storedAudit

	lastIDKey = "last_job_id" // in boltdb.MetaBucket
	bytesKey  = "job_bytes"   // in boltdb.MetaBucket: the sum of Tally.Bytes
)

// Bolt is a Store in one file.
type Bolt struct {
	db *boltdb.DB
	// locks has a *sync.Mutex for each name.
	locks  sync.Map
	pruner pruner
	// mapped counts the bytes of large results that were read since unmapPages.
	mapped atomic.Int64
}

// OpenBolt opens the store at path, and creates it if there is none.
func OpenBolt(path string) (*Bolt, error) {
	db, err := boltdb.Open(path, boltdb.Schema{Format: boltFormat, Buckets: []string{
		keysBucket, minionsBucket, grainsBucket, tokensBucket, jobsBucket, talliesBucket,
		unsettledBucket, numbersBucket, idempotencyBucket, targetsBucket, returnsBucket, rowsBucket, auditBucket,
	}})
	if errors.Is(err, boltdb.ErrDamaged) {
		return nil, fmt.Errorf("%w. Restore it from a backup, or move it away to start with no keys and no jobs", err)
	}
	if err != nil {
		return nil, err
	}
	return &Bolt{db: db}, nil
}

// Close implements Store.
func (b *Bolt) Close() error { return b.db.Close() }

// Exclusively implements Store.
func (b *Bolt) Exclusively(name string, change func(Commit) error) error {
	lock, _ := b.locks.LoadOrStore(name, new(sync.Mutex))
	lock.(*sync.Mutex).Lock()
	defer lock.(*sync.Mutex).Unlock()
	return change(b.Commit)
}

// Commit implements Store.
func (b *Bolt) Commit(batch *Batch) error {
	return b.db.Write(func(tx *bolt.Tx) error {
		t := boltTx{tx, b.db}
		if err := t.writeFleet(batch); err != nil {
			return err
		}
		if err := t.writeJobs(batch); err != nil {
			return err
		}
		return t.writeRows(batch)
	})
}

type boltTx struct {
	*bolt.Tx
	db *boltdb.DB
}

func view[T any](b *Bolt, read func(boltTx) (T, error)) (result T, err error) {
	err = b.db.View(func(tx *bolt.Tx) error {
		result, err = read(boltTx{tx, b.db})
		return err
	})
	return result, err
}

func (t boltTx) bucket(name string) *bolt.Bucket { return t.Bucket([]byte(name)) }

func put[T any](bucket *bolt.Bucket, key []byte, record *T) (size int, err error) {
	data, err := msgpack.Marshal(record)
	if err != nil {
		return 0, err
	}
	data = boltdb.WithSum(data)
	return len(key) + len(data), bucket.Put(key, data)
}

func decode[T any](t boltTx, data []byte) (record T, err error) {
	if data == nil {
		return record, ErrNotFound
	}
	if data, err = t.db.Checked(data); err != nil {
		return record, err
	}
	if err := msgpack.Unmarshal(data, &record); err != nil {
		return record, t.db.Damage(fmt.Errorf("a %T record: %w", record, err))
	}
	return record, nil
}

func (t boltTx) totalBytes() int64 {
	if data := t.bucket(boltdb.MetaBucket).Get([]byte(bytesKey)); len(data) == 8 {
		return int64(binary.BigEndian.Uint64(data))
	}
	return 0
}

func (t boltTx) addBytes(change int64) error {
	if change == 0 {
		return nil
	}
	return t.bucket(boltdb.MetaBucket).Put([]byte(bytesKey),
		binary.BigEndian.AppendUint64(nil, uint64(t.totalBytes()+change)))
}
