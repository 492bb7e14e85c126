package master

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"brine/internal/cli"
	"brine/internal/config"
	"brine/internal/platform/atomicfile"
	"brine/internal/platform/statedir"
	"brine/master/internal/backup"
	"brine/master/internal/store"
)

func migrateCommand(dir *string) *cobra.Command {
	return &cobra.Command{
		Use:   "migrate",
		Short: "Move store.db to the empty database that `store` names; run it as the master's user, with the master stopped",
		Args:  cli.Arguments(0, 0),
		RunE: func(*cobra.Command, []string) error {
			settings, warnings, err := config.LoadMaster(*dir)
			if err := cli.ReportConfig(warnings, err); err != nil {
				return err
			}
			if settings.Store == "" {
				return fmt.Errorf("there is no database to move to: "+
					"set `store: postgres://USER@HOST/DATABASE` in the configuration in %s", settings.Dir)
			}
			lock, err := statedir.Acquire(settings.StateDir(), "master")
			if err != nil {
				return err
			}
			return errors.Join(migrate(&settings), lock.Release())
		},
	}
}

func migrate(settings *config.Master) error {
	path := storeFile(settings)
	if _, err := os.Stat(path); err != nil {
		return fmt.Errorf("there is no store to move: %w", err)
	}
	moved, err := copyToDatabase(path, settings.Store)
	if errors.Is(err, store.ErrUncertain) {
		return fmt.Errorf("%w. Run this again: if the database then has data, it has all of it", err)
	}
	if err != nil {
		return fmt.Errorf("nothing was moved: %w", err)
	}
	cli.Notef("Moved and verified %d keys, %d jobs with %d targets, %d audit records and %d other records.",
		moved.Keys, moved.Jobs, moved.Targets, moved.Audit, moved.Rows)
	// Left where it is, the file would bring back old keys and open jobs if `store` were ever lost from the configuration.
	aside := path + time.Now().UTC().Format(".migrated-20060102T150405")
	if err := os.Rename(path, aside); err != nil {
		return err
	}
	cli.Notef("The old store is now %s. Start the master, and give the others a copy of %s.", aside, settings.KeyFile())
	return atomicfile.SyncDir(settings.StateDir())
}

func copyToDatabase(path, url string) (store.Contents, error) {
	bolt, err := store.OpenBolt(path)
	if err != nil {
		return store.Contents{}, err
	}
	defer bolt.Close()
	if _, err := backup.Settle(bolt); err != nil {
		return store.Contents{}, err
	}
	return store.Migrate(bolt, url)
}
