package ctl

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"brine/internal/api"
	"brine/internal/cli"
	"brine/internal/platform/atomicfile"
)

func (a *app) backupCommand() *cobra.Command {
	return &cobra.Command{
		Use: "backup FILE", Short: "Copy the live master's keys and jobs to a tar file, or with - to stdout",
		Args: cli.Arguments(1, 1),
		RunE: a.action(func(args []string) error {
			if args[0] != "-" {
				return a.backUpTo(args[0])
			}
			if a.out.Terminal {
				return cli.Errorf(cli.Usage, "a backup is not for a terminal: name a file, or pipe it")
			}
			return api.Download(a.ctx, a.client, "/v1/backup", a.out.File)
		}),
	}
}

// backUpTo replaces an older backup only with a whole new one.
func (a *app) backUpTo(path string) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return cli.Errorf(cli.Usage, "%s is not a regular file: name the file to write, or - for stdout", path)
	}
	err := atomicfile.Target{Path: path}.Write(0o600, func(draft *os.File) error {
		return api.Download(a.ctx, a.client, "/v1/backup", draft)
	})
	if errors.As(err, new(*os.PathError)) {
		return fmt.Errorf("cannot write the backup: %w", err)
	} else if err != nil {
		return err
	}
	cli.Notef("Wrote %s. It holds the master's private key: keep it secret. To use it: master restore FILE", path)
	return nil
}
