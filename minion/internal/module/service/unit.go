package servicestate

import (
	"context"
	"fmt"
	"strings"
	"time"

	"brine/internal/value"
	"brine/minion/internal/module/service"
	"brine/minion/internal/oldstate"
)

// maxWait bounds timeout and init_delay.
const maxWait = 24 * time.Hour

// unit is the service of one state, with the result so far.
type unit struct {
	call         *oldstate.Call
	manager      service.Manager
	name         service.Name
	installed    bool
	restartLater RestartLater
	result       oldstate.Result
}

// say adds a sentence about the service to the comment.
func (u *unit) say(predicate string) {
	u.result.Comment = strings.TrimPrefix(u.result.Comment+"\nService "+u.name.String()+" "+predicate, "\n")
}

// note records a change. As in Salt, its value is False for a stop and otherwise True.
func (u *unit) note(up bool) {
	u.result.Changes = value.NewMap().Set(u.name.String(), value.Bool(up))
	if u.call.Test {
		u.result.Outcome = oldstate.Pending
	}
}

func (u *unit) changed(done string, up bool) {
	u.note(up)
	if u.call.Test {
		u.say("would be " + done)
	} else {
		u.say("was " + done)
	}
}

func (u *unit) isSelf(ctx context.Context) bool {
	return u.restartLater != nil && u.manager.IsSelf(ctx, u.name)
}

// isRunning counts the minion itself also if it was started by hand, since a second one would only fail.
func (u *unit) isRunning(ctx context.Context) (bool, error) {
	running, err := u.manager.Running(ctx, u.name, u.call.Text("sig"))
	return running || (err == nil && u.isSelf(ctx)), err
}

func (u *unit) seconds(argument string) (time.Duration, error) {
	seconds := u.call.Number(argument)
	if seconds < 0 || seconds > maxWait.Seconds() {
		return 0, fmt.Errorf("%s must be from 0 to %.0f seconds", argument, maxWait.Seconds())
	}
	return time.Duration(seconds * float64(time.Second)), nil
}

// control acts on the service, and then checks that it is up or down.
func (u *unit) control(ctx context.Context, action service.Action, done string) error {
	timeout, err := u.seconds("timeout")
	if err != nil {
		return err
	}
	delay, err := u.seconds("init_delay")
	if err != nil {
		return err
	}
	up, noBlock := action != service.Stop, u.call.Bool("no_block")
	if u.call.Test {
		u.changed(done, up)
		return nil
	}
	if err := u.manager.Control(ctx, u.name, service.Request{Action: action, NoBlock: noBlock, Timeout: timeout}); err != nil {
		return fmt.Errorf("cannot %s %s: %w", action, u.name, err)
	}
	select {
	case <-time.After(delay):
	case <-ctx.Done():
		u.note(up)
		return fmt.Errorf("%s was %s, and the run ended during init_delay: %w", u.name, done, context.Cause(ctx))
	}
	if !noBlock && (action == service.Start || action == service.Stop || delay > 0) {
		running, err := u.isRunning(ctx)
		switch {
		case err != nil:
			return err
		case up && !running:
			return fmt.Errorf("%s was %s but is not running; see its log, or give init_delay if it is slow to come up", u.name, done)
		case !up && running:
			return fmt.Errorf("%s was stopped but is still running; give init_delay if it is slow to end", u.name)
		}
	}
	u.changed(done, up)
	return nil
}

func (u *unit) setBoot(ctx context.Context, wanted bool) error {
	verb := "disable"
	if wanted {
		verb = "enable"
	}
	enabled, err := u.manager.Enabled(ctx, u.name)
	if err != nil {
		return err
	}
	if enabled == wanted {
		u.say("is " + verb + "d")
		return nil
	}
	if !u.call.Test {
		if err := u.manager.SetBoot(ctx, u.name, service.Boot{Enabled: wanted}); err != nil {
			return fmt.Errorf("cannot %s %s: %w", verb, u.name, err)
		}
		if enabled, err = u.manager.Enabled(ctx, u.name); err != nil {
			return err
		}
		if enabled != wanted {
			u.say("could not be " + verb + "d")
			u.result.Warnings = append(u.result.Warnings, fmt.Sprintf("to %s %s has no effect; it may be a static unit, or another name for one", verb, u.name))
			return nil
		}
	}
	u.changed(verb+"d", true)
	return nil
}

func (u *unit) unmask(ctx context.Context) error {
	wanted := service.Unmask{Lasting: u.call.Bool("unmask"), Runtime: u.call.Bool("unmask_runtime")}
	masker, canMask := u.manager.(service.Masker)
	if !canMask || wanted == (service.Unmask{}) {
		return nil
	}
	masks, err := masker.Masks(ctx, u.name)
	if lifts := (masks.Lasting && wanted.Lasting) || (masks.Runtime && wanted.Runtime); err != nil || !lifts {
		return err
	}
	if !u.call.Test {
		if err := masker.Lift(ctx, u.name, wanted); err != nil {
			return fmt.Errorf("cannot unmask %s: %w", u.name, err)
		}
	}
	u.changed("unmasked", true)
	return nil
}
