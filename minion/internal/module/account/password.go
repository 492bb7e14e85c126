package account

import (
	"context"
	"slices"
	"strings"

	"brine/internal/function"
	"brine/minion/internal/system/accounts"
)

// passwordArgs are those that concern /etc/shadow. The bound on days is well above the 99999 that stands for never.
type passwordArgs struct {
	Password        string                   `arg:"password,secret" help:"The password's hash."`
	HashPassword    bool                     `arg:"hash_password" help:"password is plain text, to be hashed on the minion."`
	EnforcePassword bool                     `arg:"enforce_password" default:"true" help:"Set the password also if the user already has another."`
	EmptyPassword   bool                     `arg:"empty_password" help:"Let the user log in without a password."`
	Lock            function.Optional[bool]  `arg:"password_lock" help:"Linux: whether the password is locked; by default that is left as it is."`
	Date            function.Optional[int64] `arg:"date" min:"-1" max:"10000000" help:"Linux: the day of the last change of password, counted from 1970."`
	MinDays         function.Optional[int64] `arg:"mindays" min:"-1" max:"10000000" help:"Linux: the fewest days between changes of password."`
	MaxDays         function.Optional[int64] `arg:"maxdays" min:"-1" max:"10000000" help:"Linux: the most days between changes of password."`
	WarnDays        function.Optional[int64] `arg:"warndays" min:"-1" max:"10000000" help:"Linux: the days of warning before the password expires."`
	InactDays       function.Optional[int64] `arg:"inactdays" min:"-1" max:"10000000" help:"Linux: the days for which an expired password still works."`
	Expire          function.Optional[int64] `arg:"expire" min:"-1" max:"10000000" help:"Linux: the day on which the account expires, counted from 1970, or -1 for never."`
}

func (a *passwordArgs) checkPassword() error {
	// As in Salt, expire: 0 sets nothing. Formulas pass it as a default, and it would shut the user out.
	a.Expire.Given = a.Expire.Value != 0
	if a.HashPassword {
		return accounts.CheckPassword(a.Password)
	}
	return accounts.CheckHash(a.Password)
}

// ageingField is one field of a password's ageing: its names as an argument and in changes, what the state gives for
// it, and where a profile keeps it.
type ageingField struct {
	argument, key string
	given         function.Optional[int64]
	days          *int64
}

func (a *passwordArgs) ageing(p *profile) []ageingField {
	return []ageingField{
		{"date", "lstchg", a.Date, &p.LastChange}, {"mindays", "min", a.MinDays, &p.Min},
		{"maxdays", "max", a.MaxDays, &p.Max}, {"warndays", "warn", a.WarnDays, &p.Warn},
		{"inactdays", "inact", a.InactDays, &p.Inactive}, {"expire", "expire", a.Expire, &p.Expire},
	}
}

func (r *request) concernsAgeing() bool {
	return slices.ContainsFunc(r.args.ageing(&profile{}), func(field ageingField) bool { return field.given.Given })
}

func (r *request) concernsShadow() bool {
	return r.args.Password != "" || r.args.EmptyPassword || r.args.Lock.Given || r.LoginClass != "" ||
		r.concernsAgeing()
}

func (r *request) setAgeing(wanted *profile) {
	for _, field := range r.args.ageing(wanted) {
		*field.days = field.given.Or(*field.days)
	}
}

// age sets the ageing fields. It reads the entry again, since a new password has reset its date.
func (r *request) age(ctx context.Context) error {
	if !r.concernsAgeing() {
		return nil
	}
	current, err := r.host.Shadow(r.Name)
	if err != nil {
		return err
	}
	wanted := profile{Shadow: current}
	r.setAgeing(&wanted)
	return r.host.SetAgeing(ctx, r.Name, current.Ageing, wanted.Ageing)
}

// hash returns what the entry's password field should hold.
func (r *request) hash(current accounts.Shadow) (hash string, err error) {
	hash = current.Hash
	switch password := r.args.Password; {
	case r.args.EmptyPassword:
		hash = ""
	case password == "" || (!r.args.EnforcePassword && r.host.HasPassword(current)):
	case r.args.HashPassword:
		hash, err = accounts.HashPassword(password, strings.TrimPrefix(current.Hash, "!"))
	default:
		hash = password
	}
	unlocked, isLocked := strings.CutPrefix(hash, "!")
	switch {
	case !r.args.Lock.Given || isLocked == r.args.Lock.Value:
	case !isLocked:
		hash = "!" + hash
	case strings.Trim(unlocked, "!") == "":
		r.warn(r.Name + " stays locked, since it has no password to unlock; give password, or empty_password: True")
	default:
		hash = strings.TrimLeft(hash, "!")
	}
	return hash, err
}
