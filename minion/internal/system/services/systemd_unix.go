//go:build unix

package services

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"brine/minion/internal/system/tool"
)

// systemd works through systemctl.
type systemd struct {
	tools
	root string
}

// unit is what systemd knows of a unit, by the names of its properties.
type unit map[string]string

func (s systemd) systemctl(arguments ...string) []string {
	argv := []string{"systemctl", "--no-ask-password", "--no-pager"}
	if s.root != "" {
		argv = append(argv, "--root="+s.root)
	}
	return append(argv, arguments...)
}

func (s systemd) show(ctx context.Context, name Name) (unit, error) {
	if isTemplate(name) {
		return unit{}, nil
	}
	stdout, err := tool.Query(ctx, s.tree, s.systemctl("show",
		"--property=Id,LoadState,ActiveState,NeedDaemonReload,MainPID", name.text)...)
	return parseUnit(stdout), err
}

func parseUnit(properties string) unit {
	parsed := unit{}
	for line := range strings.Lines(properties) {
		if key, text, found := strings.Cut(strings.TrimSpace(line), "="); found {
			parsed[key] = text
		}
	}
	return parsed
}

// isTemplate reports whether the name is like getty@, which systemd never loads.
func isTemplate(name Name) bool {
	return strings.HasSuffix(strings.TrimSuffix(name.text, filepath.Ext(name.text)), "@")
}

func (s systemd) scripts() sysvinit { return sysvinit{s.tools, s.root + "/etc"} }

func (s systemd) Masks(ctx context.Context, name Name) (Unmask, error) {
	_, stdout, err := s.test(ctx, s.systemctl("is-enabled", name.text)...)
	word := strings.TrimSpace(stdout)
	return Unmask{Lasting: word == "masked", Runtime: word == "masked-runtime"}, err
}

func (s systemd) Lift(ctx context.Context, name Name, masks Unmask) error {
	if masks.Lasting {
		if err := s.change(ctx, 0, s.systemctl("unmask", name.text)...); err != nil {
			return err
		}
	}
	if masks.Runtime {
		return s.change(ctx, 0, s.systemctl("unmask", "--runtime", name.text)...)
	}
	return nil
}

// prepare lifts masks, and has systemd read a unit or script that is new or changed.
func (s systemd) prepare(ctx context.Context, name Name, unmask Unmask) error {
	if err := s.Lift(ctx, name, unmask); err != nil || s.root != "" {
		return err
	}
	unit, err := s.show(ctx, name)
	unknown := unit["LoadState"] == "not-found"
	switch {
	case err != nil:
		return err
	case unit["NeedDaemonReload"] == "yes", unknown && s.scripts().has(name.text):
		return s.change(ctx, 0, s.systemctl("daemon-reload")...)
	case unknown && unit["ActiveState"] == "inactive":
		return notInstalled(name)
	}
	return nil
}

func (s systemd) Control(ctx context.Context, name Name, request Request) error {
	if err := s.prepare(ctx, name, request.Unmask); err != nil {
		return err
	}
	argv := s.systemctl(string(request.Action), name.text)
	if request.NoBlock {
		argv = slices.Insert(argv, 1, "--no-block")
	}
	err := s.change(ctx, request.Timeout, argv...)
	if err == nil {
		return nil
	}
	// systemctl says only where to look for the reason.
	if _, status, _ := s.test(ctx, s.systemctl("status", "--full", "--lines=10", name.text)...); status != "" {
		return fmt.Errorf("%w\n%s", err, strings.ToValidUTF8(strings.TrimSpace(status), "?"))
	}
	return err
}

func (s systemd) SetBoot(ctx context.Context, name Name, boot Boot) error {
	if err := s.prepare(ctx, name, boot.Unmask); err != nil {
		return err
	}
	if boot.Enabled {
		return s.change(ctx, 0, s.systemctl("enable", name.text)...)
	}
	return s.change(ctx, 0, s.systemctl("disable", name.text)...)
}

func (s systemd) Running(ctx context.Context, name Name, _ string) (bool, error) {
	unit, err := s.show(ctx, name)
	return unit["ActiveState"] == "active" || unit["ActiveState"] == "reloading", err
}

func (s systemd) Enabled(ctx context.Context, name Name) (bool, error) {
	enabled, _, err := s.test(ctx, s.systemctl("is-enabled", name.text)...)
	return enabled, err
}

func (s systemd) Available(ctx context.Context, name Name) (bool, error) {
	if isTemplate(name) {
		all, err := s.All(ctx)
		return slices.Contains(all, strings.TrimSuffix(name.text, ".service")), err
	}
	unit, err := s.show(ctx, name)
	if err != nil {
		return false, err
	}
	return unit["LoadState"] != "not-found" || s.scripts().has(name.text), nil
}

func (s systemd) All(ctx context.Context) ([]string, error) {
	stdout, err := tool.Query(ctx, s.tree, s.systemctl("list-unit-files", "--no-legend", "--full")...)
	if err != nil {
		return nil, err
	}
	names, err := s.scripts().All(ctx)
	for line := range strings.Lines(stdout) {
		if fields := strings.Fields(line); len(fields) > 0 {
			names = append(names, strings.TrimSuffix(fields[0], ".service"))
		}
	}
	return sortedSet(names), err
}

func (s systemd) IsSelf(ctx context.Context, name Name) bool {
	unit, err := s.show(ctx, name)
	if err != nil {
		return name.IsMinion()
	}
	cgroups, _ := os.ReadFile("/proc/self/cgroup")
	return unit.isSelf(name, string(cgroups))
}

// isSelf does not go by the cgroup alone: a minion that was started from ssh or
// cron is in their unit, and to restart those must restart them.
func (u unit) isSelf(name Name, cgroups string) bool {
	inside := strings.Contains(cgroups, "/"+u["Id"]+"\n") || strings.Contains(cgroups, "/"+u["Id"]+"/")
	if u["MainPID"] == "0" {
		return inside || name.IsMinion()
	}
	return isOwnPID(u["MainPID"]) || (inside && name.IsMinion())
}

// StopSelf leaves the stop to a timer, which is outside the minion's unit and
// gives the result a second to reach the master.
func (s systemd) StopSelf(ctx context.Context, name Name) error {
	if err := mustBeInstalled(ctx, s, name); err != nil {
		return err
	}
	return s.change(ctx, 0, "systemd-run", "--quiet", "--on-active=1", "--timer-property=AccuracySec=100ms",
		"systemctl", "stop", name.text)
}
