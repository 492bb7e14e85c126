//go:build unix

package services

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"brine/minion/internal/system/tool"
)

// rcd works through FreeBSD's service(8) and sysrc(8). Its actions start with
// "one", which makes them work on a service that rc.conf does not enable.
type rcd struct {
	tools
	jail string
}

func (r rcd) jailed(arguments ...string) []string {
	if r.jail == "" {
		return arguments
	}
	return append([]string{"-j", r.jail}, arguments...)
}

func (r rcd) command(program string, arguments ...string) []string {
	return append([]string{program}, r.jailed(arguments...)...)
}

func (r rcd) Control(ctx context.Context, name Name, request Request) error {
	if err := mustBeInstalled(ctx, r, name); err != nil {
		return err
	}
	// rc.subr fails a start or stop that has nothing to do.
	if request.Action == Start || request.Action == Stop {
		running, report, err := r.test(ctx, r.command("service", name.text, "onestatus")...)
		// A script without a status prints only its usage, on stderr.
		if err != nil || (report != "" && running == (request.Action == Start)) {
			return err
		}
	}
	return r.change(ctx, request.Timeout, r.command("service", name.text, "one"+string(request.Action))...)
}

func (r rcd) SetBoot(ctx context.Context, name Name, boot Boot) error {
	if err := mustBeInstalled(ctx, r, name); err != nil {
		return err
	}
	stdout, err := tool.Query(ctx, r.tree, r.command("service", name.text, "rcvar")...)
	if err != nil {
		return err
	}
	variable, found := parseRcvar(stdout)
	if !found {
		return errors.New("its script has no rcvar, so it always runs at boot")
	}
	setting := variable + "=NO"
	if boot.Enabled {
		setting = variable + "=YES"
	}
	if err := r.change(ctx, 0, r.command("sysrc", setting)...); err != nil {
		return err
	}
	enabled, err := r.Enabled(ctx, name)
	if err == nil && enabled != boot.Enabled {
		return fmt.Errorf("rc.conf now has %s, but another file overrides it; look in rc.conf.d", setting)
	}
	return err
}

// parseRcvar finds the variable that enables a service. Its name need not
// follow from the script's.
func parseRcvar(report string) (string, bool) {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
	for line := range strings.Lines(report) {
		variable, _, found := strings.Cut(line, "=")
		if found && variable != "" && strings.Trim(variable, letters) == "" {
			return variable, true
		}
	}
	return "", false
}

func (r rcd) Running(ctx context.Context, name Name, signature string) (bool, error) {
	if signature != "" {
		return r.hasProcess(ctx, r.jailed("--", signature)...)
	}
	running, _, err := r.test(ctx, r.command("service", name.text, "onestatus")...)
	return running, err
}

func (r rcd) Enabled(ctx context.Context, name Name) (bool, error) {
	enabled, _, err := r.test(ctx, r.command("service", name.text, "enabled")...)
	return enabled, err
}

func (r rcd) Available(ctx context.Context, name Name) (bool, error) {
	all, err := r.All(ctx)
	return slices.Contains(all, name.text), err
}

func (r rcd) All(ctx context.Context) ([]string, error) {
	stdout, err := tool.Query(ctx, r.tree, r.command("service", "-l")...)
	return sortedSet(strings.Fields(stdout)), err
}

func (r rcd) IsSelf(_ context.Context, name Name) bool { return r.jail == "" && scriptIsSelf(name) }

func (r rcd) StopSelf(ctx context.Context, name Name) error {
	if err := mustBeInstalled(ctx, r, name); err != nil {
		return err
	}
	return r.detach(ctx, "service", name.text, "onestop")
}
