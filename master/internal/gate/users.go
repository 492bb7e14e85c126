package gate

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode"

	"brine/internal/api"
	"brine/master/internal/store"
)

// Reactor is the name that reactions run under, which no user can have.
const Reactor = "reactor"

const (
	maxUserName = 128
	maxUsers    = 10_000
)

type user struct {
	Name string `msgpack:"name"`
	// ID is random, so that a later user of the same name inherits no token.
	ID    string   `msgpack:"id"`
	Roles []string `msgpack:"roles"`
	// Password is nil for an account that has only API tokens.
	Password *passwordHash `msgpack:"password,omitempty"`
	Created  time.Time     `msgpack:"created"`
}

func (u *user) describe() api.User {
	return api.User{Name: u.Name, Roles: u.Roles, HasPassword: u.Password != nil, Created: u.Created.UTC()}
}

// passwordID changes whenever the password is set.
func (u *user) passwordID() string {
	if u.Password == nil {
		return ""
	}
	return hex.EncodeToString(u.Password.Salt)
}

func checkUserName(name string) error {
	unfit := func(char rune) bool {
		return !unicode.IsLetter(char) && !unicode.IsDigit(char) && !strings.ContainsRune("._-@+", char)
	}
	if name == "" || len(name) > maxUserName || name[0] == '-' || name[0] == '.' || name == Reactor ||
		strings.ContainsFunc(name, unfit) {
		return api.Errorf(api.CodeInvalid, "a user's name has 1 to %d letters, digits and . _ - @ +, "+
			"does not start with - or ., and is not %q", maxUserName, Reactor)
	}
	return nil
}

func (g *Gate) checkRoles(roles []string) ([]string, error) {
	policy := g.policy.Load()
	if len(roles) == 0 {
		return nil, api.Errorf(api.CodeInvalid, "a user needs a role, such as viewer")
	}
	if at := slices.IndexFunc(roles, func(name string) bool { return policy.roles[name] == nil }); at >= 0 {
		return nil, api.Errorf(api.CodeInvalid,
			"there is no role %.80q: use admin or viewer, or add it to roles and reload the master", roles[at])
	}
	return slices.Compact(slices.Sorted(slices.Values(roles))), nil
}

func (g *Gate) findUser(name string) (user, error) {
	if err := checkUserName(name); err != nil {
		return user{}, err
	}
	account, err := g.users.Get(name)
	if errors.Is(err, store.ErrNotFound) {
		return account, api.Errorf(api.CodeNotFound, "there is no user %s: see `ctl user list`", name)
	}
	return account, err
}

// Users lists the accounts, by name.
func (g *Gate) Users(p Principal) ([]api.User, error) {
	if !p.IsAdmin() {
		return nil, g.Deny(p, store.Audit{Action: "user.list"}, "list users")
	}
	all, err := g.users.All("")
	listed := []api.User{}
	for _, account := range all {
		listed = append(listed, account.describe())
	}
	return listed, err
}

// AddUser makes an account.
func (g *Gate) AddUser(p Principal, request api.NewUser) (_ api.User, err error) {
	record := store.Audit{Action: "user.add", Subject: request.Name}
	if !p.IsAdmin() {
		return api.User{}, g.Deny(p, record, "add users")
	}
	account := user{Name: request.Name, ID: rand.Text(), Created: time.Now()}
	if err = checkUserName(account.Name); err == nil {
		account.Roles, err = g.checkRoles(request.Roles)
	}
	if err == nil && request.Password != "" {
		err = g.refuseAPIToken(p, record, "set a password")
	}
	if err == nil && request.Password != "" {
		account.Password, err = g.hashPassword(request.Password)
	}
	if err != nil {
		return api.User{}, err
	}
	return exclusively(g, p, func(commit committer) (api.User, error) {
		return g.storeNewUser(commit, p, record, account)
	})
}

func (g *Gate) storeNewUser(commit committer, p Principal, record store.Audit, account user) (api.User, error) {
	switch all, err := g.store.Rows(store.Users, ""); {
	case err != nil:
		return api.User{}, err
	case slices.ContainsFunc(all, func(row store.Row) bool { return row.Key == account.Name }):
		return api.User{}, api.Errorf(api.CodeConflict, "the user %s exists: change it with `ctl user set`",
			account.Name)
	case len(all) >= maxUsers:
		return api.User{}, api.Errorf(api.CodeConflict, "there are already %d users: delete some", len(all))
	}
	record.Detail = "roles: " + strings.Join(account.Roles, ", ")
	return account.describe(), commit(p, record, g.users.Put(account.Name, &account))
}

// ChangeUser gives an account other roles or another password. A new password ends its sessions and
// its API tokens: whoever knew the old one could have made those.
func (g *Gate) ChangeUser(
	p Principal, request *http.Request, name string, change api.UserChange,
) (_ api.User, err error) {
	record := store.Audit{Action: "user.change", Subject: name}
	switch {
	case !p.IsAdmin() && (!p.is(name) || change.Roles != nil):
		err = g.Deny(p, record, "change roles, or another user")
	case !p.IsAdmin() || p.is(name) && change.OldPassword != "":
		_, err = g.AdmitPassword(request, name, change.OldPassword)
	case change.Password != "":
		err = g.refuseAPIToken(p, record, "set a password")
	}
	if err != nil {
		return api.User{}, err
	}
	if change.Roles == nil && change.Password == "" {
		return api.User{}, api.Errorf(api.CodeInvalid, "give new roles or a new password")
	}
	return exclusively(g, p, func(commit committer) (api.User, error) {
		return g.storeChange(commit, p, record, name, change)
	})
}

func (g *Gate) storeChange(
	commit committer, p Principal, record store.Audit, name string, change api.UserChange,
) (api.User, error) {
	account, err := g.findUser(name)
	if err == nil && change.Roles != nil {
		account.Roles, err = g.checkRoles(change.Roles)
	}
	record.Detail = "roles: " + strings.Join(account.Roles, ", ")
	var rows []store.Row
	if err == nil && change.Password != "" {
		record.Detail += "; a new password"
		if account.Password, err = g.hashPassword(change.Password); err == nil {
			rows, err = g.deleteTokens(func(t token) bool { return t.User == name })
		}
	}
	if err != nil {
		return api.User{}, err
	}
	return account.describe(), commit(p, record, append(rows, g.users.Put(name, &account))...)
}

// DeleteUser removes an account and its tokens.
func (g *Gate) DeleteUser(p Principal, name string) error {
	record := store.Audit{Action: "user.delete", Subject: name}
	if !p.IsAdmin() {
		return g.Deny(p, record, "delete users")
	}
	_, err := exclusively(g, p, func(commit committer) (api.Empty, error) {
		if _, err := g.findUser(name); err != nil {
			return api.Empty{}, err
		}
		rows, err := g.deleteTokens(func(t token) bool { return t.User == name })
		if err != nil {
			return api.Empty{}, err
		}
		return api.Empty{}, commit(p, record, append(rows, g.users.Delete(name))...)
	})
	return err
}

func (g *Gate) deleteTokens(which func(token) bool) (deletions []store.Row, err error) {
	all, err := g.tokens.All("")
	for _, held := range all {
		if which(held) {
			deletions = append(deletions, g.tokens.Delete(held.Hash))
		}
	}
	return deletions, err
}
