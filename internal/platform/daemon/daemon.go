// Package daemon is how master and minion deal with whatever runs them: signals,
// systemd's notifications and watchdog, and the log.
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

// Process is a daemon's hold on its signals.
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
	// A log reader that goes away must not take the daemon with it. Catching the
	// signal, unlike ignoring it, leaves children its default.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return p
}

// IgnoreHangups is for a re-execution. An ignored signal stays so in the new
// program until it calls Start, where one that was caught would kill it.
func (p *Process) IgnoreHangups() (resume func()) {
	signal.Ignore(syscall.SIGHUP)
	return func() { signal.Notify(p.hangups, syscall.SIGHUP) }
}

// Hooks are the daemon's part in Supervise.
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
	// Without systemd this does nothing, and with it a failure shows as a time-out there.
	_, _ = systemd.SdNotify(false, state)
}
