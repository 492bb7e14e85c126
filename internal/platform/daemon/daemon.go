// Package daemon is how master and minion deal with whatever runs them: signals,
// systemd's notifications and watchdog, and the log.
//
// A daemon calls Start first, then OpenLog and Owner.Become, and Supervise once it is ready to serve.
package daemon

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	systemd "github.com/coreos/go-systemd/v22/daemon"
	"github.com/rs/zerolog"
)

// stopDeadline keeps the promise that a daemon is gone 10 s after SIGTERM.
// Whatever it has acknowledged is on disk already, so cutting it short loses nothing.
const stopDeadline = 9 * time.Second

// Process holds a daemon's signal handlers.
type Process struct {
	// Context ends when the daemon is told to stop.
	Context context.Context
	hangups chan os.Signal
}

// Start takes over the signals. Call it first, since until then SIGHUP is fatal.
func Start(parent context.Context) *Process {
	ctx, _ := signal.NotifyContext(parent, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, func() {
		time.AfterFunc(stopDeadline, func() { os.Exit(1) })
	})
	p := &Process{Context: ctx, hangups: make(chan os.Signal, 1)}
	signal.Notify(p.hangups, syscall.SIGHUP)
	// Handle SIGPIPE so that the daemon survives when its log reader exits. Unlike ignoring the signal, catching it
	// leaves child processes with the default action.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return p
}

// IgnoreHangups ignores SIGHUP before the daemon re-executes itself. An ignored signal stays ignored in the new
// program until it calls Start, whereas a caught signal is reset and would kill it.
func (p *Process) IgnoreHangups() (resume func()) {
	signal.Ignore(syscall.SIGHUP)
	return func() { signal.Notify(p.hangups, syscall.SIGHUP) }
}

// Hooks are the daemon's callbacks for Supervise.
type Hooks struct {
	// Reload reads the configuration again, and changes nothing if it is bad.
	Reload func() error
	// Alive returns if the daemon can still work, and hangs if it is stuck.
	Alive func()
}

// Supervise reports that the daemon is ready, and serves reloads and the watchdog until ctx ends.
func (p *Process) Supervise(ctx context.Context, log zerolog.Logger, hooks Hooks) {
	notify(systemd.SdNotifyReady)
	var watchdog <-chan time.Time
	if interval, _ := systemd.SdWatchdogEnabled(false); interval > 0 {
		notify(systemd.SdNotifyWatchdog)
		ticker := time.NewTicker(interval / 3)
		defer ticker.Stop()
		watchdog = ticker.C
	}
	var memory trimmer
	trim := time.NewTicker(trimInterval)
	defer trim.Stop()
	for {
		select {
		case <-trim.C:
			memory.tick()
		case <-watchdog:
			hooks.Alive()
			notify(systemd.SdNotifyWatchdog)
		case <-p.hangups:
			notify(systemd.SdNotifyReloading)
			if err := hooks.Reload(); err != nil {
				log.Error().Err(err).Msg("the new configuration is bad, so the old one stays")
			} else {
				log.Info().Msg("reloaded the configuration")
			}
			notify(systemd.SdNotifyReady)
		case <-ctx.Done():
			if p.Context.Err() != nil {
				log.Info().Msg("stopping")
				notify(systemd.SdNotifyStopping)
			}
			return
		}
	}
}

func notify(state string) {
	// Without systemd this does nothing. With systemd, a failure here shows up as a timeout of the unit.
	_, _ = systemd.SdNotify(false, state)
}
