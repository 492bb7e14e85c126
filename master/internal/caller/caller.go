// Package caller ties the master's work to whoever asked for it, through the
// context of the call. Gone says whether they still wait, and Notify tells them
// something that the answer has no place for.
package caller

import (
	"context"
	"errors"
	"net"
)

// ErrGone means that a call was given up before it had changed anything.
var ErrGone = errors.New("the caller has left or the master is stopping, so the call was given up and nothing was sent")

type (
	connKey    struct{}
	noticesKey struct{}
)

// On returns the context for the calls that come over conn.
func On(ctx context.Context, conn net.Conn) context.Context {
	for {
		wrapper, wraps := conn.(interface{ NetConn() net.Conn })
		if !wraps {
			return context.WithValue(ctx, connKey{}, conn)
		}
		conn = wrapper.NetConn()
	}
}

// Gone reports whether the call has ended. It asks the socket too, because a
// request that waited there is read a moment before the hang-up behind it.
func Gone(ctx context.Context) bool {
	conn, connected := ctx.Value(connKey{}).(net.Conn)
	return ctx.Err() != nil || connected && hungUp(conn)
}

// WithNotices returns a context whose notices go to tell.
func WithNotices(ctx context.Context, tell func(notice string)) context.Context {
	return context.WithValue(ctx, noticesKey{}, tell)
}

// Notify gives the caller one line of text, such as that a listing is not whole.
// Only the goroutine that serves the call may use it, and only before it answers.
func Notify(ctx context.Context, notice string) {
	if tell, listens := ctx.Value(noticesKey{}).(func(string)); listens {
		tell(notice)
	}
}
