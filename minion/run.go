package minion

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/rs/zerolog"

	"brine/internal/cli"
	"brine/internal/config"
	process "brine/internal/platform/daemon"
	"brine/internal/platform/statedir"
	"brine/minion/internal/lifecycle"
	"brine/minion/internal/proc"
)

// runDaemon is the minion as a process of its own. service names the Windows service that it is, if any.
func runDaemon(ctx context.Context, argv []string, dir, service string) error {
	self := process.Start(ctx)
	proc.StartReaper()
	settings, warnings, err := config.LoadMinion(dir)
	if err == nil {
		err = ownerOf(&settings).Become()
	}
	if err != nil {
		return cli.ReportConfig(warnings, err)
	}
	logFile := settings.LogFile
	if service != "" || os.Getenv(lifecycle.NoStderr) != "" {
		// A service has no stderr, nor has a minion that the guard of an upgrade has started.
		logFile = cmp.Or(logFile, filepath.Join(settings.StateDir(), "minion.log"))
		if err := statedir.Create(settings.StateDir()); err != nil {
			return err
		}
	}
	log, err := process.OpenLog(logFile, settings.LogLevel)
	if err != nil {
		return cli.ReportConfig(warnings, err)
	}
	process.LogWarnings(log, warnings)
	if settings.User != "" {
		_, _, err := config.LoadMinion(dir)
		process.LogUnreadable(log, err)
	}
	program, err := lifecycle.ThisProgram(slices.Clone(argv), settings.Dir, service)
	if err != nil {
		return err
	}
	failure := program.Resume(settings.StateDir())
	if failure != nil {
		log.Error().Err(failure).Msg("cannot go on with the upgrade")
	}
	for {
		d, err := open(self.Context, settings, &ownProcess{program, failure}, log)
		if err != nil {
			if logFile != "" {
				log.Error().Err(err).Msg("cannot start")
			}
			return err
		}
		d.grains.BeginResolve(d.ctx)
		go self.Supervise(d.ctx, log, process.Hooks{Reload: d.reload, Alive: func() { d.pool.Held() }})
		if restart := errors.Is(d.serve(), errRestart) && self.Context.Err() == nil; !restart {
			return nil
		}
		settings = *d.config.Load()
		resumeHangups := self.IgnoreHangups()
		if failure = program.Try(d.stateDir); failure == nil {
			failure = program.Replace(d.runner)
		}
		if failure == nil {
			return nil
		}
		resumeHangups()
		log.Error().Err(failure).Msg("cannot start the binary on disk, so this process goes on")
	}
}

func ownerOf(settings *config.Minion) process.Owner {
	return process.Owner{
		User: settings.User, Daemon: "minion", StateDir: settings.StateDir(), LogFile: settings.LogFile,
	}
}

func (d *daemon) reload() error {
	next, warnings, err := d.loadConfig()
	if err == nil {
		err = d.grains.CheckStatic(next.Grains)
	}
	if err != nil {
		return err
	}
	process.LogWarnings(d.log, warnings)
	process.LogFixed(d.log, d.first.NeedRestart(&next))
	zerolog.SetGlobalLevel(next.LogLevel)
	last := d.config.Swap(&next)
	if last.SaltEnv != next.SaltEnv || last.PillarEnv != next.PillarEnv ||
		last.PillarEnvFromSaltEnv != next.PillarEnvFromSaltEnv {
		// The master learns these settings along with the grains.
		go d.sendGrains(d.ctx)
	}
	d.grains.SetStatic(next.Grains)
	d.pool.SetMaxJobs(next.MaxJobs)
	// A file that cannot be read is in the log, and the rest of the reload stands.
	_ = d.schedule.Configure(next.Schedule)
	d.mine.Poke()
	return nil
}
