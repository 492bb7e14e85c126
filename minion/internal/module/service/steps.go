package service

import (
	"context"
	"fmt"
	"runtime"
	"time"

	"brine/internal/value"
	"brine/minion/internal/system/services"
)

// control plans an action on the service, and a check that it is then up or down.
func (u *unit) control(action services.Action, done string, args *controlArgs) {
	up := action != services.Stop
	u.add(done, up, func(ctx context.Context) (string, *value.Map, error) {
		request := services.Request{Action: action, NoBlock: args.NoBlock, Timeout: args.Timeout}
		if err := u.manager.Control(ctx, u.name, request); err != nil {
			return "", nil, fmt.Errorf("cannot %s %s: %w", action, u.name, err)
		}
		select {
		case <-time.After(args.InitDelay):
		case <-ctx.Done():
			err := fmt.Errorf("%s was %s, and the run ended during init_delay: %w", u.name, done, context.Cause(ctx))
			return "", u.changed(up), err
		}
		if !args.NoBlock && (action == services.Start || action == services.Stop || args.InitDelay > 0) {
			if err := u.verify(ctx, up, done, args.Sig); err != nil {
				return "", nil, err
			}
		}
		return "was " + done, u.changed(up), nil
	})
}

func (u *unit) verify(ctx context.Context, up bool, done, signature string) error {
	running, err := u.isRunning(ctx, signature)
	switch {
	case err != nil || running == up:
		return err
	case up:
		return fmt.Errorf("%s was %s but is not running; see its log, or give init_delay if it is slow to come up",
			u.name, done)
	}
	return fmt.Errorf("%s was stopped but is still running; give init_delay if it is slow to end", u.name)
}

// restart plans what a running service does when a watched state has changed.
func (u *unit) restart(ctx context.Context, args *runningArgs) {
	switch {
	case args.Reload && args.Force && runtime.GOOS == "linux" && !u.isSelf(ctx):
		u.control(services.ForceReload, "reloaded", &args.controlArgs)
	case args.Reload:
		u.control(services.Reload, "reloaded", &args.controlArgs)
	case u.isSelf(ctx):
		u.restartSelf()
	default:
		u.control(services.Restart, "restarted", &args.controlArgs)
	}
}

func (u *unit) restartSelf() {
	const done = "restarted after the run, since it is this minion"
	u.add(done, true, func(ctx context.Context) (string, *value.Map, error) {
		if err := u.restartLater(ctx, u.host.Tree); err != nil {
			return "", nil, err
		}
		return "is this minion, which passed its check and will restart once no job is running", u.changed(true), nil
	})
}

func (u *unit) stopSelf() {
	u.add("stopped", false, func(ctx context.Context) (string, *value.Map, error) {
		u.host.AfterRun(func() error { return u.manager.StopSelf(context.WithoutCancel(ctx), u.name) })
		return "is this minion, which will stop when this run has ended", u.changed(false), nil
	})
}

// setBoot plans for the service to start at boot, or not to.
func (u *unit) setBoot(ctx context.Context, wanted bool) error {
	verb := "disable"
	if wanted {
		verb = "enable"
	}
	apply := func(ctx context.Context) (string, *value.Map, error) {
		// A masked service always reads as disabled, so its real setting shows only now that the mask is gone.
		if u.unmasks {
			if enabled, err := u.manager.Enabled(ctx, u.name); err != nil || enabled == wanted {
				return "is " + verb + "d", nil, err
			}
		}
		if err := u.manager.SetBoot(ctx, u.name, services.Boot{Enabled: wanted}); err != nil {
			return "", nil, fmt.Errorf("cannot %s %s: %w", verb, u.name, err)
		}
		switch enabled, err := u.manager.Enabled(ctx, u.name); {
		case err != nil:
			return "", nil, err
		case enabled != wanted:
			u.host.Warn(fmt.Sprintf("to %s %s has no effect; it may be a static unit, or another name for one", verb,
				u.name))
			return "could not be " + verb + "d", nil, nil
		}
		return "was " + verb + "d", u.changed(true), nil
	}
	enabled, err := u.manager.Enabled(ctx, u.name)
	switch {
	case enabled != wanted:
		u.add(verb+"d", true, apply)
	case u.unmasks:
		u.steps = append(u.steps, step{"is " + verb + "d", apply})
	default:
		u.report("is " + verb + "d")
	}
	return err
}

// unmask plans to remove those of the wanted masks that the service has.
func (u *unit) unmask(ctx context.Context, wanted services.Unmask) error {
	masker, canMask := u.manager.(services.Masker)
	if !canMask || wanted == (services.Unmask{}) {
		return nil
	}
	masks, err := masker.Masks(ctx, u.name)
	if u.unmasks = (masks.Lasting && wanted.Lasting) || (masks.Runtime && wanted.Runtime); u.unmasks {
		u.add("unmasked", true, func(ctx context.Context) (string, *value.Map, error) {
			if err := masker.Lift(ctx, u.name, wanted); err != nil {
				return "", nil, fmt.Errorf("cannot unmask %s: %w", u.name, err)
			}
			return "was unmasked", u.changed(true), nil
		})
	}
	return err
}
