package accounts

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"brine/minion/internal/system/users"
)

const (
	// maxNameLength is above every system's own limit, to allow for directory services.
	maxNameLength = 256
	// maxFieldLength bounds a path and each part of the comment field.
	maxFieldLength = 4096
	// maxNames bounds a list of groups or members.
	maxNames = 10_000
)

// idFlag returns the flag for an id that may be left to the system.
func idFlag(flag string, id *users.ID) []string {
	if id == nil {
		return nil
	}
	return []string{flag, id.String()}
}

func parseID(text string) (users.ID, bool) {
	id, err := strconv.ParseUint(text, 10, 32)
	return users.ID(id), err == nil
}

// CheckNames refuses what a tool would read as an option, an id or several
// names. The tools apply their own, narrower rules to new names.
func CheckNames(kind string, names ...string) error {
	if len(names) > maxNames {
		return fmt.Errorf("a call takes at most %d %ss", maxNames, kind)
	}
	for _, name := range names {
		var fault string
		switch {
		case name == "" || len(name) > maxNameLength:
			fault = fmt.Sprintf("it must have 1 to %d bytes", maxNameLength)
		case strings.Trim(name, "0123456789") == "":
			fault = "give the name, not the number"
		case strings.ContainsAny(name[:1], "-+ "):
			fault = "it must not start with -, + or a space"
		case strings.ContainsAny(name, ":,/") || strings.ContainsFunc(name, unicode.IsControl):
			fault = "it must not hold a colon, comma, slash or control character"
		default:
			continue
		}
		return fmt.Errorf("%.80q is not a %s name: %s", name, kind, fault)
	}
	return nil
}

// checkField refuses what would break a line of /etc/passwd.
func checkField(argument, text string) error {
	if len(text) > maxFieldLength || strings.Contains(text, ":") || strings.ContainsFunc(text, unicode.IsControl) {
		return fmt.Errorf("%s must have at most %d bytes, and no colon or control character", argument, maxFieldLength)
	}
	return nil
}

func checkPath(argument, path string) error {
	if !strings.HasPrefix(path, "/") {
		return fmt.Errorf("%s must be an absolute path", argument)
	}
	return checkField(argument, path)
}

// checkShell allows an empty shell, which means /bin/sh, and pw's bare names.
func checkShell(shell string) error {
	if strings.HasPrefix(shell, "-") {
		return fmt.Errorf("shell must be the path of a program, not %.80q", shell)
	}
	return checkField("shell", shell)
}

func checkComment(c users.Comment) error {
	errs := []error{checkField("other", c.Other)}
	for _, part := range [][2]string{
		{"fullname", c.FullName}, {"roomnumber", c.RoomNumber}, {"workphone", c.WorkPhone}, {"homephone", c.HomePhone},
	} {
		if strings.Contains(part[1], ",") {
			return fmt.Errorf("%s must not hold a comma, which would start the next field", part[0])
		}
		errs = append(errs, checkField(part[0], part[1]))
	}
	return errors.Join(errs...)
}
