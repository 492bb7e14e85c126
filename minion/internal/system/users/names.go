package users

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/user"
	"runtime"
	"time"
)

// nameTimeout bounds the lookup of one name or id in a directory service.
const nameTimeout = 10 * time.Second

// UserID returns the id for a user's name. A number stands for itself.
func (d *Directory) UserID(ctx context.Context, name string) (string, error) {
	return d.IDs.remember(key{"passwd", name}, func() (string, error) {
		if found, err := user.Lookup(name); err == nil {
			return found.Uid, nil
		}
		if found, err := user.LookupGroup(name); err == nil && runtime.GOOS == "windows" {
			return found.Gid, nil // There a group can own a file.
		}
		if id, isID := parseID(name); isID && name[0] != '-' {
			return id.String(), nil
		}
		if found, ok := d.quickUser(ctx, name); ok {
			return found.UID.String(), nil
		}
		return "", unknownName("user", name)
	})
}

// GroupID returns the id for a group's name. A number stands for itself.
func (d *Directory) GroupID(ctx context.Context, name string) (string, error) {
	return d.IDs.remember(key{"group", name}, func() (string, error) {
		if found, err := user.LookupGroup(name); err == nil {
			return found.Gid, nil
		}
		if id, isID := parseID(name); isID && name[0] != '-' {
			return id.String(), nil
		}
		if found, ok := d.quickGroup(ctx, name); ok {
			return found.GID.String(), nil
		}
		return "", unknownName("group", name)
	})
}

func unknownName(kind, name string) error {
	return fmt.Errorf("the %s %.80q is not known on this host: create it, or give its id", kind, name)
}

// Home returns a user's home directory.
func (d *Directory) Home(ctx context.Context, name string) (string, error) {
	if found, err := user.Lookup(name); err == nil {
		return found.HomeDir, nil
	}
	if found, _ := d.quickUser(ctx, name); found.Home != "" {
		return found.Home, nil
	}
	return "", fmt.Errorf("the user %.80q is not known on this host", name)
}

// Require returns an error if a user does not exist. An empty name stands for the minion's own user.
func (d *Directory) Require(ctx context.Context, name string) error {
	if name == "" {
		return nil
	}
	_, err := d.Home(ctx, name)
	return err
}

// OwnHome returns the home directory of the minion's user.
func OwnHome() (string, error) {
	if home, err := os.UserHomeDir(); err == nil {
		return home, nil
	}
	current, err := user.Current() // A service often has no HOME.
	if err != nil {
		return "", err
	}
	return current.HomeDir, nil
}

// OwnName returns the name of the minion's user.
func OwnName() (string, error) {
	current, err := user.Current()
	if err != nil {
		return "", err
	}
	return current.Username, nil
}

// PrimaryGroup returns the id of the primary group of the user with an id, or nothing if there is no such user.
func (d *Directory) PrimaryGroup(ctx context.Context, id string) string {
	if found, err := user.LookupId(id); err == nil {
		return found.Gid
	}
	if found, ok := d.quickUser(ctx, id); ok {
		return found.GID.String()
	}
	return ""
}

// UserName returns the name for a user's id, or the id if it has none.
func (d *Directory) UserName(ctx context.Context, id string) string {
	return d.name(key{"passwd", id}, func() string {
		if found, err := user.LookupId(id); err == nil {
			return found.Username
		}
		if runtime.GOOS == "windows" {
			return d.GroupName(ctx, id)
		}
		found, _ := d.quickUser(ctx, id)
		return found.Name
	})
}

// GroupName returns the name for a group's id, or the id if it has none.
func (d *Directory) GroupName(ctx context.Context, id string) string {
	return d.name(key{"group", id}, func() string {
		if found, err := user.LookupGroupId(id); err == nil {
			return found.Name
		}
		found, _ := d.quickGroup(ctx, id)
		return found.Name
	})
}

// name remembers what find answers, since a listing of files asks for the same ids many times.
func (d *Directory) name(id key, find func() string) string {
	if _, known := d.names[id]; !known {
		if d.names == nil {
			d.names = map[key]string{}
		}
		d.names[id] = cmp.Or(find(), id.text)
	}
	return d.names[id]
}

// quickUser is User for callers that treat a slow or broken name service as one that lacks the user.
func (d *Directory) quickUser(ctx context.Context, key string) (User, bool) {
	text, err := d.entries(ctx, nameTimeout, "passwd", key)
	if found := parseUsers(text); err == nil && len(found) > 0 {
		return found[0], true
	}
	return User{}, false
}

// quickGroup is quickUser for a group.
func (d *Directory) quickGroup(ctx context.Context, key string) (Group, bool) {
	text, err := d.entries(ctx, nameTimeout, "group", key)
	if found := parseGroups(text); err == nil && len(found) > 0 {
		return found[0], true
	}
	return Group{}, false
}
