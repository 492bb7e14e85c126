package users

import (
	"math"
	"strconv"
	"strings"
)

// ID is a uid or a gid.
type ID uint32

func (id ID) String() string { return strconv.FormatUint(uint64(id), 10) }

// parseID refuses -1 and 2^32-1, which to the kernel mean "no change": a process
// would stay root. It accepts -2, which macOS gives to nobody.
func parseID(text string) (ID, bool) {
	id, err := strconv.ParseInt(text, 10, 64)
	return ID(id), err == nil && (id == -2 || id >= 0 && id < math.MaxUint32)
}

// User is an entry of the passwd database.
type User struct {
	Name, Passwd string
	UID, GID     ID
	Comment
	Home, Shell string
}

// Comment is the GECOS field.
type Comment struct {
	FullName, RoomNumber, WorkPhone, HomePhone, Other string
}

// Group is an entry of the group database.
type Group struct {
	Name, Passwd string
	GID          ID
	// Members leaves out the users who only have it as their primary group.
	Members []string
}

// Field returns the comment as it is written in an entry.
func (c Comment) Field() string {
	return strings.TrimRight(strings.Join([]string{c.FullName, c.RoomNumber, c.WorkPhone, c.HomePhone, c.Other}, ","), ",")
}

// EntryFields splits a line of an account database, unless it is a comment or a reference to NIS.
func EntryFields(line string) []string {
	if line == "" || strings.ContainsAny(line[:1], "#+-:") {
		return nil
	}
	return strings.Split(strings.TrimSuffix(line, "\n"), ":")
}

// parseUsers skips the lines that are not entries, as the C library does.
func parseUsers(text string) []User {
	var users []User
	for line := range strings.Lines(text) {
		fields := EntryFields(line)
		if len(fields) < 7 {
			continue
		}
		uid, uidOK := parseID(fields[2])
		gid, gidOK := parseID(fields[3])
		// These are counted from the end, as a directory service may put colons in a comment.
		home, shell := fields[len(fields)-2], fields[len(fields)-1]
		comment := strings.Join(fields[4:len(fields)-2], ":")
		var parts [5]string
		copy(parts[:], strings.SplitN(comment, ",", len(parts)))
		if uidOK && gidOK {
			users = append(users, User{
				Name: fields[0], Passwd: fields[1], UID: uid, GID: gid, Home: home, Shell: shell,
				Comment: Comment{parts[0], parts[1], parts[2], parts[3], parts[4]},
			})
		}
	}
	return users
}

func parseGroups(text string) []Group {
	var groups []Group
	for line := range strings.Lines(text) {
		fields := EntryFields(line)
		// The getent of FreeBSD and of Alpine omit the last colon if there are no members.
		if len(fields) == 3 {
			fields = append(fields, "")
		}
		if len(fields) != 4 {
			continue
		}
		if gid, ok := parseID(fields[2]); ok {
			members := strings.FieldsFunc(fields[3], func(char rune) bool { return char == ',' })
			groups = append(groups, Group{Name: fields[0], Passwd: fields[1], GID: gid, Members: members})
		}
	}
	return groups
}
