package account

import (
	"context"
	"slices"
	"strings"

	"brine/internal/value"
	"brine/minion/internal/system/accounts"
	"brine/minion/internal/system/users"
)

// redacted stands for a hash in changes, as in Salt.
const redacted = "XXX-REDACTED-XXX"

// profile is a user as it is, or as it should be.
type profile struct {
	users.User
	// Shadow is zero unless the state says something about it.
	accounts.Shadow
	// primary is the name of the primary group, if it has one, and others are sorted.
	primary string
	others  []string
	hasHome bool
}

func (p *profile) groups() []string {
	if p.primary == "" {
		return p.others
	}
	return sortedSet(append(slices.Clone(p.others), p.primary))
}

func (p *profile) shownHash() value.Text {
	if p.Hash == "" {
		return ""
	}
	return redacted
}

// public returns every field but the hash.
func (p *profile) public() *value.Map {
	fields := userValue(p.User, p.groups()).Set("loginclass", value.TextOrBytes(p.LoginClass))
	for _, field := range new(passwordArgs).ageing(p) {
		fields.Set(field.key, value.Int(*field.days))
	}
	return fields
}

func (p *profile) changesFrom(before profile) *value.Map {
	changes := difference(before.public(), p.public())
	if p.hasHome && !before.hasHome {
		changes.Set("home", value.TextOrBytes(p.Home))
	}
	if p.Hash != before.Hash {
		changes.Set("passwd", value.Text(redacted))
	}
	return changes
}

// changeTo runs a tool for each field that differs, and stops at the first step that fails.
func (p *profile) changeTo(ctx context.Context, host *accounts.Host, wanted profile) error {
	name := p.Name
	bare := strings.TrimLeft(p.Hash, "!")
	locks, unlocks := p.Hash == bare && wanted.Hash == "!"+bare, bare != "" && p.Hash == "!"+bare && wanted.Hash == bare
	onlyLock := (locks || unlocks) && !host.IsFreeBSD()
	for _, step := range []struct {
		needed bool
		do     func() error
	}{
		{wanted.UID != p.UID, func() error { return host.SetUID(ctx, name, wanted.UID) }},
		{wanted.GID != p.GID, func() error { return host.SetPrimaryGroup(ctx, name, wanted.GID.String()) }},
		{!slices.Equal(wanted.others, p.others), func() error { return p.join(ctx, host, wanted.others) }},
		{wanted.Home != p.Home, func() error { return host.SetHome(ctx, name, wanted.Home, false) }},
		{wanted.hasHome && !host.HasHome(wanted.User), func() error { return host.MakeHome(wanted.User) }},
		{wanted.Shell != p.Shell, func() error { return host.SetShell(ctx, name, wanted.Shell) }},
		{wanted.Comment != p.Comment, func() error {
			return host.EditComment(ctx, name, func(c *users.Comment) { *c = wanted.Comment })
		}},
		{wanted.LoginClass != p.LoginClass, func() error { return host.SetLoginClass(ctx, name, wanted.LoginClass) }},
		{onlyLock, func() error { return host.SetLocked(ctx, name, locks) }},
		{wanted.Hash != p.Hash && !onlyLock, func() error { return host.SetHash(ctx, name, wanted.Hash) }},
	} {
		if step.needed {
			if err := step.do(); err != nil {
				return err
			}
		}
	}
	return nil
}

// join sets the groups. If none is removed it only adds the new ones, so that
// a directory service's groups are not copied into /etc/group.
func (p *profile) join(ctx context.Context, host *accounts.Host, groups []string) error {
	isMember := func(group string) bool { return slices.Contains(p.others, group) }
	added := slices.DeleteFunc(slices.Clone(groups), isMember)
	if len(p.others)+len(added) == len(groups) {
		return host.AddToGroups(ctx, p.Name, added)
	}
	return host.SetGroups(ctx, p.Name, groups)
}
