package api

import (
	"context"
	"errors"
	"net"
	"net/http/httptrace"
	"sync"
	"time"
)

// withdrawalWait is how long the master has to say what became of a request that was withdrawn.
const withdrawalWait = 5 * time.Second

// ErrNotSent means that a request was withdrawn before any of it had left.
var ErrNotSent = errors.New("the request was not sent")

// PostToOutcome is Post for a request whose caller has to learn whether it took effect. When ctx
// ends, it closes only the sending half of the connection. The master takes that for the caller's
// leaving, and still answers: with a refusal, or with the reply if it was too late to stop.
func PostToOutcome[Reply, Request any](
	ctx context.Context, c *Client, path string, request Request,
) (reply Reply, err error) {
	if ctx.Err() != nil {
		return reply, ErrNotSent
	}
	waiting, giveUp := context.WithCancelCause(context.WithoutCancel(ctx))
	defer giveUp(nil)
	w := &withdrawal{giveUp: giveUp}
	defer context.AfterFunc(ctx, w.begin)()
	return Post[Reply](httptrace.WithClientTrace(waiting, &httptrace.ClientTrace{GotConn: w.connected}), c, path,
		request)
}

type withdrawal struct {
	giveUp context.CancelCauseFunc

	mu    sync.Mutex
	conn  net.Conn
	begun bool
}

func (w *withdrawal) connected(info httptrace.GotConnInfo) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.conn = info.Conn; w.begun {
		_ = w.conn.Close()
	}
}

func (w *withdrawal) begin() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.begun = true
	switch {
	case w.conn == nil:
		w.giveUp(ErrNotSent)
	case closeWrite(w.conn):
		time.AfterFunc(withdrawalWait, func() { w.giveUp(context.Canceled) })
	default:
		w.giveUp(context.Canceled)
	}
}

// closeWrite closes the socket beneath TLS, since TLS's own close would wait behind a request that is being written.
func closeWrite(conn net.Conn) bool {
	if wrapper, wraps := conn.(interface{ NetConn() net.Conn }); wraps {
		return closeWrite(wrapper.NetConn())
	}
	halves, hasHalves := conn.(interface{ CloseWrite() error })
	return hasHalves && halves.CloseWrite() == nil
}
