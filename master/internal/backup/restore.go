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

	"github.com/rs/zerolog"

	"brine/internal/platform/atomicfile"
	"brine/internal/platform/keyfile"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/revocation"
	"brine/master/internal/store"
)

// Warning is what an operator must know after a restore.
const Warning = "keys that were accepted since the backup must be accepted again, " +
	"and users who were added since are gone. " +
	"Open targets are now lost, rollouts are stopped, and join tokens and API tokens are dropped"

const whyLost = "The job may have run: the master was restored from a backup that was taken while it was open. " +
	"A late answer will replace this."

// Destination is the stopped master that a backup is restored to.
type Destination struct {
	// Dir is its state folder, which the caller has locked, and KeyFile has its own keys.
	Dir, KeyFile string
	// Database is the master's PostgreSQL store, or nil.
	Database store.Store
	// Force allows existing files to be set aside under other names.
	Force bool
	Log   zerolog.Logger
}

// Report says what a restore did.
type Report struct {
	Taken string
	// Revoked is what the backup had, but has been withdrawn or changed since.
	Revoked revocation.Enforced
	// Compared is set if a later state of the backup's store could be read, and Unreadable says why one could not.
	Compared   bool
	Unreadable error
	// Recorded is set if the state folder had a record of revocations.
	Recorded bool
	// NewKey is set if every master key of the backup was retired, and no later one is left.
	NewKey bool
}

// restoration is one call of Restore.
type restoration struct {
	Destination
	Report
	scratch string
	// sameMaster is set if the files that are there are later ones of the backup's master, and
	// otherStore if they go with a store that is older or another's.
	sameMaster, otherStore bool
}

// Restore checks a backup, and unpacks it for the next start, without the access that was revoked since.
func Restore(from io.Reader, to Destination) (_ Report, err error) {
	r := &restoration{Destination: to}
	if r.scratch, err = os.MkdirTemp(to.Dir, "restore-"); err != nil {
		return Report{}, err
	}
	defer os.RemoveAll(r.scratch)
	if err = unpack(tar.NewReader(from), r.scratch); err == nil {
		r.Taken, err = check(r.scratch)
	}
	if err != nil {
		return Report{}, fmt.Errorf("nothing was changed, because this is not a whole backup from `ctl backup`: %w", err)
	}
	files := []replacement{{filepath.Join(r.scratch, StoreFile), filepath.Join(to.Dir, StoreFile)}}
	if err := r.mayReplace(files); err != nil {
		return Report{}, err
	}
	key, err := r.carryOver()
	if err != nil {
		return Report{}, fmt.Errorf("nothing was changed, because revocations cannot be carried over: %w", err)
	}
	files = append(files, r.identityReplacements()...)
	// The right key may be there already, in a folder that the master cannot write.
	if present, _ := os.ReadFile(to.KeyFile); !bytes.Equal(present, key) {
		// It is drafted beside its place, which may be on another disk.
		draft := to.KeyFile + ".restored"
		if err := atomicfile.Write(draft, key, 0o600); err != nil {
			return Report{}, fmt.Errorf("nothing was changed, because master_key_file cannot be written: %w", err)
		}
		defer os.Remove(draft)
		files = append(files, replacement{draft, to.KeyFile})
	}
	if err := r.mayReplace(files); err != nil {
		return Report{}, err
	}
	return r.Report, swap(files)
}

func (r *restoration) mayReplace(files []replacement) error {
	for _, file := range files {
		if _, err := os.Lstat(file.path); err == nil && !r.Force {
			dir, name := filepath.Split(file.path)
			return fmt.Errorf("%s already has a master's %s: add --force to set it aside", filepath.Clean(dir), name)
		}
	}
	return nil
}

// identityReplacements returns the identityFiles to restore. It keeps the same master's later ones, which may have
// replaced stolen keys.
func (r *restoration) identityReplacements() (files []replacement) {
	for _, name := range identityFiles {
		file := replacement{filepath.Join(r.scratch, name), filepath.Join(r.Dir, name)}
		backedUp, err := os.ReadFile(file.draft)
		present, _ := os.ReadFile(file.path)
		if err == nil && !bytes.Equal(present, backedUp) && (!r.sameMaster || !isIntact(present)) {
			files = append(files, file)
		}
	}
	return files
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
		case header.Typeflag != tar.TypeReg:
			continue
		case header.Name == StoreFile:
		case header.Name != KeyFile && !slices.Contains(identityFiles, header.Name):
			continue
		case header.Size > maxIdentityFile:
			return fmt.Errorf("its %s has %d bytes, which no key has", header.Name, header.Size)
		}
		file, err := os.OpenFile(filepath.Join(dir, header.Name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, modeOf(header.Name))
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
			if delivery.Unsettled() && !delivery.Unconfirmed() {
				batch.Targets = append(batch.Targets, store.Target{
					Job: job.Job.Key, Minion: id, Delivery: delivery.End(jobs.Lost), Retcode: 1, Return: value.PackText(whyLost),
				})
			}
		}
	}
	for _, token := range fleet.Tokens {
		batch.DeleteTokens = append(batch.DeleteTokens, token.Hash)
	}
	// Any token may have been revoked since, and any event acted on.
	for _, table := range []store.TableName{store.AccessTokens, store.Reactions, store.SyndicEvents} {
		rows, err := stored.Rows(table, "")
		if err != nil {
			return "", err
		}
		for _, row := range rows {
			batch.Rows = append(batch.Rows, store.Row{Table: table, Key: row.Key})
		}
	}
	if err := stored.Commit(batch); err != nil {
		return "", err
	}
	return taken, stored.ClearBackupMark()
}
