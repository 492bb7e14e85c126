package master

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"brine/internal/cli"
	"brine/internal/config"
	"brine/internal/statedir"
	"brine/master/internal/backup"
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
			taken, err := backup.Restore(archive, settings.StateDir(), settings.KeyFile(), force)
			if err == nil {
				next := "Start the master"
				if settings.Store != "" {
					next = "Run `master migrate` to move it to the database, which must be empty"
				}
				cli.Notef("Restored the backup of %s. %s.\nWarning: %s.", taken, next, backup.Warning)
			}
			return errors.Join(err, lock.Release())
		},
	}
	command.Flags().BoolVar(&force, "force", false, "set the master's present key and store aside, under other names")
	return command
}
