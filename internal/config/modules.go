package config

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"brine/internal/language/yamlvalue"
	"brine/internal/suggest"
)

// Modules says which modules a minion may run. The zero value allows all.
type Modules struct {
	disabled []string
	// only is empty unless whitelist_modules names some.
	only []string
}

// Withheld returns why a function's module may not run, or nil.
func (m *Modules) Withheld(function string) error {
	module, _, _ := strings.Cut(function, ".")
	switch {
	case slices.Contains(m.disabled, module):
		return fmt.Errorf("the module %s is in this minion's disable_modules", module)
	case len(m.only) > 0 && !slices.Contains(m.only, module):
		return fmt.Errorf("the module %.80s is not in this minion's whitelist_modules", module)
	default:
		return nil
	}
}

// WithheldState is Withheld for a state, which is disabled along with the module that does its work in Salt.
func (m *Modules) WithheldState(function string) error {
	module, _, _ := strings.Cut(function, ".")
	switch {
	case slices.Contains(m.disabled, module) && module != "test":
		return m.Withheld(module)
	case module == "test" || module == "module":
		// The test states do nothing, and each function that module.run calls is checked separately.
		return nil
	case module == "pkgrepo":
		return m.Withheld("pkg")
	case module == "host":
		return m.Withheld("hosts")
	case strings.HasPrefix(module, "ssh_"):
		return m.Withheld("ssh")
	default:
		return m.Withheld(module)
	}
}

func moduleNames(node *yamlvalue.Node) (modules []string, err error) {
	if isBlank(node) {
		return nil, nil
	}
	written, err := words(node)
	if err != nil {
		return nil, errors.New("must be a list of modules, such as [cmd, file]")
	}
	valid := regexp.MustCompile(`^[\w-]+$`)
	for _, name := range strings.Fields(strings.ReplaceAll(strings.Join(written, " "), ",", " ")) {
		if !valid.MatchString(name) {
			return nil, fmt.Errorf("has %.80q, but takes whole modules by their plain names, such as cmd", name)
		}
		modules = append(modules, name)
		if called := calledAs(name); called != name {
			modules = append(modules, called)
		}
	}
	return modules, nil
}

// disabledModules accepts unknown names, since extensions and Salt have other modules. But it refuses a likely typo
// in the name of a module that changes the host.
func disabledModules(node *yamlvalue.Node) ([]string, error) {
	powerful := []string{"cmd", "file", "pkg", "service", "user", "group", "state", "system", "pillar", "grains",
		"schedule", "saltutil", "minion", "environ", "archive", "cron", "module"}
	saltsOwn := []string{"status", "systemd", "dpkg", "opkg", "syslog", "sysctl", "pkgrepo", "grub"}
	modules, err := moduleNames(node)
	for _, name := range modules {
		meant, near := suggest.Nearest(name, powerful)
		if near && !slices.Contains(modules, meant) && !slices.Contains(saltsOwn, name) && isNearMiss(name, meant) {
			return nil, fmt.Errorf("has %.80q, which would leave %s on; write %[2]s, beside it if both are meant",
				name, meant)
		}
	}
	return modules, err
}

// calledAs turns the name of a module's file in Salt, by which Salt disables it, into the name that jobs use.
func calledAs(file string) string {
	switch file {
	case "cmdmod":
		return "cmd"
	case "sysmod":
		return "sys"
	case "aptpkg", "yumpkg", "zypperpkg", "pacmanpkg", "apkpkg", "pkgng", "freebsdpkg", "mac_brew_pkg":
		return "pkg"
	case "useradd", "win_useradd", "pw_user", "mac_user":
		return "user"
	case "groupadd", "win_groupadd", "pw_group", "mac_group":
		return "group"
	case "systemd", "freebsdservice":
		return "service"
	case "ini_manage":
		return "ini"
	case "linux_sysctl":
		return "sysctl"
	case "virtualenv_mod":
		return "virtualenv"
	}
	if strings.HasSuffix(file, "_service") {
		return "service"
	}
	return strings.TrimPrefix(file, "win_")
}

func backupMode(node *yamlvalue.Node) (string, error) {
	if !isSet(node) {
		return "", nil
	}
	if !asksForCopies(node) {
		return "", mustBe(node, "minion, or '' for no copies: the master keeps none")
	}
	return "minion", nil
}
