package boltdb

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	bolt "go.etcd.io/bbolt"
)

const testBucket = "things"

func testSchema() Schema { return Schema{Format: 1, Buckets: []string{testBucket}} }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openNew(t *testing.T) *DB {
	t.Helper()
	db, err := Open(filepath.Join(t.TempDir(), "test.db"), testSchema())
	must(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func things(tx *bolt.Tx) *bolt.Bucket { return tx.Bucket([]byte(testBucket)) }

func TestADamagedFileIsNamedLeftAloneAndLetGo(t *testing.T) {
	db, page := openNew(t), os.Getpagesize()
	must(t, db.Write(func(tx *bolt.Tx) error { return PutBlob(things(tx), []byte("blob"), make([]byte, 50*page)) }))
	must(t, db.Close())
	whole, err := os.ReadFile(db.path)
	must(t, err)
	flipped := func(at int) []byte { return slices.Concat(whole[:at], []byte{whole[at] ^ 1}, whole[at+1:]) }
	for name, damaged := range map[string][]byte{
		"a bit in header 1":   flipped(40),
		"a bit in header 2":   flipped(page + 40),
		"empty":               {},
		"short garbage":       []byte("garbage"),
		"garbage":             bytes.Repeat([]byte("garbage"), page),
		"only a header":       whole[:2*page],
		"cut short":           whole[:20*page],
		"zeros in its body":   slices.Concat(whole[:2*page], make([]byte, len(whole)-2*page)),
		"garbage in its body": slices.Concat(whole[:2*page], bytes.Repeat([]byte{0xa5}, len(whole)-2*page)),
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "test.db")
			must(t, os.WriteFile(path, damaged, 0o600))
			if _, err := Open(path, testSchema()); !errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), path) {
				t.Fatalf("got %v", err)
			}
			if after, _ := os.ReadFile(path); !bytes.Equal(after, damaged) {
				t.Error("the file was changed")
			}
			// A mapping that is left behind keeps the lock, and on Windows forbids a rename.
			must(t, os.WriteFile(path, whole, 0o600))
			repaired, err := Open(path, testSchema())
			must(t, err)
			must(t, repaired.Close())
		})
	}
}

func TestAnotherLayoutIsRefused(t *testing.T) {
	db := openNew(t)
	must(t, db.Close())
	if _, err := Open(db.path, Schema{Format: 0}); err == nil || errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), "has format 1") {
		t.Errorf("a newer format: %v", err)
	}
	if _, err := Open(db.path, Schema{Format: 1, Buckets: []string{"other"}}); !errors.Is(err, ErrDamaged) {
		t.Errorf("a missing table: %v", err)
	}
}

func TestAnUnfinishedCreationIsBegunAgain(t *testing.T) {
	path := filepath.Join(t.TempDir(), "test.db")
	must(t, os.WriteFile(path+".new", []byte("half"), 0o600))
	db, err := Open(path, testSchema())
	must(t, err)
	must(t, db.Close())
}

func TestBlobsKeepApart(t *testing.T) {
	db, blobs := openNew(t), map[string][]byte{}
	for i, size := range []int{1, blobPiece - 1, blobPiece, blobPiece + 1, 300 * blobPiece} {
		data := make([]byte, size)
		for at := range data {
			data[at] = byte(at/blobPiece + i)
		}
		blobs[strings.Repeat("a", i+1)] = data
	}
	for name, data := range blobs {
		must(t, db.Write(func(tx *bolt.Tx) error { return PutBlob(things(tx), []byte(name), data) }))
	}
	for _, gone := range []string{"aa", "aaaaa"} {
		must(t, db.View(func(tx *bolt.Tx) error {
			for name, data := range blobs {
				if got := GetBlob(things(tx), []byte(name), 0); !bytes.Equal(got, data) {
					t.Errorf("%s has %d bytes, want %d", name, len(got), len(data))
				}
			}
			return nil
		}))
		must(t, db.Write(func(tx *bolt.Tx) error {
			err := DeleteBlob(things(tx), []byte(gone))
			if left := GetBlob(things(tx), []byte(gone), 0); len(left) > 0 {
				t.Errorf("%d bytes of %s are left", len(left), gone)
			}
			return err
		}))
		blobs[gone] = nil
	}
}
