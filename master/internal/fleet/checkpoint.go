package fleet

import (
	"sync"

	"brine/crypto"
	"brine/master/internal/store"
	"brine/proto"
	"brine/transport"
)

// Checkpoint holds back one link's requests for files and pillar until the database has confirmed its key.
// Another master may have withdrawn the key, and one that is cut off would never hear of it. The zero value is ready.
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

// IfStillAccepted calls serve, in the order of these calls, if the session's key is accepted after every decision
// that came before the request. Otherwise it refuses the request. It never blocks, and serve must not.
func (f *Fleet) IfStillAccepted(at *Checkpoint, session *crypto.Session, request *transport.Request, serve func()) {
	if f.Node == nil {
		// A master that is alone closes the link as it withdraws the key.
		serve()
		return
	}
	at.mu.Lock()
	defer at.mu.Unlock()
	at.waiting = append(at.waiting, heldRequest{request, serve})
	if !at.checking {
		at.checking = true
		go f.check(at, session)
	}
}

func (f *Fleet) check(at *Checkpoint, session *crypto.Session) {
	for group := at.take(); len(group) > 0; group = at.take() {
		refusal := f.confirm(session)
		for _, held := range group {
			if refusal != nil {
				held.request.Reply(proto.Encode(refusal))
			} else {
				held.serve()
			}
		}
	}
}

// confirm returns nil if the database shows that a session's key is still accepted.
func (f *Fleet) confirm(session *crypto.Session) *proto.Refusal {
	switch holds, err := f.Holds(session); {
	case err != nil:
		return proto.Refuse(proto.CodeUnavailable, store.ErrUnavailable.Error())
	case !holds:
		return proto.Refuse(proto.CodeForbidden, errKeyWithdrawn.Error())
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
