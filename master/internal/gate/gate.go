// Package gate decides who may use the master's API. Every handler needs a
// Principal, and only this package can make one that is valid.
package gate

import (
	"context"
	"net"

	"brine/internal/api"
	"brine/internal/localsock"
)

// Principal is an operator who has passed the gate.
type Principal interface {
	// Name is for logs, events and the job's record.
	Name() string
	passed()
}

type localUser string

func (u localUser) Name() string { return string(u) }
func (localUser) passed()        {}

type callerKey struct{}

// Identify records who made a connection, for the requests that come over it.
func Identify(ctx context.Context, conn net.Conn) context.Context {
	caller, err := localsock.Identify(conn)
	if err != nil {
		return ctx
	}
	return context.WithValue(ctx, callerKey{}, caller)
}

// Admit lets in root and the master's own user, and nobody else.
func Admit(ctx context.Context) (Principal, error) {
	caller, known := ctx.Value(callerKey{}).(localsock.Caller)
	switch {
	case !known:
		return nil, api.Errorf(api.CodeDenied, "the master cannot tell who you are")
	case !caller.Privileged:
		return nil, api.Errorf(api.CodeDenied, "%s may not use the master: run this as root or as the master's user", caller.Name)
	default:
		return localUser(caller.Name), nil
	}
}
