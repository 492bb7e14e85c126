package accounts

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"brine/minion/internal/system/tool"
	"brine/minion/internal/system/users"
)

// Unset is the value of a field of Ageing that is empty.
const Unset = -1

// Shadow is the private part of an account.
type Shadow struct {
	// Hash is a secret. On Linux it starts with ! if the password is locked.
	Hash string
	// Ageing is for Linux, and LoginClass for FreeBSD.
	Ageing
	LoginClass string
}

// Ageing counts in days. LastChange and Expire count from 1970.
type Ageing struct {
	LastChange, Min, Max, Warn, Inactive, Expire int64
}

// IsFreeBSD reports whether accounts have a LoginClass, and neither Ageing nor a lock.
func (h *Host) IsFreeBSD() bool { return h.freeBSD }

// HasPassword reports whether a password was ever set, even an empty one.
func (h *Host) HasPassword(shadow Shadow) bool {
	if h.freeBSD {
		return shadow.Hash != "*"
	}
	return shadow.Hash != "!" && shadow.Hash != "!!"
}

// Shadow reads a local user's private entry.
func (h *Host) Shadow(name string) (Shadow, error) {
	database, fieldCount := "shadow", 9
	if h.freeBSD {
		database, fieldCount = "master.passwd", 10
	}
	content, err := h.directory.ReadDatabase(database)
	if err != nil {
		return Shadow{}, err
	}
	for line := range strings.Lines(content) {
		fields := users.EntryFields(line)
		if len(fields) != fieldCount || fields[0] != name {
			continue
		}
		if h.freeBSD {
			return Shadow{Hash: fields[1], LoginClass: fields[4]}, nil
		}
		days := func(at int) int64 {
			if number, err := strconv.ParseInt(fields[at], 10, 64); err == nil {
				return number
			}
			return Unset
		}
		return Shadow{Hash: fields[1], Ageing: Ageing{days(2), days(3), days(4), days(5), days(6), days(7)}}, nil
	}
	return Shadow{}, fmt.Errorf("/etc/%s has no entry for %q, so its password and ageing cannot be managed here; "+
		"it may come from a directory service", database, name)
}

// CheckHash refuses what would break an entry. The error does not quote it.
func CheckHash(hash string) error {
	if len(hash) > maxFieldLength || strings.Contains(hash, ":") || strings.ContainsFunc(hash, unicode.IsControl) {
		return errors.New("password is not a hash, since it is too long or has a colon or line break; " +
			"for a plain password, add hash_password: True")
	}
	return nil
}

// SetHash replaces a user's hash, which reaches the tool on its input, where no other user sees it.
func (h *Host) SetHash(ctx context.Context, name, hash string) error {
	if err := errors.Join(CheckNames("user", name), CheckHash(hash)); err != nil {
		return err
	}
	switch {
	case hash == "" && h.freeBSD:
		return h.edit(ctx, "usermod", name, "-w", "none")
	case hash == "":
		return h.edit(ctx, "usermod", name, "-p", "")
	}
	program, user, flags, input := "chpasswd", "", []string{"-e"}, name+":"+hash
	if h.freeBSD {
		program, user, flags, input = "usermod", name, []string{"-H", "0"}, hash
	}
	argv, err := h.command(program, user, flags...)
	if err != nil {
		return err
	}
	_, err = tool.Tool{
		Tree: h.tree, Argv: argv, Name: program, Env: []string{tool.CLocale}, Stdin: []byte(input + "\n"),
		// Some versions quote a hash that they refuse.
		Redact: func(stderr string) string { return strings.ReplaceAll(stderr, hash, "(the hash)") },
	}.Output(ctx)
	return err
}

// SetLocked locks or unlocks a password on Linux. Unlike SetHash, it leaves the password's age.
func (h *Host) SetLocked(ctx context.Context, name string, locked bool) error {
	return h.changeUser(ctx, name, func(users.User) ([]string, error) {
		return append(flagIf(locked, "-L"), flagIf(!locked, "-U")...), nil
	})
}

// SetAgeing changes the fields in which wanted differs from current, on Linux.
func (h *Host) SetAgeing(ctx context.Context, name string, current, wanted Ageing) error {
	flag := func(flag string, current, wanted int64) []string {
		return changeFlag(flag, strconv.FormatInt(current, 10), strconv.FormatInt(wanted, 10))
	}
	flags := slices.Concat(
		flag("-d", current.LastChange, wanted.LastChange), flag("-m", current.Min, wanted.Min),
		flag("-M", current.Max, wanted.Max), flag("-W", current.Warn, wanted.Warn),
		flag("-I", current.Inactive, wanted.Inactive), flag("-E", current.Expire, wanted.Expire),
	)
	if err := CheckNames("user", name); err != nil || len(flags) == 0 {
		return err
	}
	return h.edit(ctx, "chage", name, flags...)
}

// SetLoginClass changes a user's login class, on FreeBSD.
func (h *Host) SetLoginClass(ctx context.Context, name, class string) error {
	return h.changeUser(ctx, name, func(users.User) ([]string, error) {
		return []string{"-L", class}, CheckNames("login class", class)
	})
}
