// Package gate decides who a caller is, and what they may do. Gate.Admit authenticates a request and returns a
// Principal. Every operator's call needs one, and only this package can make one that has any right.
//
// Ask the Principal before acting, and let Gate.Deny record and word a refusal:
//
//	if !p.Runs("cmd.run").Has(id) { return g.Deny(p, attempt, "run cmd.run on %s", id) }
//
// InnerFunctions finds the functions that a call runs in turn, which need rights too.
package gate

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"brine/internal/api"
	"brine/internal/config"
	"brine/internal/platform/localsock"
	"brine/master/internal/audit"
	"brine/master/internal/store"
)

const (
	// Cookie carries a session for clients that cannot set a header. It is honoured for GET only.
	Cookie = "session_id"
	// recheckInterval is how long a stream can outlast its caller's rights.
	recheckInterval = time.Second
)

var errRightsChanged = errors.New("the caller's rights have changed")

// Gate is safe for any number of goroutines.
type Gate struct {
	store    store.Store
	users    store.Table[user]
	tokens   store.Table[token]
	audit    *audit.Log
	policy   atomic.Pointer[policy]
	lifetime atomic.Int64
	logins   *logins
	issued   atomic.Int64
}

// New returns a gate that lets nobody in until it is configured.
func New(kept store.Store, log *audit.Log) *Gate {
	g := &Gate{
		store: kept, audit: log, logins: newLogins(),
		users:  store.Table[user]{Store: kept, Name: store.Users},
		tokens: store.Table[token]{Store: kept, Name: store.AccessTokens},
	}
	g.policy.Store(&policy{})
	return g
}

// Configure puts a configuration's roles in force. It returns the groups that this host does not have.
func (g *Gate) Configure(settings *config.Master) (unknownGroups []string, err error) {
	next, unknownGroups, err := compile(settings)
	if err != nil {
		return nil, err
	}
	if !next.sameAs(g.policy.Load()) {
		g.policy.Store(next)
	}
	g.lifetime.Store(int64(settings.TokenExpire))
	return unknownGroups, nil
}

type callerKey struct{}

// Identify records who made a connection to the local socket, for the requests that come over it.
func Identify(ctx context.Context, conn net.Conn) context.Context {
	caller, err := localsock.Identify(conn)
	if err != nil {
		return ctx
	}
	return context.WithValue(ctx, callerKey{}, caller)
}

// Address returns where a request came from, or "" for the local socket.
func Address(request *http.Request) string {
	host, _, _ := net.SplitHostPort(request.RemoteAddr)
	return host
}

// Attempt is the start of the record of a request whose caller is not known. It has
// the route and not the URL, which may hold a secret.
func Attempt(request *http.Request) store.Audit {
	return store.Audit{Action: "request", Subject: request.Pattern, Address: Address(request)}
}

// Admit recognises the caller of a request: by a token in its headers, or else by
// who is at the other end of the local socket.
func (g *Gate) Admit(request *http.Request) (Principal, error) {
	if secret := tokenOf(request); secret != "" {
		return g.AdmitToken(request, secret)
	}
	attempt := Attempt(request)
	caller, local := request.Context().Value(callerKey{}).(localsock.Caller)
	if !local {
		return Principal{}, g.audit.Refuse(attempt, audit.NoCredentials,
			api.Errorf(api.CodeUnauthenticated,
				"log in first, and send the token as `Authorization: Bearer TOKEN` or `X-Auth-Token: TOKEN`"))
	}
	policy, roles := g.policy.Load(), []string{config.AdminRole}
	if !caller.Privileged {
		roles = policy.rolesOf(caller.Groups)
	}
	if len(roles) == 0 {
		attempt.User, attempt.Via = caller.Name, viaSocket
		return Principal{}, g.audit.Refuse(attempt, audit.NoRole, api.Errorf(api.CodeDenied,
			"%s may not use the master: run this as root or as the master's user, or join a group in its group_roles",
			caller.Name))
	}
	p := policy.principal(caller.Name, viaSocket, roles)
	// Systems give the number of a deleted user to the next one, and people do so with the name.
	p.owner, p.permanent = fmt.Sprintf("unix:%d:%s", caller.ID, caller.Name), caller.Privileged
	return seated(request, p)
}

func tokenOf(request *http.Request) string {
	if scheme, secret, _ := strings.Cut(request.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(secret)
	}
	if secret := request.Header.Get("X-Auth-Token"); secret != "" {
		return secret
	}
	// A browser sends the cookie whichever page asks it to, so it must never change anything.
	if cookie, err := request.Cookie(Cookie); err == nil &&
		(request.Method == http.MethodGet || request.Method == http.MethodHead) {
		return cookie.Value
	}
	return ""
}

// Automation returns the principal of a part of the master that acts by itself, under a configured role.
func (g *Gate) Automation(name, role string) Principal {
	p := g.policy.Load().principal(name, viaMaster, []string{role})
	p.owner = "master:" + name
	return p
}

// Watch returns a context that ends once p's token is revoked or has expired, or its
// rights have changed. A call that lasts, such as a stream, runs under it.
func (g *Gate) Watch(ctx context.Context, p Principal) (context.Context, context.CancelFunc) {
	if p.permanent {
		return ctx, func() {}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		tick := time.NewTicker(recheckInterval)
		defer tick.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-tick.C:
				if !g.stillHolds(p) {
					cancel(errRightsChanged)
				}
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}

// Lapsed returns an error if a context from Watch has ended because its caller's rights have changed.
func Lapsed(ctx context.Context) error {
	if errors.Is(context.Cause(ctx), errRightsChanged) {
		return api.Errorf(api.CodeDenied,
			"the token has ended or the roles have changed during this call: make it again")
	}
	return nil
}

func (g *Gate) stillHolds(p Principal) bool {
	// No configuration changes what a user who is an administrator may do.
	if p.policy != g.policy.Load() && (p.account == nil || !p.IsAdmin()) {
		return false
	}
	return g.credentialsHold(p)
}

// credentialsHold reports whether the token or the password that p showed would still give the same roles.
func (g *Gate) credentialsHold(p Principal) bool {
	if p.account == nil {
		return true
	}
	if p.token != nil {
		if _, err := g.validToken(p.token.Hash); err != nil {
			return false
		}
	}
	now, err := g.users.Get(p.name)
	samePassword := now.passwordID() == p.account.passwordID()
	return err == nil && now.ID == p.account.ID && slices.Equal(now.Roles, p.account.Roles) && samePassword
}

// Deny records that p lacks the right to an action, and returns the error to give them.
func (g *Gate) Deny(p Principal, attempt store.Audit, format string, args ...any) error {
	refusal := api.Errorf(api.CodeDenied, format, args...)
	refusal.Message = p.name + " may not " + refusal.Message + ": ask an administrator for a role that allows it"
	return g.audit.Refuse(p.Sign(attempt), audit.NotAllowed, refusal)
}
