package syndic

import (
	"context"
	"errors"
	"time"

	"brine/jobs"
	"brine/master/internal/store"
	"brine/proto"
	"brine/transport"
)

const (
	// askAbove is the size above which the site asks the upper master for room before it sends a result.
	askAbove = 1 << 20
	// roomPause is how often the site asks again while the upper master has no room for a result.
	roomPause = 5 * time.Second
)

// withRoom returns the reports that the upper master has room for now. The others are tried again later, and delay
// nothing meanwhile.
func (s *Site) withRoom(ctx context.Context, job *forwardedJob, reports []proto.SiteReport) (kept []proto.SiteReport) {
	for _, each := range reports {
		var err error
		if size := len(each.Report.Result.Return); size > askAbove {
			_, err = s.Uplink.Call(ctx, &proto.Room{Job: job.Upper, Size: int64(size), Minion: each.Minion})
		}
		switch {
		case proto.Refused(err, proto.CodeNoRoom):
			job.watcher.Keep(each.Minion, int64(len(each.Report.Result.Return)))
			time.AfterFunc(roomPause, func() { s.readAgain(job, each.Minion) })
		case proto.Refused(err, proto.CodeNotFound):
			job.watcher.Keep(each.Minion, 0)
			s.mu.Lock()
			delete(job.pending, each.Minion)
			s.mu.Unlock()
		default:
			kept = append(kept, each)
		}
	}
	return kept
}

// sendHeld tells the upper master which targets have results that this master has no room for.
func (s *Site) sendHeld(ctx context.Context, job *forwardedJob, targets []store.Target) {
	for i := range targets {
		if !targets[i].Delivery.State.Open() {
			continue
		}
		if size := s.Dispatcher.HeldSize(job.Local, targets[i].Minion); size > 0 {
			// If this message is lost, the dispatcher soon wakes the watcher for the target again.
			notice := &proto.Room{Job: job.Upper, Size: size, Minion: targets[i].Minion, Held: true}
			_, _ = s.Uplink.CallOnce(ctx, notice)
		}
	}
}

func (s *Site) readAgain(job *forwardedJob, id jobs.MinionID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	job.unread[id] = struct{}{}
	job.added.raise()
}

// takeRoom answers a syndic that asks for room for a result. If the syndic may not speak for the minion, the answer is
// yes, and the result is dropped when it comes.
func (s *Session) takeRoom(request *transport.Request, room *proto.Room) {
	if !s.speaksFor(room.Minion) {
		reply(request, &proto.Ack{}, nil)
		return
	}
	s.Dispatcher.Room(room.Minion, room, func(err error) {
		if refusal, refused := errors.AsType[*proto.Refusal](err); refused {
			reply(request, refusal, nil)
		} else {
			reply(request, &proto.Ack{}, err)
		}
	})
}
