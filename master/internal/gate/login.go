package gate

import (
	"cmp"
	"errors"
	"net/http"

	"brine/internal/api"
	"brine/master/internal/audit"
	"brine/master/internal/store"
)

// AdmitPassword recognises a user for one request. Failures are rate-limited.
func (g *Gate) AdmitPassword(request *http.Request, name, password string) (Principal, error) {
	attempt := store.Audit{Action: "login", Via: viaPassword, Address: Address(request)}
	account, err := user{}, store.ErrNotFound
	if checkUserName(name) == nil {
		account, err = g.users.Get(name)
	} else {
		name = ""
	}
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return Principal{}, err
	}
	// A name that no account has is not recorded: it may be a password in the wrong field.
	attempt.User = account.Name
	// The key includes the account's id, so a new account inherits no failures or addresses from an earlier one of
	// that name.
	matches, err := g.logins.try(request.Context(), name+"/"+account.ID, attempt.Address, func() bool {
		return cmp.Or(account.Password, unmatchable()).matches(password)
	})
	if limited, ok := errors.AsType[*api.Error](err); ok {
		return Principal{}, g.audit.Refuse(attempt, audit.RateLimited, limited)
	}
	if err != nil {
		return Principal{}, err
	}
	// The account may have changed while this login waited its turn.
	if matches {
		checked := account.passwordID()
		if account, err = g.users.Get(name); err != nil && !errors.Is(err, store.ErrNotFound) {
			return Principal{}, err
		}
		matches = account.passwordID() == checked
	}
	if !matches {
		return Principal{}, g.audit.Refuse(attempt, audit.BadPassword,
			api.Errorf(api.CodeUnauthenticated, "the user name or the password is wrong"))
	}
	return seated(request, g.principalOf(&account, viaPassword, request))
}

func (g *Gate) principalOf(account *user, via string, request *http.Request) Principal {
	p := g.policy.Load().principal(account.Name, via, account.Roles)
	p.account, p.owner, p.address = account, "user:"+account.ID, Address(request)
	return p
}

// Login checks a password and starts a session.
func (g *Gate) Login(request *http.Request, login api.Login) (Principal, api.AccessToken, error) {
	p, err := g.AdmitPassword(request, login.Username, login.Password)
	if err != nil {
		return Principal{}, api.AccessToken{}, err
	}
	session, err := g.startSession(p)
	return p, session, err
}

func (g *Gate) startSession(p Principal) (api.AccessToken, error) {
	return g.issue(g.commit, p, "login", p.account, token{Kind: api.KindSession, PasswordID: p.account.passwordID()},
		g.sessionLifetime())
}

// Logout revokes the token that the caller showed.
func (g *Gate) Logout(p Principal) error {
	if p.token == nil {
		return api.Errorf(api.CodeInvalid, "there is no session to end: this call came without a token")
	}
	return g.commit(p, store.Audit{Action: "logout", Subject: p.token.name()}, g.tokens.Delete(p.token.Hash))
}

// committer stores changes to accounts together with their record.
type committer func(p Principal, record store.Audit, rows ...store.Row) error

// exclusively makes each change to an account read what the last one wrote. change must store
// through its argument, which fails once the lock is lost, and not through Gate.commit.
func exclusively[Result any](g *Gate, p Principal, change func(committer) (Result, error)) (result Result, err error) {
	err = g.store.Exclusively(store.AccountsLock, func(locked store.Commit) (err error) {
		// Check again, or a call that waited for the lock could make a token just after a new password ended the
		// others.
		if !g.credentialsHold(p) {
			return api.Errorf(api.CodeUnauthenticated,
				"nothing was changed, because your account changed meanwhile: log in again")
		}
		result, err = change(func(p Principal, record store.Audit, rows ...store.Row) error {
			return g.commitThrough(locked, p, record, rows)
		})
		return err
	})
	return result, err
}

// commit is the committer for changes that need no lock.
func (g *Gate) commit(p Principal, record store.Audit, rows ...store.Row) error {
	return g.commitThrough(g.store.Commit, p, record, rows)
}

func (g *Gate) commitThrough(commit store.Commit, p Principal, record store.Audit, rows []store.Row) error {
	batch := &store.Batch{Rows: rows, Audit: []store.Audit{audit.Complete(p.Sign(record), api.Allowed)}}
	// Any user can cause these records at will, and they are kept for long.
	switch {
	case p.IsAdmin():
	case record.Action == "token.create" || record.Action == "user.change":
		refusal := api.Errorf(api.CodeTooMany, "you have made too many tokens or passwords: try again in 10 seconds")
		if err := g.audit.RequireWithinLimit(batch.Audit[0], refusal); err != nil {
			return err
		}
	case !g.audit.WithinLimit(batch.Audit[0]):
		batch.Audit = nil
	}
	if err := commit(batch); err != nil {
		return api.Errorf(api.CodeUnavailable, "nothing was changed, because the master cannot write to its store: %v",
			err)
	}
	return nil
}
