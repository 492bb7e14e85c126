// Package syndic implements both ends of the link between a syndic, which is the master of a site, and its upper
// master.
//
// On the upper master, the gateway calls Open for each syndic that says hello. The Session (session*.go) takes the
// syndic's minion list, and attaches each minion to the dispatcher through a route over the syndic's link. The
// dispatcher then treats these minions like any others.
//
// On the syndic, Load returns the Site (site*.go), and Run connects it. The Site stores each forwarded job as a job of
// its own before it runs it, so that it runs at most once. The results stay pending, also across a restart, until the
// upper master has acknowledged them. The minions' events and local jobs go up in the same way.
package syndic

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/rs/zerolog"

	"brine/jobs"
	"brine/master/internal/dispatch"
	"brine/master/internal/events"
	"brine/master/internal/fleet"
	"brine/master/internal/keys"
	"brine/proto"
	"brine/transport"
)

var errNoRoster = errors.New("the syndic has yet to list its minions")

// SessionConfig is what a Session needs.
type SessionConfig struct {
	Fleet      *fleet.Fleet
	Keys       *keys.Registry
	Dispatcher *dispatch.Dispatcher
	Intake     *events.Intake
	// Log should be throttled, since a syndic can cause its lines at will.
	Log zerolog.Logger
}

// Session is the upper master's end of one link to a syndic.
type Session struct {
	SessionConfig
	link    *transport.MinionLink
	id      jobs.MinionID
	journal jobs.JournalID
	outbox  *outbox
	// listed is set once the whole minion list has arrived.
	listed atomic.Bool

	// mu is held while a page of the minion list is processed.
	mu sync.Mutex
	// offered has the answer to each minion that the syndic has listed. It is nil before the first page.
	offered map[jobs.MinionID]keys.Adoption
	routes  map[jobs.MinionID]*route
	leftOut leftOut
}

// Open begins a session with a syndic that has said hello. It may block on the store.
func Open(config SessionConfig, link *transport.MinionLink, hello *proto.Hello) (*Session, error) {
	if err := config.Keys.MarkSyndic(link); err != nil {
		return nil, err
	}
	s := &Session{
		SessionConfig: config, link: link, id: link.Session().Minion, journal: hello.Journal,
		outbox: &outbox{publish: link.Publish}, routes: map[jobs.MinionID]*route{},
	}
	// Until now its key looked like a minion's, so jobs may be queued for it.
	if err := config.Dispatcher.Withdraw([]jobs.MinionID{s.id}); err != nil {
		return nil, err
	}
	go s.watchLink()
	return s, nil
}

// Handle answers the requests that only a syndic makes, and reports false for any other. It does not block.
func (s *Session) Handle(request *transport.Request) bool {
	switch message := request.Message.(type) {
	case *proto.Roster:
		go func() {
			notice, err := s.takeRoster(message)
			if err != nil {
				// The next link begins the list again.
				s.link.Close(err)
			}
			reply(request, &proto.RosterTaken{Notice: notice}, err)
		}()
	case *proto.SiteStarted:
		all := newPendingAck(request)
		for _, id := range message.Minions {
			if s.speaksFor(id) {
				s.Dispatcher.Started(id, message.Job, all.add())
			}
		}
		all.done(nil)
	case *proto.SiteReports:
		s.takeReports(request, message.Reports)
	case *proto.Room:
		s.takeRoom(request, message)
	case *proto.SiteEvent:
		s.takeEvent(request, message)
	case *proto.SiteOutput:
		if s.speaksFor(message.Minion) && s.Dispatcher.Output(message.Minion, &message.Output) {
			reply(request, &proto.Ack{}, nil)
		} else {
			reply(request, proto.Refuse(proto.CodeNotFound, "nobody is following that job"), nil)
		}
	default:
		return false
	}
	return true
}

func (s *Session) speaksFor(id jobs.MinionID) bool { return s.Keys.SyndicOf(id) == s.id }

func (s *Session) takeEvent(request *transport.Request, sent *proto.SiteEvent) {
	switch {
	case !s.listed.Load():
		reply(request, nil, errNoRoster)
	case !s.speaksFor(sent.Minion):
		reply(request, proto.Refuse(proto.CodeForbidden, "this syndic does not speak for that minion"), nil)
	default:
		s.Intake.Take(sent.Minion, &sent.Event, func(answer proto.Message) { reply(request, answer, nil) })
	}
}

// takeReports stores results. It also acknowledges those that it must drop, so that the syndic stops sending them.
func (s *Session) takeReports(request *transport.Request, reports []proto.SiteReport) {
	if !s.listed.Load() {
		reply(request, nil, errNoRoster)
		return
	}
	all := newPendingAck(request)
	for i := range reports {
		id, report := reports[i].Minion, &reports[i].Report
		if !s.speaksFor(id) {
			s.logDropped(id, report.Job, fmt.Errorf("%s does not speak for that minion", s.id))
			continue
		}
		done := all.add()
		s.Dispatcher.Report(id, s.link, report, func(err error) {
			if errors.Is(err, dispatch.ErrNotTarget) {
				s.logDropped(id, report.Job, err)
				err = nil
			}
			done(err)
		})
	}
	all.done(nil)
}

func (s *Session) logDropped(id jobs.MinionID, job jobs.Key, reason error) {
	s.Log.Warn().Str("syndic", string(s.id)).Str("minion", string(id)).Stringer("jid", job).
		Str("reason", reason.Error()).Msg("dropped a result from a syndic")
}

func reply(request *transport.Request, answer proto.Message, err error) {
	if err != nil {
		answer = proto.Refuse(proto.CodeUnavailable, "the upper master cannot store that now")
	}
	request.Reply(proto.Encode(answer))
}

// pendingAck acknowledges a request that has several parts, once all of them are stored. Its creator calls add for
// each part, and then done once itself.
type pendingAck struct {
	request *transport.Request
	left    atomic.Int64
	failure atomic.Pointer[error]
}

func newPendingAck(request *transport.Request) *pendingAck {
	t := &pendingAck{request: request}
	t.failure.Store(new(error))
	t.left.Store(1)
	return t
}

func (t *pendingAck) add() (done func(error)) {
	t.left.Add(1)
	return t.done
}

func (t *pendingAck) done(err error) {
	if err != nil {
		t.failure.Store(&err)
	}
	if t.left.Add(-1) == 0 {
		reply(t.request, &proto.Ack{}, *t.failure.Load())
	}
}

// route is the dispatch.Link of one minion behind a syndic.
type route struct {
	session *Session
	minion  jobs.MinionID
}

func (r *route) Publish(message proto.Encoded) { r.session.outbox.add(r.minion, message) }
func (r *route) Context() context.Context      { return r.session.link.Context() }
func (r *route) Close(reason error)            { r.session.link.Close(reason) }
func (r *route) ID() proto.LinkID              { return r.session.link.ID() }
