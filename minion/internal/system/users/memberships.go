package users

import (
	"context"
	"errors"
	"fmt"
	osuser "os/user"
	"slices"
	"strings"
)

// GroupIDsOf returns the ids of all the groups of a user of this host.
func (d *Directory) GroupIDsOf(ctx context.Context, user User) ([]ID, error) {
	// id also knows the groups of a directory service that refuses to list them all.
	output, _, err := d.run(ctx, entriesTimeout, "id", "-G", "--", user.Name)
	words := strings.Fields(output)
	if errors.Is(err, ErrNoProgram) {
		words, err = (&osuser.User{Username: user.Name, Gid: user.GID.String()}).GroupIds()
	}
	if err != nil {
		return nil, err
	}
	ids := make([]ID, len(words))
	for i, word := range words {
		var valid bool
		if ids[i], valid = parseID(word); !valid {
			return nil, fmt.Errorf("%q is not a valid id", word)
		}
	}
	return ids, nil
}

// GroupsOf returns the sorted names of a user's groups, with the primary one.
func (d *Directory) GroupsOf(ctx context.Context, user User) ([]string, error) {
	if d.Root != "" {
		groups, err := d.Groups(ctx)
		return NewMemberships(groups).Of(user), err
	}
	ids, err := d.GroupIDsOf(ctx, user)
	if err != nil {
		return nil, err
	}
	var keys, names []string
	for _, id := range ids {
		if id != user.GID {
			keys = append(keys, id.String())
		}
	}
	// Some getents stop at a key without an entry, as the primary gid may be, so it goes last.
	text, err := d.entries(ctx, entriesTimeout, "group", append(keys, user.GID.String())...)
	for _, group := range parseGroups(text) {
		names = append(names, group.Name)
	}
	return sortedSet(names), err
}

// Memberships finds the groups of many users from one list of groups.
type Memberships struct {
	byMember map[string][]string
	byGID    map[ID][]string
}

// NewMemberships indexes a list of groups.
func NewMemberships(groups []Group) Memberships {
	index := Memberships{map[string][]string{}, map[ID][]string{}}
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

// Listing returns the names of the groups that list a user as a member.
func (m Memberships) Listing(name string) []string { return m.byMember[name] }

// Of returns the sorted names of a user's groups, with the primary one.
func (m Memberships) Of(user User) []string {
	return sortedSet(slices.Concat(m.byGID[user.GID], m.byMember[user.Name]))
}

func sortedSet(names []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(names)))
}
