// Package backup copies a running master's keys and store to a tar file, and restores a master from one.
//
// Source.Write makes a backup, for `ctl backup`. Restore unpacks one, for `master restore`, and keeps out whatever was
// revoked since. At each start on a store.db the master calls Revoke and Settle, which make a backup or an older copy
// safe to run on.
package backup

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"brine/crypto"
	"brine/internal/api"
	"brine/master/internal/store"
)

// The files that every backup has, named as in the state folder.
const (
	KeyFile   = "master.key"
	StoreFile = "store.db"
)

const draftFile = "backup.tmp"

// Copier is a store that can write itself to a new bbolt file.
type Copier interface {
	CopyTo(path string, rewrite store.Rewrite) error
}

// Source makes the backups of one master, one at a time.
type Source struct {
	seal    store.Rewrite
	store   Copier
	keyring func() crypto.Keyring
	dir     string
	draft   string
	turn    chan struct{}
}

// NewSource returns the source for the master whose state is in dir.
// seal encrypts, in the copy, what the store still has in the clear.
func NewSource(dir string, stored Copier, keyring func() crypto.Keyring, seal store.Rewrite) *Source {
	s := &Source{
		store: stored, keyring: keyring, seal: seal,
		dir: dir, draft: filepath.Join(dir, draftFile), turn: make(chan struct{}, 1),
	}
	// A crash may have left a draft, which is as large as the store.
	_ = os.Remove(s.draft)
	_ = os.Remove(s.draft + store.PagesSuffix)
	return s
}

// Write writes a backup. The store is first copied on disk, since a snapshot
// that stayed open for a slow reader would hold up the master's writes.
func (s *Source) Write(to io.Writer) error {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	default:
		return api.Errorf(api.CodeConflict, "another backup is being taken: try again when it has ended")
	}
	defer os.Remove(s.draft)
	archive := tar.NewWriter(to)
	if err := s.copyStore(archive); err != nil {
		return fmt.Errorf("copy the store, which needs up to twice its size in free space: %w", err)
	}
	keys, err := s.keyring().Marshal()
	if err != nil {
		return err
	}
	copied, err := os.Open(s.draft)
	if err != nil {
		return err
	}
	defer copied.Close()
	info, err := copied.Stat()
	if err != nil {
		return err
	}
	if err := add(archive, KeyFile, int64(len(keys)), bytes.NewReader(keys)); err != nil {
		return err
	}
	// The store comes last, so that a backup which is cut short is never taken for a whole one.
	if err := s.addIdentityFiles(archive); err != nil {
		return err
	}
	if err := add(archive, StoreFile, info.Size(), copied); err != nil {
		return err
	}
	return archive.Close()
}

func (s *Source) addIdentityFiles(archive *tar.Writer) error {
	for _, name := range identityFiles {
		content, err := os.ReadFile(filepath.Join(s.dir, name))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil {
			err = add(archive, name, int64(len(content)), bytes.NewReader(content))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// copyStore copies the store to the draft file. Meanwhile it writes tar headers that readers ignore, so that the
// client does not time out.
func (s *Source) copyStore(archive *tar.Writer) error {
	done := make(chan error, 1)
	go func() { done <- s.store.CopyTo(s.draft, s.seal) }()
	heartbeat := time.NewTicker(api.StreamHeartbeat)
	defer heartbeat.Stop()
	for {
		select {
		case err := <-done:
			return err
		case <-heartbeat.C:
			// If this write fails, so does that of the first file.
			_ = archive.WriteHeader(&tar.Header{
				Typeflag: tar.TypeXGlobalHeader, PAXRecords: map[string]string{"comment": "copying"},
			})
		}
	}
}

func add(archive *tar.Writer, name string, size int64, content io.Reader) error {
	header := &tar.Header{Name: name, Size: size, Mode: int64(modeOf(name)), ModTime: time.Now()}
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	_, err := io.Copy(archive, content)
	return errors.Join(err, archive.Flush())
}
