package proc

import (
	"os"
	"runtime"
	"slices"
	"strings"
)

// markerVariable tells which command a process descends from.
const markerVariable = "BRINE_TREE"

// environment holds NAME=value entries, one for each name.
type environment []string

func newEnvironment(command Command, account *Account, home string) environment {
	var entries []string
	if !command.CleanEnv {
		if runtime.GOOS != "windows" {
			entries = append(entries, "HOME="+home)
		}
		for _, entry := range os.Environ() {
			name := variableName(entry)
			if !describesMinion(name) && (command.User == "" || !describesLogin(name)) {
				entries = append(entries, entry)
			}
		}
	}
	if command.User != "" {
		entries = append(entries, "HOME="+account.Home, "USER="+account.Name, "LOGNAME="+account.Name, "SHELL="+account.Shell)
	}
	entries = append(entries, command.Env...)

	env := make(environment, 0, len(entries)+1)
	seen := map[string]bool{markerVariable: true, "": true}
	for _, entry := range slices.Backward(entries) {
		if name := variableName(entry); !seen[name] {
			seen[name] = true
			env = append(env, entry)
		}
	}
	slices.Reverse(env)
	return env
}

// variableName returns the name in an entry, or "" if it has none. On Windows
// names have no case, and some begin with "=".
func variableName(entry string) string {
	if runtime.GOOS != "windows" {
		return entry[:max(strings.IndexByte(entry, '='), 0)]
	}
	if end := strings.IndexByte(entry[min(1, len(entry)):], '='); end >= 0 {
		return strings.ToUpper(entry[:end+1])
	}
	return ""
}

// describesMinion picks what is meant for the minion alone. A child that saw
// NOTIFY_SOCKET, say, could tell systemd that the minion is stopping.
func describesMinion(name string) bool {
	switch name {
	case "NOTIFY_SOCKET", "INVOCATION_ID", "JOURNAL_STREAM", "SYSTEMD_EXEC_PID", "PWD", "OLDPWD",
		"RUNTIME_DIRECTORY", "STATE_DIRECTORY", "CACHE_DIRECTORY", "LOGS_DIRECTORY",
		"CONFIGURATION_DIRECTORY", "CREDENTIALS_DIRECTORY":
		return true
	}
	return hasAnyPrefix(name, "BRINE_", "WATCHDOG_", "LISTEN_", "MEMORY_PRESSURE_")
}

// describesLogin picks what would be wrong for another user.
func describesLogin(name string) bool {
	return name == "MAIL" || name == "DBUS_SESSION_BUS_ADDRESS" || hasAnyPrefix(name, "XDG_", "SUDO_", "SSH_")
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

func (env environment) get(name string) string {
	for _, entry := range env {
		if variableName(entry) == name {
			_, content, _ := strings.Cut(entry, "=")
			return content
		}
	}
	return ""
}
