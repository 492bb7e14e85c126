package master

import (
	"path/filepath"

	"brine/crypto"
	"brine/internal/config"
	"brine/master/internal/backup"
	"brine/master/internal/store"
)

func (d *daemon) openStore(settings *config.Master) error {
	bolt, err := store.OpenBolt(filepath.Join(settings.StateDir(), backup.StoreFile))
	if err != nil {
		return err
	}
	d.store, d.closers = bolt, append(d.closers, bolt.Close)
	d.backups = backup.NewSource(settings.StateDir(), bolt, func() crypto.Keyring { return d.fleet.Keyring() })
	taken, err := backup.Settle(bolt)
	if taken != "" && err == nil {
		d.log.Warn().Str("taken", taken).Msg("starting from a backup: " + backup.Warning)
	}
	return err
}
