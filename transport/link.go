package transport

import (
	"context"
	"sync"

	"brine/crypto"
	"brine/proto"
)

// link is what the two ends of a link have in common.
type link struct {
	id                proto.LinkID
	session           *crypto.Session
	requests, publish *peer

	ctx     context.Context
	cancel  context.CancelCauseFunc
	readers sync.WaitGroup
}

func (l *link) join(id proto.LinkID, session *crypto.Session, requests, publish *peer) {
	l.id, l.session, l.requests, l.publish = id, session, requests, publish
	l.ctx, l.cancel = context.WithCancelCause(context.Background())
	for _, p := range []*peer{requests, publish} {
		p.ctx, p.fail = l.ctx, l.Close
	}
}

// ID returns the link's id.
func (l *link) ID() proto.LinkID { return l.id }

// Session returns the session that the link is attached to.
func (l *link) Session() *crypto.Session { return l.session }

// Context ends with the link, and its cause says why.
func (l *link) Context() context.Context { return l.ctx }

// Close ends the link. Only the first reason counts.
func (l *link) Close(reason error) {
	l.cancel(reason)
	l.requests.close()
	l.publish.close()
}

// Wait returns why the link ended, once no more messages will be delivered.
func (l *link) Wait() error {
	<-l.ctx.Done()
	l.readers.Wait()
	return context.Cause(l.ctx)
}
