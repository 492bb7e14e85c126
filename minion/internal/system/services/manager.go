// Package services controls a host's services through systemd, init scripts, FreeBSD's rc.d or Windows.
//
// Detect returns the host's Manager. Its methods take a Name, which only ParseName makes, so that no tool is given
// a name that it would read as an option.
package services

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"
	"unicode"
)

const (
	// ownName is the minion's service, as the packages install it.
	ownName = "brine-minion"
	// maxNameLength is the longest name that systemd or Windows takes.
	maxNameLength = 256
	// Wildcards are the characters that make a name a glob.
	Wildcards = "*?["
)

// ErrNoManager is the error of Detect on a host without a known service manager.
var ErrNoManager = errors.New("this host has no systemd, /etc/init.d or rc.d to manage services; use cmd.run")

// Manager is a host's service manager. To start a running service or stop a
// stopped one succeeds. A service that is not installed neither runs nor is
// enabled, and to change it is an error.
type Manager interface {
	Control(ctx context.Context, name Name, request Request) error
	SetBoot(ctx context.Context, name Name, boot Boot) error
	// Running looks for a process whose command line matches signature, if
	// there is one and the manager does not track processes itself.
	Running(ctx context.Context, name Name, signature string) (bool, error)
	Enabled(ctx context.Context, name Name) (bool, error)
	Available(ctx context.Context, name Name) (bool, error)
	// All returns the names of the installed services, sorted.
	All(ctx context.Context) ([]string, error)
	// IsSelf reports whether the service is the one that runs this process.
	IsSelf(ctx context.Context, name Name) bool
	// StopSelf has this process's own service stopped once the job has ended.
	StopSelf(ctx context.Context, name Name) error
}

// Masker is a Manager whose services can be masked.
type Masker interface {
	// Masks says which of a service's masks is in force.
	Masks(ctx context.Context, name Name) (Unmask, error)
	Lift(ctx context.Context, name Name, masks Unmask) error
}

// Scope points a Manager at something other than the host's own services.
type Scope struct {
	// Root is a folder that holds another system's systemd units.
	Root string
	// Jail is a FreeBSD jail.
	Jail string
}

// Action is something to do to a service.
type Action string

// The actions, spelt as the managers' tools spell them.
const (
	Start   Action = "start"
	Stop    Action = "stop"
	Restart Action = "restart"
	Reload  Action = "reload"
	// ForceReload restarts a service that cannot reload. Only Linux has it.
	ForceReload Action = "force-reload"
)

// Request is an action with its options.
type Request struct {
	Action Action
	// NoBlock returns once systemd or Windows has taken the request.
	NoBlock bool
	// Timeout, unless zero, limits the wait.
	Timeout time.Duration
	Unmask  Unmask
}

// Unmask says which of systemd's masks to lift first.
type Unmask struct {
	Lasting, Runtime bool
}

// Boot says whether a service starts with the host.
type Boot struct {
	Enabled bool
	Unmask  Unmask
	// Manual and Delayed choose among the start types of Windows.
	Manual, Delayed bool
}

// Name is a service's name that no tool can take for an option, a path or a pattern.
type Name struct {
	text string
}

// ParseName checks a service's name.
func ParseName(text string) (Name, error) {
	var fault string
	switch {
	case text == "":
		fault = "is empty"
	case len(text) > maxNameLength:
		fault = fmt.Sprintf("is longer than %d bytes", maxNameLength)
	case text[0] == '-':
		fault = "starts with a dash"
	case strings.Contains(text, "/") || text == "." || text == "..":
		fault = "is a path"
	case strings.ContainsAny(text, Wildcards):
		fault = "has a wildcard, which only service.status takes"
	case strings.ContainsFunc(text, unicode.IsControl):
		fault = "has a control character"
	default:
		return Name{text}, nil
	}
	return Name{}, fmt.Errorf("the service name %.80q %s; give a name that service.get_all lists", text, fault)
}

func (n Name) String() string { return n.text }

// IsMinion reports whether this is the name that the packages give the minion's service, in any manager's spelling.
func (n Name) IsMinion() bool {
	return n.text == ownName || n.text == ownName+".service" || n.text == strings.ReplaceAll(ownName, "-", "_")
}

func notInstalled(name Name) error {
	return fmt.Errorf("there is no service %q; service.get_all lists those that are installed", name)
}

func (s Scope) check(takesRoot, takesJail bool) error {
	switch {
	case s.Root != "" && !takesRoot:
		return errors.New("root is only for systemd; leave it out")
	case s.Jail != "" && !takesJail:
		return errors.New("jail is only for FreeBSD; leave it out")
	case s.Root != "" && s.Root[0] != '/':
		return fmt.Errorf("root must be an absolute path, not %.80q", s.Root)
	case strings.HasPrefix(s.Jail, "-"):
		return fmt.Errorf("the jail name %.80q starts with a dash; give a name that jls lists", s.Jail)
	}
	return nil
}

// Matching returns the installed services whose names match a glob.
func Matching(ctx context.Context, manager Manager, glob string) ([]Name, error) {
	// In Salt's globs a backslash is plain, and ! negates a set.
	pattern := strings.NewReplacer(`\`, `\\`, "[!", "[^").Replace(glob)
	if _, err := path.Match(pattern, ""); err != nil || len(glob) > maxNameLength {
		return nil, fmt.Errorf("%.80q is not a glob; close each [ and use at most %d bytes", glob, maxNameLength)
	}
	all, err := manager.All(ctx)
	if err != nil {
		return nil, err
	}
	var names []Name
	for _, text := range all {
		if matches, _ := path.Match(pattern, text); matches {
			if name, err := ParseName(text); err == nil {
				names = append(names, name)
			}
		}
	}
	return names, nil
}
