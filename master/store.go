package master

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/rs/zerolog"

	"brine/crypto"
	"brine/internal/config"
	"brine/master/internal/backup"
	"brine/master/internal/store"
)

const (
	// A master that finds its database away tries again after openPause, and says so after each openReminder.
	openPause    = 500 * time.Millisecond
	openReminder = 30 * time.Second
)

func storeFile(settings *config.Master) string {
	return filepath.Join(settings.StateDir(), backup.StoreFile)
}

// openPatiently waits for the database, and returns no daemon and no error if ctx ends first.
func openPatiently(ctx context.Context, settings config.Master, log zerolog.Logger) (*daemon, error) {
	var said time.Time
	for {
		d, err := open(settings, log)
		if !errors.Is(err, store.ErrUnavailable) && !errors.Is(err, store.ErrUncertain) {
			return d, err
		}
		if time.Since(said) > openReminder {
			said = time.Now()
			log.Error().Err(err).Msg("waiting for the database; until then this master serves nobody")
		}
		select {
		case <-ctx.Done():
			return nil, nil
		case <-time.After(openPause):
		}
	}
}

func (d *daemon) openStore(settings *config.Master) error {
	keyring := func() crypto.Keyring { return d.keys.Master.Keyring() }
	if settings.Store != "" {
		database, err := store.OpenPostgres(settings.Store)
		if err != nil {
			return err
		}
		d.store, d.closers = database, append(d.closers, database.Close)
		d.backups = backup.NewSource(settings.StateDir(), database, keyring)
		return d.checkMigrated(database, storeFile(settings))
	}
	bolt, err := store.OpenBolt(storeFile(settings))
	if err != nil {
		return err
	}
	d.store, d.closers = bolt, append(d.closers, bolt.Close)
	d.backups = backup.NewSource(settings.StateDir(), bolt, keyring)
	if err := d.revokeAgain(bolt); err != nil {
		return err
	}
	taken, err := backup.Settle(bolt)
	if taken != "" && err == nil {
		d.log.Warn().Str("taken", taken).Msg("starting from a backup: " + backup.Warning)
	}
	return err
}

// checkMigrated keeps a master from starting with no keys, while its fleet is in the file that it used before.
func (d *daemon) checkMigrated(database *store.Postgres, path string) error {
	if _, err := os.Lstat(path); errors.Is(err, os.ErrNotExist) {
		return nil
	}
	empty, err := database.IsEmpty()
	if err != nil {
		return err
	}
	if !empty {
		d.log.Warn().Str("file", path).Msg("this file is not used while `store` names a database")
		return nil
	}
	bolt, err := store.OpenBolt(path)
	if err != nil {
		return err
	}
	defer bolt.Close()
	fleet, err := bolt.Fleet()
	if len(fleet.Keys) > 0 {
		return fmt.Errorf("the database is empty, and %s has this master's keys and jobs: run `master migrate` to move them, or move the file away to start with none", path)
	}
	return err
}
