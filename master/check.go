package master

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"brine/internal/cli"
	"brine/internal/config"
	process "brine/internal/platform/daemon"
	"brine/master/internal/httpapi"
	"brine/master/internal/store"
)

func checkCommand(dir *string) *cobra.Command {
	var probe bool
	command := &cobra.Command{
		Use:   "check",
		Short: "Check the configuration, and exit",
		Args:  cli.Arguments(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			settings, warnings, err := config.LoadMaster(*dir)
			err = errors.Join(err, check(command.Context(), &settings, probe))
			if err := cli.ReportConfig(warnings, err); err != nil {
				return err
			}
			_, err = fmt.Fprintf(os.Stdout, "The configuration in %s is good.\n", settings.Dir)
			return err
		},
	}
	command.Flags().BoolVar(&probe, "probe", false,
		"also connect to a database whose URL names no sslmode, as the packages do before an upgrade")
	return command
}

// check tests what the settings refer to: the user, the API's certificate and the database.
func check(ctx context.Context, settings *config.Master, probe bool) error {
	faults := []error{ownerOf(settings).Rehearse(false)}
	if given := settings.API; given.Listen != "" && given.TLS && given.Certificate != "" {
		_, err := httpapi.Certificate(given, settings.StateDir())
		faults = append(faults, err)
	}
	if settings.Store != "" {
		hosts, err := store.VerifiedByDefault(settings.Store)
		if len(hosts) > 0 {
			cli.Notef("store names no sslmode, so it is verify-full for %s: a server needs a certificate "+
				"for that name, from an authority of the system's or of sslrootcert.", strings.Join(hosts, ", "))
		}
		if probe {
			err = store.TryVerified(ctx, settings.Store)
		}
		faults = append(faults, err)
	}
	return errors.Join(faults...)
}

func ownerOf(settings *config.Master) process.Owner {
	return process.Owner{User: settings.User, Daemon: "master", StateDir: settings.StateDir(), LogFile: settings.LogFile}
}
