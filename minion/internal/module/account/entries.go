package account

import (
	"errors"
	"fmt"
	"strings"
)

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

func (c Comment) field() string {
	return strings.TrimRight(strings.Join([]string{c.FullName, c.RoomNumber, c.WorkPhone, c.HomePhone, c.Other}, ","), ",")
}

func (c Comment) check() error {
	errs := []error{checkField("other", c.Other)}
	for _, part := range [][2]string{{"fullname", c.FullName}, {"roomnumber", c.RoomNumber}, {"workphone", c.WorkPhone}, {"homephone", c.HomePhone}} {
		if strings.Contains(part[1], ",") {
			return fmt.Errorf("%s must not hold a comma, which would start the next field", part[0])
		}
		errs = append(errs, checkField(part[0], part[1]))
	}
	return errors.Join(errs...)
}

// entryFields splits a line, unless it is a comment or a reference to NIS.
func entryFields(line string) []string {
	if line == "" || strings.ContainsAny(line[:1], "#+-:") {
		return nil
	}
	return strings.Split(strings.TrimSuffix(line, "\n"), ":")
}

// parseUsers skips the lines that are not entries, as the C library does.
func parseUsers(text string) []User {
	var users []User
	for line := range strings.Lines(text) {
		fields := entryFields(line)
		if len(fields) != 7 {
			continue
		}
		uid, uidOK := parseID(fields[2])
		gid, gidOK := parseID(fields[3])
		var parts [5]string
		copy(parts[:], strings.SplitN(fields[4], ",", len(parts)))
		if uidOK && gidOK {
			users = append(users, User{
				Name: fields[0], Passwd: fields[1], UID: uid, GID: gid, Home: fields[5], Shell: fields[6],
				Comment: Comment{parts[0], parts[1], parts[2], parts[3], parts[4]},
			})
		}
	}
	return users
}

func parseGroups(text string) []Group {
	var groups []Group
	for line := range strings.Lines(text) {
		fields := entryFields(line)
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
