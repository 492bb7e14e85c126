package cmd

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"brine/internal/value"
	"brine/minion/internal/proc"
)

const (
	// profileTimeout and maxProfileOutput bound the login shell that tells a
	// user's environment.
	profileTimeout   = 10 * time.Second
	maxProfileOutput = 1 << 20
	// profileFence separates the environment from whatever a profile prints.
	profileFence = "--brine-environment--"
)

// environment lists what the command gets on top of the minion's variables,
// from the weakest entry to the strongest.
func (r *request) environment(ctx context.Context) (entries []string, err error) {
	if r.options.ResetSystemLocale && !r.shell.Windows {
		entries = append(entries,
			"LANGUAGE=C", "LC_ADDRESS=C", "LC_COLLATE=C", "LC_CTYPE=C", "LC_IDENTIFICATION=C", "LC_MEASUREMENT=C",
			"LC_MESSAGES=C", "LC_MONETARY=C", "LC_NAME=C", "LC_NUMERIC=C", "LC_PAPER=C", "LC_TELEPHONE=C", "LC_TIME=C")
	}
	if r.command.User != "" && !r.command.CleanEnv {
		exported, err := r.profile(ctx)
		if err != nil {
			return nil, err
		}
		entries = append(entries, exported...)
	}
	entries = append(entries, r.options.variables...)

	if folders := r.options.PrependPath; folders != "" {
		// An empty entry in a PATH would mean the working directory.
		if path := r.pathIn(entries); path != "" {
			folders += string(os.PathListSeparator) + path
		}
		entries = append(entries, "PATH="+folders)
	}
	return entries, nil
}

// pathIn returns the PATH that the command would get with these entries.
func (r *request) pathIn(entries []string) string {
	for _, entry := range slices.Backward(entries) {
		name, path, _ := strings.Cut(entry, "=")
		if name == "PATH" || r.shell.Windows && strings.EqualFold(name, "PATH") {
			return path
		}
	}
	if r.command.CleanEnv {
		return ""
	}
	return os.Getenv("PATH")
}

// profile returns the variables that the user has after logging in, such as a
// PATH set up by rbenv. A broken profile gives none, and the command still runs.
// A slow one is an error, or a busy host would now and then run the command with another PATH.
func (r *request) profile(ctx context.Context) ([]string, error) {
	login := "/bin/sh"
	if slices.Contains([]string{"bash", "zsh", "ksh"}, filepath.Base(r.shell.Program)) {
		login = r.shell.Program
	}
	command := proc.Command{
		Argv: []string{login, "-l", "-c", "echo " + profileFence + "; exec /usr/bin/env -0"},
		User: r.command.User, Group: r.command.Group, Timeout: profileTimeout,
		MaxOutput: maxProfileOutput, CleanEnv: true,
	}
	if path := os.Getenv("PATH"); path != "" {
		command.Env = []string{"PATH=" + path}
	}
	if r.command.Timeout > 0 {
		command.Timeout = min(command.Timeout, r.command.Timeout)
	}
	result, err := r.call.Tree.Run(ctx, command)
	if result.Ending == proc.TimedOut {
		return nil, fmt.Errorf("the command was not run, as the profile of %s took over %v; "+
			"mend that, or give clean_env=True to go without it", r.command.User, command.Timeout)
	}
	if err == nil && result.ExitCode == 0 && result.Stdout.Cut == 0 {
		return parseProfile(string(result.Stdout.Data)), nil
	}
	return nil, nil
}

func parseProfile(output string) (entries []string) {
	_, listing, _ := strings.Cut(output, profileFence+"\n")
	for entry := range strings.SplitSeq(listing, "\x00") {
		switch name, _, complete := strings.Cut(entry, "="); name {
		case "", "HOME", "USER", "LOGNAME", "PWD", "OLDPWD", "SHLVL", "_":
		default:
			if complete {
				entries = append(entries, entry)
			}
		}
	}
	return entries
}

// parseVariables takes maps and NAME=value items. An error never quotes a
// value, nor a faulty name, which may have a value in it.
func parseVariables(items []value.Value) (entries []string, err error) {
	for _, item := range items {
		variables, isMap := item.(*value.Map)
		if !isMap {
			entries = append(entries, rawText(item))
			continue
		}
		for key, content := range variables.All() {
			name := rawText(key)
			switch {
			case name == "" || strings.Contains(name, "="):
				return nil, errors.New("a name in env is empty or has = in it; write {NAME: value}")
			case !value.IsScalar(content):
				return nil, fmt.Errorf("%.80q in env is a %s; put quotes around its value to make it text",
					name, content.TypeName())
			}
			entries = append(entries, name+"="+rawText(content))
		}
	}
	return entries, nil
}

func rawText(item value.Value) string {
	switch item := item.(type) {
	case value.None:
		return ""
	case value.Bytes:
		return string(item)
	default:
		return value.Str(item)
	}
}
