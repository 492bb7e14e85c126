package accountstate

import (
	"context"
	"slices"
	"strings"

	"brine/internal/value"
	"brine/minion/internal/module/account"
	"brine/minion/internal/system/users"
)

// redacted stands for a hash in changes, as in Salt.
const redacted = "XXX-REDACTED-XXX"

// profile is a user as it is, or as it should be.
type profile struct {
	users.User
	// Shadow is zero unless the state says something about it.
	account.Shadow
	// primary is the name of the primary group, if it has one, and others are sorted.
	primary string
	others  []string
	hasHome bool
}

// ageingField has one field's names as an argument and in changes.
type ageingField struct {
	argument, key string
	days          *int64
}

func (p *profile) ageing() []ageingField {
	return []ageingField{
		{"date", "lstchg", &p.LastChange}, {"mindays", "min", &p.Min}, {"maxdays", "max", &p.Max},
		{"warndays", "warn", &p.Warn}, {"inactdays", "inact", &p.Inactive}, {"expire", "expire", &p.Expire},
	}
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

// public is all but the hash.
func (p *profile) public() *value.Map {
	fields := account.UserValue(p.User, p.groups()).Set("loginclass", value.TextOrBytes(p.LoginClass))
	for _, field := range p.ageing() {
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

// become stops at the first step that fails.
func (p *profile) become(ctx context.Context, host *account.Host, wanted profile) error {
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
		{wanted.Comment != p.Comment, func() error { return host.EditComment(ctx, name, func(c *users.Comment) { *c = wanted.Comment }) }},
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

// join only adds if it can, so that a directory service's groups are not copied into /etc/group.
func (p *profile) join(ctx context.Context, host *account.Host, groups []string) error {
	added := slices.DeleteFunc(slices.Clone(groups), func(group string) bool { return slices.Contains(p.others, group) })
	if len(p.others)+len(added) == len(groups) {
		return host.AddToGroups(ctx, p.Name, added)
	}
	return host.SetGroups(ctx, p.Name, groups)
}
