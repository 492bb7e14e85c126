package minion

import (
	"context"

	"github.com/spf13/cobra"

	"brine/internal/cli"
	"brine/internal/config"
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
		settings, warnings, err := config.LoadMinion(*dir)
		if err == nil {
			err = check(settings)
		}
		if err := cli.ReportConfig(warnings, err); err != nil {
			return err
		}
		program, err := lifecycle.ThisProgram(argv, settings.Dir, name)
		if err != nil {
			return err
		}
		return lifecycle.InstallService(name, program)
	})
	add("uninstall", "Stop the service and remove it; keys and configuration stay", func() error { return lifecycle.UninstallService(name) })
	add("start-when-stopped", "", func() error { return lifecycle.StartWhenStopped(name) })
	add("run", "", func() error {
		return lifecycle.RunService(name, func(ctx context.Context) error { return runDaemon(ctx, argv, *dir, name) })
	})
	root.AddCommand(service)
}
