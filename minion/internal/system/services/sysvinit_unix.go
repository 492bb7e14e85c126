//go:build unix

package services

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"brine/minion/internal/proc"
)

// sysvinit works through the scripts in init.d, with Debian's or Red Hat's tools.
type sysvinit struct {
	tools
	etc string
}

func (s sysvinit) script(name string) string { return filepath.Join(s.etc, "init.d", name) }

func (s sysvinit) has(name string) bool {
	// These belong to init itself.
	if slices.Contains([]string{"rc", "rcS", "functions", "skeleton", "README"}, name) || strings.HasPrefix(name, ".") {
		return false
	}
	info, err := os.Stat(s.script(name))
	return err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
}

// command prefers service(8), which gives the script the environment of a boot.
func (s sysvinit) command(name Name, action Action) []string {
	if _, err := proc.LookPath("service"); err != nil {
		return []string{s.script(name.text), string(action)}
	}
	return []string{"service", name.text, string(action)}
}

func (s sysvinit) Control(ctx context.Context, name Name, request Request) error {
	if !s.has(name.text) {
		return notInstalled(name)
	}
	return s.change(ctx, request.Timeout, s.command(name, request.Action)...)
}

func (s sysvinit) SetBoot(ctx context.Context, name Name, boot Boot) error {
	if !s.has(name.text) {
		return notInstalled(name)
	}
	debianWord, redHatWord := "disable", "off"
	if boot.Enabled {
		debianWord, redHatWord = "enable", "on"
	}
	// Both tools must first be told of a script that is new.
	var register, set []string
	if _, err := proc.LookPath("chkconfig"); err == nil {
		register, set = []string{"chkconfig", "--add", name.text}, []string{"chkconfig", name.text, redHatWord}
	} else if _, err := proc.LookPath("update-rc.d"); err == nil {
		register, set = []string{"update-rc.d", name.text, "defaults"}, []string{"update-rc.d", name.text, debianWord}
	} else {
		return errors.New("this host has neither update-rc.d nor chkconfig; install one, or use cmd.run")
	}
	if err := s.change(ctx, 0, register...); err != nil {
		return err
	}
	return s.change(ctx, 0, set...)
}

func (s sysvinit) Running(ctx context.Context, name Name, signature string) (bool, error) {
	if signature != "" {
		return s.hasProcess(ctx, "--", signature)
	}
	if !s.has(name.text) {
		return false, nil
	}
	running, _, err := s.test(ctx, s.command(name, "status")...)
	return running, err
}

// Enabled looks for a start link in any runlevel that a host boots into.
func (s sysvinit) Enabled(_ context.Context, name Name) (bool, error) {
	hasRunlevels := false
	for _, level := range "S2345" {
		links, err := os.ReadDir(filepath.Join(s.etc, "rc"+string(level)+".d"))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return false, err
		}
		hasRunlevels = true
		for _, link := range links {
			if text := link.Name(); text[0] == 'S' && len(text) > len("S00") && text[len("S00"):] == name.text {
				return s.has(name.text), nil
			}
		}
	}
	if !hasRunlevels {
		return false, fmt.Errorf("this host has no %s/rc2.d or the like to say what starts at boot; use cmd.run", s.etc)
	}
	return false, nil
}

func (s sysvinit) Available(_ context.Context, name Name) (bool, error) {
	return s.has(name.text), nil
}

func (s sysvinit) All(context.Context) ([]string, error) {
	entries, err := os.ReadDir(s.script(""))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		if s.has(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	return names, nil
}

func (sysvinit) IsSelf(_ context.Context, name Name) bool { return scriptIsSelf(name) }

func (s sysvinit) StopSelf(ctx context.Context, name Name) error {
	if !s.has(name.text) {
		return notInstalled(name)
	}
	return s.detach(ctx, s.command(name, Stop)...)
}
