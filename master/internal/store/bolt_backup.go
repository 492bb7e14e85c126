package store

import (
	"errors"
	"os"
	"time"

	bolt "go.etcd.io/bbolt"

	"brine/internal/platform/boltdb"
)

// backupKey, in boltdb.MetaBucket, is when a copy was taken. Being inside the
// copy, it is seen however the copy comes to be used.
const backupKey = "backup_taken"

// PagesSuffix follows the path of a copy, to name a file that is there only while the copy is made.
const PagesSuffix = ".pages"

// Rewrite returns what a copy gets in the place of a batch. A nil one changes nothing.
type Rewrite func(*Batch) (*Batch, error)

// CopyTo writes a consistent copy of the store to a new file, marked as a backup. It has only the records, since
// free pages still hold what was deleted. They come from a quick copy of the pages: a long read would hold up writes.
func (b *Bolt) CopyTo(path string, rewrite Rewrite) error {
	taken, pages := time.Now(), path+PagesSuffix
	defer os.Remove(pages)
	if err := b.db.View(func(tx *bolt.Tx) error { return tx.CopyFile(pages, 0o600) }); err != nil {
		return err
	}
	snapshot, err := OpenBolt(pages)
	if err != nil {
		return err
	}
	return errors.Join(writeBackup(snapshot, path, taken, rewrite), snapshot.Close())
}

func writeBackup(from original, path string, taken time.Time, rewrite Rewrite) error {
	copied, err := OpenBolt(path)
	if err != nil {
		return err
	}
	_, err = copyStore(from, func(batch *Batch) (err error) {
		if rewrite != nil {
			if batch, err = rewrite(batch); err != nil {
				return err
			}
		}
		return copied.Commit(batch)
	})
	if err == nil {
		err = copied.markBackup(taken)
	}
	return errors.Join(err, copied.Close())
}

func (b *Bolt) markBackup(taken time.Time) error {
	return b.db.Write(func(tx *bolt.Tx) error {
		return tx.Bucket([]byte(boltdb.MetaBucket)).Put([]byte(backupKey), []byte(taken.UTC().Format(time.RFC3339)))
	})
}

// BackupTaken returns when this store was copied, or "" if it is no backup or a master has taken it up.
func (b *Bolt) BackupTaken() (string, error) {
	return view(b, func(t boltTx) (string, error) {
		return string(t.bucket(boltdb.MetaBucket).Get([]byte(backupKey))), nil
	})
}

// ClearBackupMark makes a backup a master's own store.
func (b *Bolt) ClearBackupMark() error {
	return b.db.Write(func(tx *bolt.Tx) error { return tx.Bucket([]byte(boltdb.MetaBucket)).Delete([]byte(backupKey)) })
}
