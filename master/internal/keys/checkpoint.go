package keys

import (
	"sync"

	"brine/crypto"
	"brine/master/internal/fleet"
	"brine/master/internal/store"
	"brine/proto"
	"brine/transport"
)

// Checkpoint delays one link's requests for files and pillar until the database has confirmed its key. Another master
// may have withdrawn the key, and a master that is cut off would never learn of that. The zero value is ready.
type Checkpoint struct {
	mu sync.Mutex
	// waiting is bounded by the transport's limit on a link's unanswered requests.
	waiting []heldRequest
	// checking is set while a goroutine works on waiting.
	checking bool
}

type heldRequest struct {
	request *transport.Request
	serve   func()
}

// IfStillAccepted calls serve if the session's key is still accepted after every change that was stored before the
// request came. Otherwise it refuses the request. Requests are served in order. It never blocks, and serve must not
// either.
func (r *Registry) IfStillAccepted(at *Checkpoint, session *crypto.Session, request *transport.Request, serve func()) {
	if r.Node == nil {
		// A single master closes the link at the moment that it withdraws the key.
		serve()
		return
	}
	at.mu.Lock()
	defer at.mu.Unlock()
	at.waiting = append(at.waiting, heldRequest{request, serve})
	if !at.checking {
		at.checking = true
		go r.check(at, session)
	}
}

// IsAccepted reports whether a session's key is accepted, taking into account every change that is already stored.
func (r *Registry) IsAccepted(session *crypto.Session) (bool, error) {
	if r.stream == nil {
		// Wait for a change that is stored but not yet applied.
		r.commitMu.Lock()
		defer r.commitMu.Unlock()
	} else if err := r.Sync(); err != nil {
		return false, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	key := r.keys[session.Minion]
	return key != nil && key.State == store.Accepted && key.Claim.Key == session.Key, nil
}

func (r *Registry) check(at *Checkpoint, session *crypto.Session) {
	for group := at.take(); len(group) > 0; group = at.take() {
		refusal := r.Confirm(session)
		for _, held := range group {
			if refusal != nil {
				held.request.Reply(proto.Encode(refusal))
			} else {
				held.serve()
			}
		}
	}
}

// Confirm refuses a session whose key another master may have withdrawn. Outside a cluster it returns nil,
// because there the link is closed together with the change.
func (r *Registry) Confirm(session *crypto.Session) *proto.Refusal {
	if r.Node == nil {
		return nil
	}
	switch accepted, err := r.IsAccepted(session); {
	case err != nil:
		return proto.Refuse(proto.CodeUnavailable, store.ErrUnavailable.Error())
	case !accepted:
		return proto.Refuse(proto.CodeForbidden, fleet.ErrKeyWithdrawn.Error())
	default:
		return nil
	}
}

func (at *Checkpoint) take() (group []heldRequest) {
	at.mu.Lock()
	defer at.mu.Unlock()
	group, at.waiting = at.waiting, nil
	at.checking = len(group) > 0
	return group
}
