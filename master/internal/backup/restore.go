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
	"slices"
	"time"

	"brine/internal/atomicfile"
	"brine/internal/keyfile"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/store"
)

// Warning is what an operator must know after a restore.
const Warning = "keys that were deleted since the backup are back, and those accepted since are gone: check `ctl key list`. " +
	"Open targets are now lost, rollouts are stopped, and join tokens and API tokens are dropped. Users and their passwords are as they were then"

const whyLost = "The job may have run: the master was restored from a backup that was taken while it was open. A late answer will replace this."

// Restore unpacks a backup into a state folder that the caller has locked, with the key at keyPath.
// It checks the backup first. With force, the files there are kept under other names.
func Restore(from io.Reader, dir, keyPath string, force bool) (taken string, err error) {
	scratch, err := os.MkdirTemp(dir, "restore-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	if err = unpack(tar.NewReader(from), scratch); err == nil {
		taken, err = check(scratch)
	}
	if err != nil {
		return "", fmt.Errorf("nothing was changed, because this is not a whole backup from `ctl backup`: %w", err)
	}
	key, err := os.ReadFile(filepath.Join(scratch, KeyFile))
	if err != nil {
		return "", err
	}
	files := []replacement{{filepath.Join(scratch, StoreFile), filepath.Join(dir, StoreFile)}}
	// The right key may be there already, in a folder that the master cannot write.
	if present, _ := os.ReadFile(keyPath); !bytes.Equal(present, key) {
		files = append(files, replacement{keyPath + ".restored", keyPath})
	}
	for _, file := range files {
		if _, err := os.Lstat(file.path); err == nil && !force {
			return "", fmt.Errorf("%s already has a master's %s: add --force to set it aside", filepath.Dir(file.path), filepath.Base(file.path))
		}
	}
	if len(files) > 1 {
		// It is drafted beside its place, which may be on another disk.
		if err := atomicfile.Write(files[1].draft, key, 0o600); err != nil {
			return "", fmt.Errorf("nothing was changed, because master_key_file cannot be written: %w", err)
		}
		defer os.Remove(files[1].draft)
	}
	return taken, swap(files)
}

type replacement struct{ draft, path string }

// swap moves all the drafts to their paths, or on a failure none:
// a key and a store from different times would lock minions out.
func swap(files []replacement) (err error) {
	aside := time.Now().UTC().Format(".before-20060102T150405.000")
	var moves [][2]string
	for _, file := range files {
		if _, err := os.Lstat(file.path); !errors.Is(err, fs.ErrNotExist) {
			moves = append(moves, [2]string{file.path, file.path + aside})
		}
		moves = append(moves, [2]string{file.draft, file.path})
	}
	for done, move := range moves {
		if err = os.Rename(move[0], move[1]); err != nil {
			for _, undo := range slices.Backward(moves[:done]) {
				err = errors.Join(err, os.Rename(undo[1], undo[0]))
			}
			return err
		}
	}
	for _, file := range files {
		err = errors.Join(err, atomicfile.SyncDir(filepath.Dir(file.path)))
	}
	return err
}

func unpack(archive *tar.Reader, dir string) error {
	for {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case header.Typeflag != tar.TypeReg || header.Name != KeyFile && header.Name != StoreFile:
			continue
		}
		file, err := os.OpenFile(filepath.Join(dir, header.Name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, archive)
		if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
			return err
		}
	}
}

func check(dir string) (taken string, err error) {
	for _, name := range []string{KeyFile, StoreFile} {
		if _, err := os.Stat(filepath.Join(dir, name)); err != nil {
			return "", fmt.Errorf("it has no %s", name)
		}
	}
	if _, err := keyfile.Load(filepath.Join(dir, KeyFile)); err != nil {
		return "", err
	}
	stored, err := store.OpenBolt(filepath.Join(dir, StoreFile))
	if err != nil {
		return "", err
	}
	defer stored.Close()
	if taken, err = stored.BackupTaken(); err == nil && taken == "" {
		return "", errors.New("its store is a plain copy, which may be torn and whose open jobs would be sent again")
	}
	_, fleetErr := stored.Fleet()
	return taken, errors.Join(err, fleetErr)
}

// Settle readies a store for its first start from a backup, and returns when the
// backup was taken. For any other store it does nothing and returns "".
//
// Whatever was open may have run since, even a target that was waiting for its
// turn, and its minion may have forgotten it. So none is ever sent again.
func Settle(stored *store.Bolt) (taken string, err error) {
	if taken, err = stored.BackupTaken(); taken == "" || err != nil {
		return "", err
	}
	open, err := stored.Unsettled()
	if err != nil {
		return "", err
	}
	fleet, err := stored.Fleet()
	if err != nil {
		return "", err
	}
	// A syndic may have run jobs since, so its upper master must not send those again.
	batch := &store.Batch{Rows: []store.Row{{Table: store.Syndic, Key: store.SyndicJournal}}}
	for _, job := range open {
		for id, delivery := range job.Deliveries {
			if delivery.Unsettled() {
				batch.Targets = append(batch.Targets, store.Target{
					Job: job.Job.Key, Minion: id, Delivery: delivery.End(jobs.Lost), Retcode: 1, Return: value.PackText(whyLost),
				})
			}
		}
	}
	for _, token := range fleet.Tokens {
		batch.DeleteTokens = append(batch.DeleteTokens, token.Hash)
	}
	// Any of them may have been revoked since.
	apiTokens, err := stored.Rows(store.AccessTokens, "")
	if err != nil {
		return "", err
	}
	for _, token := range apiTokens {
		batch.Rows = append(batch.Rows, store.Row{Table: token.Table, Key: token.Key})
	}
	if err := stored.Commit(batch); err != nil {
		return "", err
	}
	return taken, stored.ClearBackupMark()
}
