package minion

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"brine/internal/cli"
	"brine/internal/config"
	"brine/internal/platform/localsock"
	"brine/internal/platform/statedir"
	"brine/internal/platform/winacl"
	"brine/minion/internal/lifecycle"
)

func addServiceCommands(root *cobra.Command, argv []string, dir *string) {
	var name string
	service := &cobra.Command{Use: "service", Short: "Install or remove the minion's Windows service"}
	service.PersistentFlags().StringVar(&name, "name", "brine-minion", "the service's `NAME`")
	add := func(use, short string, run func() error) {
		service.AddCommand(&cobra.Command{
			Use: use, Short: short, Hidden: short == "", Args: cli.Arguments(0, 0),
			RunE: func(*cobra.Command, []string) error { return run() },
		})
	}
	add("install", "Register this binary as a service that starts at boot, and start it", func() error {
		return installService(name, argv, *dir)
	})
	add("uninstall", "Stop the service and remove it; keys and configuration stay", func() error {
		return lifecycle.UninstallService(name)
	})
	add("start-when-stopped", "", func() error { return lifecycle.StartWhenStopped(name) })
	add("run", "", func() error {
		return lifecycle.RunService(name, func(ctx context.Context) error { return runDaemon(ctx, argv, *dir, name) })
	})
	root.AddCommand(service)
}

func installService(name string, argv []string, dir string) error {
	if !winacl.Privileged() {
		return cli.Errorf(cli.Denied, "only an administrator can install a service: run this from an elevated prompt")
	}
	settings, warnings, err := config.LoadMinion(dir)
	if err == nil {
		_, err = check(settings)
	}
	if err := cli.ReportConfig(warnings, err); err != nil {
		return err
	}
	if pid, held := statedir.Holder(settings.StateDir(), "minion"); held {
		return fmt.Errorf("another minion (pid %d) is running on %s: stop it first, or if it is a service, "+
			"run `minion service uninstall`", pid, settings.StateDir())
	}
	program, err := lifecycle.ThisProgram(argv, settings.Dir, name)
	if err != nil {
		return err
	}
	// Upgrades write beside the binary, so its folder counts too.
	if err := cmp.Or(winacl.Check(filepath.Dir(program.Path)), winacl.Check(program.Path)); err != nil {
		return fmt.Errorf(`a service cannot safely run this binary, so move it to a folder under C:\Program Files: %w`,
			err)
	}
	if err := restrictFiles(settings); err != nil {
		return err
	}
	return lifecycle.InstallService(name, program, func(pid int) bool {
		// Asking who has the state folder takes its lock, so that waits until a minion listens.
		conn, err := localsock.Dial(context.Background(), settings.SocketPath())
		if err != nil {
			return false
		}
		defer conn.Close()
		holder, _ := statedir.Holder(settings.StateDir(), "minion")
		return holder == pid
	})
}

// restrictFiles hides the configuration, which may hold a join token. It also
// gives this user's files to Administrators, since SYSTEM trusts no single user.
func restrictFiles(settings config.Minion) error {
	var paths []string
	for _, name := range []string{"minion", "minion.d", "minion_id", "grains"} {
		paths = append(paths, filepath.Join(settings.Dir, name))
	}
	for _, dir := range []string{filepath.Join(settings.Dir, "minion.d"), settings.StateDir()} {
		entries, err := os.ReadDir(dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		for _, entry := range entries {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	for _, path := range paths {
		if err := winacl.Restrict(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
