package master

import (
	"context"
	"errors"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"

	"brine/internal/cli"
	"brine/internal/config"
	process "brine/internal/platform/daemon"
)

// Main runs the master's command line, and returns its exit status.
func Main(args []string) int {
	var dir string
	root := &cobra.Command{
		Use:   "master",
		Short: "Run the Brine master, in the foreground",
		Args:  cli.Arguments(0, 0),
		RunE:  func(*cobra.Command, []string) error { return run(dir) },
	}
	root.CompletionOptions.DisableDefaultCmd = true
	cli.AddConfigFlag(root, &dir)
	root.AddCommand(checkCommand(&dir), restoreCommand(&dir), migrateCommand(&dir))
	return cli.Run(root, args)
}

func run(dir string) error {
	self := process.Start(context.Background())
	settings, warnings, err := config.LoadMaster(dir)
	if err == nil {
		err = ownerOf(&settings).Become()
	}
	if err != nil {
		return cli.ReportConfig(warnings, err)
	}
	log, err := process.OpenLog(settings.LogFile, settings.LogLevel)
	if err != nil {
		return cli.ReportConfig(warnings, err)
	}
	process.LogWarnings(log, warnings)
	if settings.User != "" {
		_, _, err := config.LoadMaster(dir)
		process.LogUnreadable(log, err)
	}
	d, err := openPatiently(self.Context, settings, log)
	if d == nil {
		return err
	}
	go self.Supervise(self.Context, log, process.Hooks{
		Reload: func() error { return d.reload(dir) }, Alive: d.dispatcher.Ping,
	})
	err = d.serve(self.Context)
	return errors.Join(err, d.opened.close())
}

func (d *daemon) reload(dir string) error {
	next, warnings, err := config.LoadMaster(dir)
	if err != nil {
		return err
	}
	process.LogWarnings(d.log, warnings)
	// The key file comes first, because its reload may fail, and the configuration must apply whole or not at all.
	if err := d.keys.Master.Reload(); err != nil {
		return err
	}
	if err := d.configureAccess(&next); err != nil {
		return err
	}
	process.LogFixed(d.log, d.first.NeedRestart(&next))
	zerolog.SetGlobalLevel(next.LogLevel)
	d.config.Store(&next)
	d.keys.SetPolicy(keyPolicy(&next))
	err = d.disownForbidden()
	d.dispatcher.SetPolicy(dispatchPolicy(&next))
	return err
}
