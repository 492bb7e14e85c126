// Package users translates between the names and the ids of users and
// groups. As in os/user an id is text: a number, or a SID on Windows.
package users

import (
	"context"
	"fmt"
	"math"
	"os/user"
	"runtime"
	"strconv"
	"strings"
	"time"

	"brine/minion/internal/proc"
)

// lookupTimeout bounds one question to a directory service.
const lookupTimeout = 10 * time.Second

// Directory looks up accounts, and remembers the names that it has found. It
// serves one job, and is not safe for concurrent use.
type Directory struct {
	// Tree runs getent for accounts from LDAP and the like, which a static
	// binary cannot see. If it is nil, only local accounts are known.
	Tree *proc.Tree

	names map[[2]string]string
}

// The fields of an entry that getent prints.
const (
	nameField = 0
	idField   = 2
	gidField  = 3
	homeField = 5
)

// UserID returns the id for a user's name. A number stands for itself.
func (d *Directory) UserID(ctx context.Context, name string) (string, error) {
	if found, err := user.Lookup(name); err == nil {
		return found.Uid, nil
	}
	if found, err := user.LookupGroup(name); err == nil && runtime.GOOS == "windows" {
		return found.Gid, nil // There a group can own a file.
	}
	return d.id(ctx, "passwd", "user", name)
}

// GroupID returns the id for a group's name. A number stands for itself.
func (d *Directory) GroupID(ctx context.Context, name string) (string, error) {
	if found, err := user.LookupGroup(name); err == nil {
		return found.Gid, nil
	}
	return d.id(ctx, "group", "group", name)
}

func (d *Directory) id(ctx context.Context, database, kind, name string) (string, error) {
	// The highest number means "no change" to the system.
	if number, err := strconv.ParseUint(name, 10, 32); err == nil && number < math.MaxUint32 {
		return strconv.FormatUint(number, 10), nil
	}
	// getent would wrap a number that is too large around to root's.
	if strings.Trim(name, " +0123456789") != "" {
		if id := d.getent(ctx, database, name, idField); id != "" {
			return id, nil
		}
	}
	return "", fmt.Errorf("the %s %.80q is not known on this host: create it, or give its id", kind, name)
}

// Home returns a user's home directory.
func (d *Directory) Home(ctx context.Context, name string) (string, error) {
	if found, err := user.Lookup(name); err == nil {
		return found.HomeDir, nil
	}
	if home := d.getent(ctx, "passwd", name, homeField); home != "" {
		return home, nil
	}
	return "", fmt.Errorf("the user %.80q is not known on this host", name)
}

// PrimaryGroup returns the id of the primary group of the user with an id, or nothing if there is no such user.
func (d *Directory) PrimaryGroup(ctx context.Context, id string) string {
	if found, err := user.LookupId(id); err == nil {
		return found.Gid
	}
	return d.getent(ctx, "passwd", id, gidField)
}

// UserName returns the name for a user's id, or the id if it has none.
func (d *Directory) UserName(ctx context.Context, id string) string {
	return d.name(ctx, "passwd", id, func() string {
		if found, err := user.LookupId(id); err == nil {
			return found.Username
		}
		if runtime.GOOS == "windows" {
			return d.GroupName(ctx, id)
		}
		return ""
	})
}

// GroupName returns the name for a group's id, or the id if it has none.
func (d *Directory) GroupName(ctx context.Context, id string) string {
	return d.name(ctx, "group", id, func() string {
		if found, err := user.LookupGroupId(id); err == nil {
			return found.Name
		}
		return ""
	})
}

func (d *Directory) name(ctx context.Context, database, id string, local func() string) string {
	key := [2]string{database, id}
	if name, ok := d.names[key]; ok {
		return name
	}
	name := local()
	if name == "" {
		name = d.getent(ctx, database, id, nameField)
	}
	if name == "" {
		name = id
	}
	if d.names == nil {
		d.names = map[[2]string]string{}
	}
	d.names[key] = name
	return name
}

// getent returns one field of an entry, or nothing if there is none to be had.
func (d *Directory) getent(ctx context.Context, database, key string, field int) string {
	if d.Tree == nil || runtime.GOOS == "windows" || key == "" || key[0] == '-' {
		return ""
	}
	result, err := d.Tree.Run(ctx, proc.Command{Argv: []string{"getent", database, key}, Timeout: lookupTimeout})
	entry, _, _ := strings.Cut(string(result.Stdout.Data), "\n")
	fields := strings.Split(entry, ":")
	if err != nil || result.ExitCode != 0 || field >= len(fields) {
		return ""
	}
	return fields[field]
}
