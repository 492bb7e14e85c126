package master

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"brine/internal/cli"
	"brine/internal/config"
	"brine/internal/platform/statedir"
	"brine/master/internal/backup"
	"brine/master/internal/revocation"
	"brine/master/internal/store"
)

func restoreCommand(dir *string) *cobra.Command {
	var force bool
	command := &cobra.Command{
		Use:   "restore FILE",
		Short: "Unpack a file from `ctl backup`, or with - stdin, for the next start; run it as the master's user",
		Args:  cli.Arguments(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			settings, warnings, err := config.LoadMaster(*dir)
			if err := cli.ReportConfig(warnings, err); err != nil {
				return err
			}
			archive := os.Stdin
			if args[0] != "-" {
				if archive, err = os.Open(args[0]); err != nil {
					return err
				}
				defer archive.Close()
			}
			lock, err := statedir.Acquire(settings.StateDir(), "master")
			if err != nil {
				return err
			}
			return errors.Join(restore(archive, &settings, force), lock.Release())
		},
	}
	command.Flags().BoolVar(&force, "force", false, "set the master's present key and store aside, under other names")
	return command
}

func restore(archive io.Reader, settings *config.Master, force bool) error {
	to := backup.Destination{
		Dir: settings.StateDir(), KeyFile: settings.KeyFile(), Force: force,
		Log: zerolog.New(zerolog.ConsoleWriter{Out: os.Stderr, NoColor: true, PartsExclude: []string{"time"}}),
	}
	next := "Start the master"
	var unreachable error
	if settings.Store != "" {
		next = "Set `store` to an empty database, and run `master migrate` to move the backup there"
		var database *store.Postgres
		if database, unreachable = store.OpenPostgres(settings.Store); unreachable == nil {
			defer database.Close()
			to.Database = database
		}
	}
	report, err := backup.Restore(archive, to)
	if err != nil {
		return err
	}
	report.Unreadable = errors.Join(report.Unreadable, unreachable)
	cli.Notef("Restored the backup of %s. %s.", report.Taken, next)
	explainRevocations(&report)
	cli.Notef("Warning: %s.", backup.Warning)
	return nil
}

func explainRevocations(report *backup.Report) {
	if keys := report.Revoked.Keys; len(keys) > 0 {
		cli.Notef("These keys stay deleted, rejected or replaced: %s.", firstFew(keys))
	}
	if users := report.Revoked.Users; len(users) > 0 {
		cli.Notef("These users stay deleted, or keep their later password and roles: %s.", firstFew(users))
	}
	if report.NewKey {
		cli.Notef("Warning: the backup's master keys were all retired, and the later ones are lost, " +
			"so the master has a new one. Put back the later master_key_file, or set master_finger on every minion.")
	}
	if report.Unreadable != nil {
		cli.Notef("The present store cannot be read: %v.", report.Unreadable)
	}
	const check = "check `ctl key list` and `ctl user list`"
	switch {
	case report.Compared:
	case report.Recorded:
		cli.Notef("Warning: there is no later state of the backup's store to compare with. "+
			"What %s has noted stays revoked, but whatever was revoked before that file was made, "+
			"or while this master was down, is back: %s.", revocation.File, check)
	default:
		cli.Notef("Warning: nothing here knows what was revoked since the backup, so keys, users, passwords and roles "+
			"that were withdrawn since are back: %s.", check)
	}
}

func firstFew(names []string) string {
	const shown = 20
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}
