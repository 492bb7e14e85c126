package master

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/rs/zerolog"

	"brine/internal/config"
	"brine/internal/platform/statedir"
	"brine/master/internal/backup"
	"brine/master/internal/cluster"
	"brine/master/internal/revocation"
	"brine/master/internal/sealed"
	"brine/master/internal/store"
)

func storeFile(settings *config.Master) string {
	return filepath.Join(settings.StateDir(), backup.StoreFile)
}

// storage is the state folder and the store of a running master.
type storage struct {
	// store encrypts what must not be kept in the clear, with storageKeys.
	store       store.Store
	storageKeys *sealed.Keys
	// plain is the same store below the encryption. Backups copy it.
	plain plainStore
	// revocations is nil if its file cannot be opened.
	revocations *revocation.Log
	// node is nil outside a cluster.
	node *cluster.Node
}

// plainStore is a *store.Bolt or a *store.Postgres.
type plainStore interface {
	store.Store
	backup.Copier
}

// openStorage locks the state folder, opens the store, and joins the cluster if the store is a database.
// What it has opened is in opened, also after an error.
func openStorage(live *liveConfig, log zerolog.Logger, opened *closers) (*storage, error) {
	settings := &live.first
	lock, err := statedir.Acquire(settings.StateDir(), "master")
	if err != nil {
		return nil, err
	}
	opened.add(lock.Release)
	revocations, err := revocation.Open(settings.StateDir(), log)
	if err != nil {
		// The master goes on without the file. The disk may be full, and a job may be needed to mend that.
		log.Error().Err(err).Msg("revocations are not noted outside the store until the master starts again")
	}
	opened.add(revocations.Close)

	if settings.Store == "" {
		bolt, err := store.OpenBolt(storeFile(settings))
		if err != nil {
			return nil, err
		}
		opened.add(bolt.Close)
		sealing, storageKeys := sealed.Wrap(bolt, live.secretKeys, nil)
		s := &storage{store: sealing, storageKeys: storageKeys, plain: bolt, revocations: revocations}
		return s, prepareFile(bolt, revocations, log)
	}

	database, err := store.OpenPostgres(settings.Store)
	if err != nil {
		return nil, err
	}
	opened.add(database.Close)
	if err := checkMigrated(database, storeFile(settings), log); err != nil {
		return nil, err
	}
	sealing, storageKeys := sealed.Wrap(database, live.secretKeys, allMastersSeal(database))
	node, err := joinCluster(sealing.(store.Shared), settings, log)
	if err != nil {
		return nil, err
	}
	opened.add(func() error {
		node.Leave()
		return nil
	})
	return &storage{store: sealing, storageKeys: storageKeys, plain: database, revocations: revocations, node: node}, nil
}

// prepareFile readies a store.db that may be a backup or an older copy. It changes nothing in a current one.
func prepareFile(bolt *store.Bolt, revocations *revocation.Log, log zerolog.Logger) error {
	done, err := backup.Revoke(bolt, revocations)
	if err := reportRevoked(done, err, log); err != nil {
		return err
	}
	taken, err := backup.Settle(bolt)
	if taken != "" && err == nil {
		log.Warn().Str("taken", taken).Msg("starting from a backup: " + backup.Warning)
	}
	return err
}

// reportRevoked logs what was revoked again in a store that had been rolled back, or explains why that failed.
func reportRevoked(done revocation.Enforced, err error, log zerolog.Logger) error {
	if err != nil {
		return fmt.Errorf("cannot apply the revocations in %s to the store: %w", revocation.File, err)
	}
	if len(done.Keys)+len(done.Users)+done.Tokens > 0 {
		log.Warn().Str("keys", firstFew(done.Keys)).Str("users", firstFew(done.Users)).Int("tokens", done.Tokens).
			Msg("the store is from before these were withdrawn or changed, so that was done again")
	}
	return nil
}

// checkMigrated refuses to start on an empty database while the store.db that the master used before has keys.
func checkMigrated(database *store.Postgres, path string, log zerolog.Logger) error {
	if _, err := os.Lstat(path); errors.Is(err, os.ErrNotExist) {
		return nil
	}
	empty, err := database.IsEmpty()
	if err != nil {
		return err
	}
	if !empty {
		log.Warn().Str("file", path).Msg("this file is not used while `store` names a database")
		return nil
	}
	bolt, err := store.OpenBolt(path)
	if err != nil {
		return err
	}
	defer bolt.Close()
	fleet, err := bolt.Fleet()
	if len(fleet.Keys) > 0 {
		return fmt.Errorf("the database is empty, and %s has this master's keys and jobs: "+
			"run `master migrate` to move them, or move the file away to start with none", path)
	}
	return err
}
