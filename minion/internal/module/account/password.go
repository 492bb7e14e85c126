package accountstate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"brine/minion/internal/module/account"
)

// maxDays bounds the ageing arguments, well above the 99999 that stands for never.
const maxDays = 10_000_000

// gives reports whether the state sets a field of ageing. As in Salt, expire: 0
// sets nothing: formulas pass it as a default, and it would shut the user out.
func (w *wish) gives(argument string) bool {
	return w.call.Has(argument) && (argument != "expire" || w.call.Int(argument) != 0)
}

func (w *wish) concernsAgeing() bool {
	return slices.ContainsFunc(new(profile).ageing(), func(field ageingField) bool { return w.gives(field.argument) })
}

func (w *wish) concernsShadow() bool {
	return w.call.Text("password") != "" || w.call.Bool("empty_password") || w.call.Has("password_lock") || w.LoginClass != "" || w.concernsAgeing()
}

func (w *wish) checkShadow() error {
	if w.host.IsFreeBSD() && (w.concernsAgeing() || w.call.Has("password_lock")) {
		return errors.New("password_lock and the ageing arguments are not supported on FreeBSD; leave them out for this host")
	}
	for _, field := range new(profile).ageing() {
		if days := w.call.Int(field.argument); days < account.Unset || days > maxDays {
			return fmt.Errorf("%s must be a number of days from 0 to %d, or -1 for none", field.argument, maxDays)
		}
	}
	if w.call.Bool("hash_password") {
		return account.CheckPassword(w.call.Text("password"))
	}
	return account.CheckHash(w.call.Text("password"))
}

func (w *wish) setAgeing(wanted *profile) {
	for _, field := range wanted.ageing() {
		if w.gives(field.argument) {
			*field.days = w.call.Int(field.argument)
		}
	}
}

// age reads the entry anew, since a new password has reset its date.
func (w *wish) age(ctx context.Context) error {
	if !w.concernsAgeing() {
		return nil
	}
	current, err := w.host.Shadow(w.Name)
	if err != nil {
		return err
	}
	wanted := profile{Shadow: current}
	w.setAgeing(&wanted)
	return w.host.SetAgeing(ctx, w.Name, current.Ageing, wanted.Ageing)
}

// hash returns what the entry's password field should hold.
func (w *wish) hash(current account.Shadow) (hash string, err error) {
	hash = current.Hash
	switch password := w.call.Text("password"); {
	case w.call.Bool("empty_password"):
		hash = ""
	case password == "" || (!w.call.Bool("enforce_password") && w.host.HasPassword(current)):
	case w.call.Bool("hash_password"):
		hash, err = account.HashPassword(password, strings.TrimPrefix(current.Hash, "!"))
	default:
		hash = password
	}
	unlocked, isLocked := strings.CutPrefix(hash, "!")
	switch {
	case !w.call.Has("password_lock") || isLocked == w.call.Bool("password_lock"):
	case !isLocked:
		hash = "!" + hash
	case strings.Trim(unlocked, "!") == "":
		w.warn(w.Name + " stays locked, since it has no password to unlock; give password, or empty_password: True")
	default:
		hash = strings.TrimLeft(hash, "!")
	}
	return hash, err
}
