package gate

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/http"
	"slices"
	"time"

	"brine/internal/api"
	"brine/master/internal/audit"
	"brine/master/internal/store"
)

const (
	// secretPrefix lets a scanner for leaked secrets recognise a token.
	secretPrefix = "brine_"
	nameLength   = 12
	maxLabel     = 200
	maxLifetime  = 3650 * 24 * time.Hour
	// maxPerUser bounds a user's tokens of each kind. Some clients log in for every command, so their oldest sessions
	// are deleted to make room. That is done once for every sweepEvery tokens.
	maxPerUser = 2000
	sweepEvery = 100
)

// token is stored under the SHA-256 hash of its secret, which is random and so needs no slow hash.
type token struct {
	Hash    string    `msgpack:"hash"`
	Kind    string    `msgpack:"kind"`
	User    string    `msgpack:"user"`
	UserID  string    `msgpack:"user_id"`
	Label   string    `msgpack:"label,omitempty"`
	Created time.Time `msgpack:"created"`
	Expires time.Time `msgpack:"expires"`
	// PasswordID ties a session to its password, since a login that is under way can outlast a change.
	PasswordID string `msgpack:"password_id,omitempty"`
}

func hashSecret(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

func (t *token) name() string  { return t.Hash[:nameLength] }
func (t *token) expired() bool { return !time.Now().Before(t.Expires) }

func (t *token) belongsTo(account *user) bool {
	return t.UserID == account.ID && (t.Kind != api.KindSession || t.PasswordID == account.passwordID())
}

func (t *token) describe() api.AccessToken {
	return api.AccessToken{
		Name: t.name(), Kind: t.Kind, User: t.User, Label: t.Label, Created: t.Created.UTC(), Expires: t.Expires.UTC(),
	}
}

func (g *Gate) sessionLifetime() time.Duration { return time.Duration(g.lifetime.Load()) }

func (g *Gate) validToken(hash string) (token, error) {
	held, err := g.tokens.Get(hash)
	if err == nil && held.expired() {
		return held, store.ErrNotFound
	}
	return held, err
}

// AdmitToken recognises the holder of a token.
func (g *Gate) AdmitToken(request *http.Request, secret string) (Principal, error) {
	var account user
	held, err := g.validToken(hashSecret(secret))
	if err == nil {
		account, err = g.users.Get(held.User)
	}
	if errors.Is(err, store.ErrNotFound) || err == nil && !held.belongsTo(&account) {
		attempt := Attempt(request)
		attempt.User = held.User
		return Principal{}, g.audit.Refuse(attempt, audit.BadToken,
			api.Errorf(api.CodeUnauthenticated, "the token is unknown, revoked or expired: log in again"))
	}
	if err != nil {
		return Principal{}, err
	}
	p := g.principalOf(&account, held.Kind+":"+held.name(), request)
	p.token = &held
	return seated(request, p)
}

// Session describes the token that the caller showed, if any.
func (p Principal) Session() (api.AccessToken, bool) {
	if p.token == nil {
		return api.AccessToken{}, false
	}
	return p.token.describe(), true
}

func (g *Gate) issue(
	commit committer, p Principal, action string, owner *user, fresh token, lifetime time.Duration,
) (api.AccessToken, error) {
	secret := secretPrefix + rand.Text() + rand.Text()
	fresh.Hash, fresh.User, fresh.UserID = hashSecret(secret), owner.Name, owner.ID
	fresh.Created = time.Now()
	fresh.Expires = fresh.Created.Add(lifetime)
	rows := []store.Row{g.tokens.Put(fresh.Hash, &fresh)}
	if g.issued.Add(1)%sweepEvery == 1 {
		stale, err := g.staleTokens()
		if err != nil {
			return api.AccessToken{}, err
		}
		rows = append(rows, stale...)
	}
	if err := commit(p, store.Audit{Action: action, Subject: fresh.name(), Detail: "a token for " + owner.Name},
		rows...); err != nil {
		return api.AccessToken{}, err
	}
	described := fresh.describe()
	described.Secret = secret
	return described, nil
}

// allTokens returns them newest first.
func (g *Gate) allTokens() ([]token, error) {
	all, err := g.tokens.All("")
	slices.SortFunc(all, func(a, b token) int { return b.Created.Compare(a.Created) })
	return all, err
}

func (g *Gate) staleTokens() (deletions []store.Row, err error) {
	all, err := g.allTokens()
	sessions := map[string]int{}
	for _, held := range all {
		if held.Kind == api.KindSession {
			sessions[held.UserID]++
		}
		if held.expired() || held.Kind == api.KindSession && sessions[held.UserID] > maxPerUser {
			deletions = append(deletions, g.tokens.Delete(held.Hash))
		}
	}
	return deletions, err
}

func (p Principal) is(name string) bool { return p.account != nil && p.account.Name == name }

func (p Principal) holds(t token) bool { return p.account != nil && p.account.ID == t.UserID }

// refuseAPIToken keeps an API token from making credentials, with which a thief could keep access after it is revoked.
func (g *Gate) refuseAPIToken(p Principal, attempt store.Audit, what string) error {
	if p.token == nil || p.token.Kind != api.KindAPI {
		return nil
	}
	return g.audit.Refuse(p.Sign(attempt), audit.NotAllowed, api.Errorf(api.CodeDenied,
		"%s may not %s with an API token: log in with a password, or use `ctl` on the master", p.name, what))
}

// IssueToken makes an API token. This is the only time that its secret is known.
func (g *Gate) IssueToken(p Principal, request api.AccessTokenRequest) (api.AccessToken, error) {
	if request.User == "" && p.account != nil {
		request.User = p.name
	}
	attempt := store.Audit{Action: "token.create", Subject: request.User}
	if err := g.refuseAPIToken(p, attempt, "make a token"); err != nil {
		return api.AccessToken{}, err
	}
	switch {
	case !p.IsAdmin() && !p.is(request.User):
		return api.AccessToken{}, g.Deny(p, attempt, "make a token for another user")
	case request.User == "":
		return api.AccessToken{}, api.Errorf(api.CodeInvalid,
			"name the user whom the token is for: see `ctl user list`")
	case len(request.Label) > maxLabel:
		return api.AccessToken{}, api.Errorf(api.CodeInvalid, "a label has at most %d bytes", maxLabel)
	case request.Lifetime <= 0 || request.Lifetime > api.SecondsOf(maxLifetime):
		return api.AccessToken{}, api.Errorf(api.CodeInvalid,
			"a token must expire after more than no time and at most ten years")
	}
	return exclusively(g, p, func(commit committer) (api.AccessToken, error) {
		return g.issueAPIToken(commit, p, request)
	})
}

func (g *Gate) issueAPIToken(commit committer, p Principal, request api.AccessTokenRequest) (api.AccessToken, error) {
	owner, err := g.findUser(request.User)
	if err != nil {
		return api.AccessToken{}, err
	}
	all, err := g.allTokens()
	if err != nil {
		return api.AccessToken{}, err
	}
	if all = slices.DeleteFunc(all, func(t token) bool {
		return t.User != owner.Name || t.Kind != api.KindAPI || t.expired()
	}); len(all) >= maxPerUser {
		return api.AccessToken{}, api.Errorf(api.CodeConflict, "%s already has %d API tokens: revoke some", owner.Name,
			len(all))
	}
	return g.issue(commit, p, "token.create", &owner, token{Kind: api.KindAPI, Label: request.Label},
		request.Lifetime.Duration())
}

// Tokens lists the caller's own valid tokens, or everyone's for an administrator.
func (g *Gate) Tokens(p Principal) ([]api.AccessToken, error) {
	all, err := g.allTokens()
	listed := []api.AccessToken{}
	for _, held := range all {
		if !held.expired() && (p.IsAdmin() || p.holds(held)) {
			listed = append(listed, held.describe())
		}
	}
	return listed, err
}

// RevokeToken deletes the token of that name.
func (g *Gate) RevokeToken(p Principal, name string) error {
	var found []token
	if _, err := hex.DecodeString(name); err == nil && len(name) == nameLength {
		if found, err = g.tokens.All(name); err != nil {
			return err
		}
	} else {
		// It may be the token's secret, given by mistake.
		name = ""
	}
	record := store.Audit{Action: "token.revoke", Subject: name}
	switch {
	case !p.IsAdmin() && (len(found) == 0 || !p.holds(found[0])):
		return g.Deny(p, record, "revoke a token that is not theirs")
	case len(found) == 0:
		return api.Errorf(api.CodeNotFound, "there is no token of that name: see `ctl token list`")
	}
	record.Detail = "a token of " + found[0].User
	return g.commit(p, record, g.tokens.Delete(found[0].Hash))
}
