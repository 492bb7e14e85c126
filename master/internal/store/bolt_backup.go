package store

import (
	"errors"
	"time"

	bolt "go.etcd.io/bbolt"

	"brine/internal/boltdb"
)

// backupKey, in boltdb.MetaBucket, is when a copy was taken. Being inside the
// copy, it is seen however the copy comes to be used.
const backupKey = "backup_taken"

// CopyTo writes a consistent copy of the store to a new file, marked as a backup.
func (b *Bolt) CopyTo(path string) error {
	taken := time.Now()
	if err := b.db.View(func(tx *bolt.Tx) error { return tx.CopyFile(path, 0o600) }); err != nil {
		return err
	}
	copied, err := OpenBolt(path)
	if err != nil {
		return err
	}
	return errors.Join(copied.markBackup(taken), copied.Close())
}

func (b *Bolt) markBackup(taken time.Time) error {
	return b.db.Write(func(tx *bolt.Tx) error {
		return tx.Bucket([]byte(boltdb.MetaBucket)).Put([]byte(backupKey), []byte(taken.UTC().Format(time.RFC3339)))
	})
}

// BackupTaken returns when this store was copied, or "" if it is no backup or a master has taken it up.
func (b *Bolt) BackupTaken() (string, error) {
	return view(b, func(t boltTx) (string, error) { return string(t.bucket(boltdb.MetaBucket).Get([]byte(backupKey))), nil })
}

// ClearBackupMark makes a backup a master's own store.
func (b *Bolt) ClearBackupMark() error {
	return b.db.Write(func(tx *bolt.Tx) error { return tx.Bucket([]byte(boltdb.MetaBucket)).Delete([]byte(backupKey)) })
}
