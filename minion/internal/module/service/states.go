package servicestate

import (
	"context"
	"fmt"
	"runtime"

	"brine/minion/internal/module/service"
	"brine/minion/internal/oldstate"
)

func (u *unit) running(ctx context.Context) error {
	if !u.installed {
		return u.needed("started")
	}
	if err := u.unmask(ctx); err != nil {
		return err
	}
	// Windows starts no service that is disabled, so this comes first.
	if u.call.Bool("enable") {
		if err := u.setBoot(ctx, true); err != nil {
			return err
		}
	}
	running, err := u.isRunning(ctx)
	switch {
	case err != nil:
	case running:
		u.say("is running")
	default:
		err = u.control(ctx, service.Start, "started")
	}
	if err == nil && u.call.Has("enable") && !u.call.Bool("enable") {
		err = u.setBoot(ctx, false)
	}
	// The engine has only a state without changes react, but to enable a service does not make it read its new files.
	if err == nil && running && u.result.Changes.Len() > 0 && len(u.call.Triggers) > 0 {
		return u.react(ctx)
	}
	return err
}

func (u *unit) react(ctx context.Context) error {
	if !u.installed {
		return u.needed("restarted")
	}
	running, err := u.isRunning(ctx)
	reload := u.call.Bool("reload")
	switch {
	case err != nil:
		return err
	case !running:
		return u.control(ctx, service.Start, "started")
	case reload && u.call.Bool("force") && runtime.GOOS == "linux" && !u.isSelf(ctx):
		return u.control(ctx, service.ForceReload, "reloaded")
	case reload:
		return u.control(ctx, service.Reload, "reloaded")
	case u.isSelf(ctx):
		return u.restartSelf(ctx)
	}
	return u.control(ctx, service.Restart, "restarted")
}

func (u *unit) restartSelf(ctx context.Context) error {
	if u.call.Test {
		u.changed("restarted after the run, since it is this minion", true)
		return nil
	}
	if err := u.restartLater(ctx, u.call.Tree); err != nil {
		return err
	}
	u.note(true)
	u.say("is this minion, which passed its check and will restart once no job is running")
	return nil
}

func (u *unit) dead(ctx context.Context) error {
	if !u.installed {
		if u.call.Test {
			u.result.Outcome = oldstate.Pending
			u.say("is not installed; if an earlier state installs it, it would be stopped")
		} else {
			u.say("is not installed")
		}
		return nil
	}
	running, err := u.isRunning(ctx)
	switch {
	case err != nil:
	case !running:
		u.say("is not running")
	case u.isSelf(ctx) && !u.call.Test:
		u.call.AfterRun(func() error { return u.manager.StopSelf(context.WithoutCancel(ctx), u.name) })
		u.note(false)
		u.say("is this minion, which will stop when this run has ended")
	default:
		err = u.control(ctx, service.Stop, "stopped")
	}
	if err == nil && u.call.Has("enable") {
		err = u.setBoot(ctx, u.call.Bool("enable"))
	}
	return err
}

func (u *unit) enabled(ctx context.Context) error {
	if !u.installed {
		return u.needed("enabled")
	}
	if err := u.unmask(ctx); err != nil {
		return err
	}
	return u.setBoot(ctx, true)
}

func (u *unit) disabled(ctx context.Context) error {
	if !u.installed {
		u.say("is not installed")
		return nil
	}
	return u.setBoot(ctx, false)
}

// needed fails for a service that is not installed, except in a test run.
func (u *unit) needed(done string) error {
	if !u.call.Test {
		return fmt.Errorf("there is no service %q; require the state that installs it, or see service.get_all for its name", u.name)
	}
	u.note(true)
	u.say("is not installed; if an earlier state installs it, it would be " + done)
	return nil
}
