package account

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"brine/minion/internal/proc"
)

const (
	// getentNotFound is getent's exit status when some key has no entry.
	getentNotFound = 2
	// maxDatabaseSize bounds /etc/passwd and /etc/group, like the output of getent.
	maxDatabaseSize = proc.DefaultMaxOutput
)

// getent returns the program through which a static binary can see LDAP and the
// other name services, or "" if the files must be read instead.
func (h *Host) getent() string {
	if program, err := h.lookPath("getent"); err == nil && h.root == "" {
		return program
	}
	return ""
}

// entries returns the lines for some names or ids, or all if there are no keys.
func (h *Host) entries(ctx context.Context, database string, keys ...string) (string, error) {
	if program := h.getent(); program != "" {
		output, err := h.tree.Output(ctx, append([]string{program, database}, keys...)...)
		if exit, ok := errors.AsType[*proc.ExitError](err); ok && exit.Result.ExitCode == getentNotFound {
			err = nil
		}
		return output, err
	}
	content, err := readDatabase(cmp.Or(h.root, "/"), database)
	if err != nil || len(keys) == 0 {
		return content, err
	}
	var found strings.Builder
	for line := range strings.Lines(content) {
		if fields := entryFields(line); len(fields) > 2 && (slices.Contains(keys, fields[0]) || slices.Contains(keys, fields[2])) {
			found.WriteString(line)
		}
	}
	return found.String(), nil
}

func readDatabase(root, database string) (string, error) {
	open := os.Open
	if root != "/" {
		// A link in another system must not lead to this one's files.
		open = func(name string) (*os.File, error) { return os.OpenInRoot(root, name[1:]) }
	}
	file, err := open("/etc/" + database)
	if err != nil {
		return "", fmt.Errorf("cannot read the accounts in %s: %w", root, err)
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxDatabaseSize+1))
	if len(content) > maxDatabaseSize {
		return "", fmt.Errorf("%s has more than %d bytes", file.Name(), maxDatabaseSize)
	}
	return string(content), err
}

// Users lists the users of every name service that allows it.
func (h *Host) Users(ctx context.Context) ([]User, error) {
	text, err := h.entries(ctx, "passwd")
	return parseUsers(text), err
}

// Groups lists the groups of every name service that allows it.
func (h *Host) Groups(ctx context.Context) ([]Group, error) {
	text, err := h.entries(ctx, "group")
	return parseGroups(text), err
}

// User finds a user by name.
func (h *Host) User(ctx context.Context, name string) (User, error) {
	if err := CheckNames("user", name); err != nil {
		return User{}, err
	}
	text, err := h.entries(ctx, "passwd", name)
	if users := parseUsers(text); err == nil && len(users) > 0 {
		return users[0], nil
	}
	return User{}, cmp.Or(err, fmt.Errorf("the user %q %w", name, ErrNotFound))
}

// Group finds a group by name.
func (h *Host) Group(ctx context.Context, name string) (Group, error) {
	if err := CheckNames("group", name); err != nil {
		return Group{}, err
	}
	return h.groupByKey(ctx, name)
}

// ResolveGroup finds a group by its name or its gid.
func (h *Host) ResolveGroup(ctx context.Context, nameOrID string) (Group, error) {
	if gid, ok := parseID(nameOrID); ok {
		return h.groupByKey(ctx, gid.String())
	}
	return h.Group(ctx, nameOrID)
}

func (h *Host) groupByKey(ctx context.Context, key string) (Group, error) {
	text, err := h.entries(ctx, "group", key)
	if groups := parseGroups(text); err == nil && len(groups) > 0 {
		return groups[0], nil
	}
	return Group{}, cmp.Or(err, fmt.Errorf("the group %q %w", key, ErrNotFound))
}

// GroupsOf returns the sorted names of a user's groups, with the primary one.
func (h *Host) GroupsOf(ctx context.Context, user User) ([]string, error) {
	if h.getent() == "" {
		groups, err := h.Groups(ctx)
		return newMemberships(groups).of(user), err
	}
	// id also knows the groups of a directory that refuses to list them all.
	gids, err := h.tree.Output(ctx, "id", "-G", "--", user.Name)
	if err != nil {
		return nil, err
	}
	// Some getents stop at a key without an entry, as the primary gid may be, so it goes last.
	primary := user.GID.String()
	others := slices.DeleteFunc(strings.Fields(gids), func(gid string) bool { return gid == primary })
	text, err := h.entries(ctx, "group", append(others, primary)...)
	var names []string
	for _, group := range parseGroups(text) {
		names = append(names, group.Name)
	}
	return sortedSet(names), err
}

// memberships finds the groups of many users from one list of groups.
type memberships struct {
	byMember map[string][]string
	byGID    map[ID][]string
}

func newMemberships(groups []Group) memberships {
	index := memberships{map[string][]string{}, map[ID][]string{}}
	for _, group := range groups {
		if index.byGID[group.GID] == nil {
			index.byGID[group.GID] = []string{group.Name}
		}
		for _, member := range group.Members {
			index.byMember[member] = append(index.byMember[member], group.Name)
		}
	}
	return index
}

func (m memberships) of(user User) []string {
	return sortedSet(slices.Concat(m.byGID[user.GID], m.byMember[user.Name]))
}

func sortedSet(names []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(names)))
}
