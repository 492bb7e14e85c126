// Package boltdb is bbolt as the master's store and the minion's journal need
// it: with a format version, group commit, and damage reported as an error.
//
// Open a file with its Schema, read with View and change it with Write. Store large values with PutBlob. WithSum and
// Checked add a checksum to a value. Test for corruption with errors.Is and ErrDamaged.
package boltdb

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"syscall"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"brine/internal/platform/atomicfile"
	"brine/internal/platform/groupcommit"
)

// MetaBucket holds the format version. Callers may keep their own keys there too.
const MetaBucket = "meta"

const (
	formatKey   = "format"
	lockTimeout = 2 * time.Second
)

// ErrDamaged is wrapped by every error that means the file's content is wrong.
var ErrDamaged = errors.New("is damaged")

// Schema is the layout that a program expects.
type Schema struct {
	Format  int
	Buckets []string
}

// DB is an open database file.
type DB struct {
	path string
	bolt *bolt.DB

	writes groupcommit.Queue[*write]
}

// Open opens the file at path, and creates it if there is none.
func Open(path string, schema Schema) (*DB, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if err := create(path, schema); err != nil {
			return nil, fmt.Errorf("create %s: %w", path, err)
		}
	case err != nil:
		return nil, err
	case info.Size() == 0:
		// bbolt would take this for a new database.
		return nil, fmt.Errorf("%s %w: it is empty", path, ErrDamaged)
	}
	// Opening for writing reads past the header, and if bbolt panics there, its mapping and lock cannot be released.
	// So check the file first.
	db := &DB{path: path}
	if err := db.open(true); err != nil {
		return nil, err
	}
	err = db.View(func(tx *bolt.Tx) error { return db.check(tx, schema) })
	if err := errors.Join(err, db.Close()); err != nil {
		return nil, err
	}
	if err := db.open(false); err != nil {
		return nil, err
	}
	return db, nil
}

func (db *DB) open(readOnly bool) error {
	var file *os.File
	options := &bolt.Options{
		ReadOnly:     readOnly,
		Timeout:      lockTimeout,
		FreelistType: bolt.FreelistMapType,
		OpenFile: func(path string, flag int, perm os.FileMode) (opened *os.File, err error) {
			file, err = os.OpenFile(path, flag, perm)
			return file, err
		},
	}
	err := db.guarded(func() (err error) {
		db.bolt, err = bolt.Open(db.path, 0o600, options)
		return err
	})
	var pathError *fs.PathError
	switch {
	case err == nil:
		return nil
	case errors.Is(err, ErrDamaged):
		// bbolt panicked before it could close the file.
		_ = file.Close()
		return err
	case errors.Is(err, bolterrors.ErrTimeout):
		return fmt.Errorf("%s is in use by another process", db.path)
	case errors.As(err, &pathError) || errors.As(err, new(syscall.Errno)):
		return fmt.Errorf("open %s: %w", db.path, err)
	default:
		return fmt.Errorf("%s %w: %w", db.path, ErrDamaged, err)
	}
}

// create builds the file under another name, so that one that exists is always whole.
func create(path string, schema Schema) error {
	draft := path + ".new"
	if err := os.Remove(draft); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	defer os.Remove(draft)
	db, err := bolt.Open(draft, 0o600, &bolt.Options{Timeout: lockTimeout})
	if err != nil {
		return err
	}
	err = db.Update(func(tx *bolt.Tx) error {
		for _, name := range append([]string{MetaBucket}, schema.Buckets...) {
			if _, err := tx.CreateBucket([]byte(name)); err != nil {
				return err
			}
		}
		return tx.Bucket([]byte(MetaBucket)).Put([]byte(formatKey), []byte(strconv.Itoa(schema.Format)))
	})
	if err := errors.Join(err, db.Close()); err != nil {
		return err
	}
	if err := os.Rename(draft, path); err != nil {
		return err
	}
	return atomicfile.SyncDir(filepath.Dir(path))
}

func (db *DB) check(tx *bolt.Tx, schema Schema) error {
	if info, err := os.Stat(db.path); err == nil && info.Size() < tx.Size() {
		return db.Damage(fmt.Errorf("it has %d of its %d bytes", info.Size(), tx.Size()))
	}
	if err := db.checkHeaders(); err != nil {
		return err
	}
	meta := tx.Bucket([]byte(MetaBucket))
	if meta == nil {
		return db.Damage(errors.New("it has no format version"))
	}
	format, err := strconv.Atoi(string(meta.Get([]byte(formatKey))))
	if err != nil {
		return db.Damage(errors.New("it has no format version"))
	}
	if format != schema.Format {
		return fmt.Errorf("%s has format %d, and this release reads format %d: run the release that wrote it, "+
			"or a later one",
			db.path, format, schema.Format)
	}
	for _, name := range schema.Buckets {
		if tx.Bucket([]byte(name)) == nil {
			return db.Damage(fmt.Errorf("its %q table is missing", name))
		}
	}
	return nil
}

// Damage wraps the error from decoding a corrupt record.
func (db *DB) Damage(cause error) error { return fmt.Errorf("%s %w: %w", db.path, ErrDamaged, cause) }

// guarded turns the panic or memory fault that bbolt raises on a corrupt page into an error.
func (db *DB) guarded(use func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = db.Damage(fmt.Errorf("%v", cause))
		}
	}()
	return use()
}

// View reads from a snapshot. Keep it short, since it holds up a write that must grow the file.
func (db *DB) View(read func(*bolt.Tx) error) error {
	return db.guarded(func() error { return db.bolt.View(read) })
}

// Close waits for transactions to end, and closes the file.
func (db *DB) Close() error { return db.bolt.Close() }
