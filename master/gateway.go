package master

import (
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"brine/crypto"
	"brine/jobs"
	"brine/master/internal/dispatch"
	"brine/master/internal/events"
	"brine/master/internal/fleet"
	"brine/master/internal/keys"
	"brine/master/internal/metrics"
	"brine/master/internal/mine"
	"brine/master/internal/pillars"
	"brine/master/internal/syndic"
	"brine/proto"
	"brine/transport"
)

// largeFleet is the number of minions from which the master delays the acknowledgements that can wait.
const largeFleet = 256

// gateway is all that a minion can reach. It implements transport.Authority.
type gateway struct {
	*fleet.Fleet
	keys       *keys.Registry
	pillars    *pillars.Service
	dispatcher *dispatch.Dispatcher
	files      *fileService
	intake     *events.Intake
	mine       *mine.Service
	counters   *metrics.Counters
	// noisy is for what a stranger or one bad minion can cause at will.
	log, noisy zerolog.Logger
}

// conversation serves one link. Its requests come from one goroutine.
type conversation struct {
	*gateway
	link         *transport.MinionLink
	greeted      bool
	fileRequests fileQueue
	checkpoint   keys.Checkpoint
	// delaysAcks is set in a large fleet, where they would be a third of all writes.
	delaysAcks bool
	// heldStart publishes the start event, if that waits for the mine.
	heldStart atomic.Pointer[func()]
	// syndic is nil for a minion.
	syndic *syndic.Session
}

func (g *gateway) Keyring() crypto.Keyring { return g.keys.Master.Keyring() }

func (g *gateway) Admit(applicant *crypto.Applicant, address string) (*proto.Refusal, <-chan struct{}) {
	refusal, decided := g.keys.Admit(applicant, address)
	g.counters.SignedIn(refusal)
	return refusal, decided
}

func (g *gateway) Attach(link *transport.MinionLink) (func(*transport.Request), *proto.Refusal) {
	if refusal := g.Fleet.Attach(link); refusal != nil {
		g.counters.RefusedMinion(refusal.Code)
		return nil, refusal
	}
	return (&conversation{gateway: g, link: link, fileRequests: fileQueue{fileService: g.files, link: link}}).handle, nil
}

func (g *gateway) Detach(link *transport.MinionLink, reason error) {
	id, heard := link.Session().Minion, link.LastHeard()
	g.Fleet.Detach(link, heard)
	if !errors.Is(reason, transport.ErrSilent) {
		// A link that was quiet between two heartbeats was reachable until it broke.
		heard = time.Now()
	}
	g.dispatcher.Detach(id, link, heard)
	if !errors.Is(reason, transport.ErrStopping) {
		g.log.Info().Str("minion", string(id)).Str("reason", reason.Error()).Msg("minion detached")
	}
}

func (g *gateway) Dropped(address string, reason error) {
	g.counters.RefusedMinion("unauthenticated")
	g.noisy.Warn().Str("address", address).Str("reason", reason.Error()).Msg("dropped an unauthenticated connection")
}

// handle is the closed table of what a minion may ask. Who asks is known from
// the session, never from the message.
func (c *conversation) handle(request *transport.Request) {
	id := c.link.Session().Minion
	if hello, ok := request.Message.(*proto.Hello); ok && !c.greeted {
		if hello.Syndic || c.keys.IsSyndic(id) {
			c.greetSyndic(request, hello)
			return
		}
		c.greeted = true
		c.welcome(request, hello)
		return
	}
	if !c.greeted {
		c.refuse(request, proto.CodeForbidden, errors.New("a link begins with a hello"))
		return
	}
	if c.syndic != nil {
		c.handleSyndic(request)
		return
	}
	switch message := request.Message.(type) {
	case *proto.Clock:
		request.Reply(proto.Encode(&proto.Time{Now: time.Now().UnixNano()}))
	case *proto.Started:
		if message.Claim != 0 {
			c.dispatcher.Claim(id, message, c.acknowledge(request))
		} else {
			c.dispatcher.Started(id, message.Job, c.acknowledge(request))
		}
	case *proto.Recap:
		c.dispatcher.Recap(id, func(horizon jobs.Horizon, err error) { c.answer(request, &proto.Recap{Horizon: horizon}, err) })
	case *proto.Report:
		c.report(request, message)
	case *proto.Room:
		c.dispatcher.Room(id, message, c.acknowledge(request))
	case *proto.Pinned:
		c.Pinned(c.link, message.MasterKey)
		c.acknowledge(request)(nil)
	case *proto.Output:
		if c.dispatcher.Output(id, message) {
			c.acknowledge(request)(nil)
		} else {
			request.Reply(proto.Encode(proto.Refuse(proto.CodeNotFound, "nobody is following that job")))
		}
	case *proto.Grains:
		c.takeGrains(request, message)
	case *proto.FileEnvs, *proto.FileStat, *proto.FileList, *proto.FileRead, *proto.StagedRead, *proto.StagedWrite,
		*proto.PillarRead:
		c.keys.IfStillAccepted(&c.checkpoint, c.link.Session(), request, func() { c.fileRequests.add(request) })
	case *proto.Event:
		c.intake.Take(id, message, func(reply proto.Message) { request.Reply(proto.Encode(reply)) })
	case *proto.PillarRequest:
		c.keys.IfStillAccepted(&c.checkpoint, c.link.Session(), request, func() { c.pillars.Answer(c.link, request, message) })
	case *proto.MineWrite:
		c.mine.Write(c.link, request, message, c.releaseStart)
	case *proto.MineGet:
		c.mine.Get(c.link, request, message)
	default:
		c.refuse(request, proto.CodeForbidden, fmt.Errorf("a minion cannot send a %T here", message))
	}
}

func (c *conversation) welcome(request *transport.Request, hello *proto.Hello) {
	id := c.link.Session().Minion
	size := c.Size()
	spread := c.pillars.Spread(size)
	c.delaysAcks = size >= largeFleet
	c.dispatcher.Attach(id, c.link, hello, func(horizon jobs.Horizon, err error) {
		if err != nil {
			c.acknowledge(request)(err)
			return
		}
		c.greet(hello)
		request.Reply(proto.Encode(&proto.Welcome{
			Now: time.Now().UnixNano(), MasterKey: c.keys.Master.Keyring()[0].Fingerprint(), PillarSpread: int64(spread), Horizon: &horizon,
		}))
		c.log.Info().Str("minion", string(id)).Str("address", c.link.Address()).Str("version", hello.Version).Msg("minion attached")
	})
}

func (c *conversation) acknowledge(request *transport.Request) func(error) {
	return func(err error) { c.answer(request, &proto.Ack{}, err) }
}

func (c *conversation) acknowledgeLater(request *transport.Request) func(error) {
	return func(err error) {
		if err != nil {
			c.answer(request, nil, err)
			return
		}
		request.AcknowledgeLater()
	}
}

// answer sends reply, or the refusal that err calls for.
func (c *conversation) answer(request *transport.Request, reply proto.Message, err error) {
	switch refusal, refused := errors.AsType[*proto.Refusal](err); {
	case err == nil:
		request.Reply(proto.Encode(reply))
	case refused:
		request.Reply(proto.Encode(refusal))
	case errors.Is(err, dispatch.ErrNotTarget):
		c.refuse(request, proto.CodeForbidden, err)
	default:
		request.Reply(proto.Encode(proto.Refuse(proto.CodeUnavailable, "the master cannot store that now")))
	}
}

func (c *conversation) refuse(request *transport.Request, code proto.Code, reason error) {
	c.counters.RefusedMinion(code)
	c.noisy.Warn().Str("minion", string(c.link.Session().Minion)).Str("reason", reason.Error()).Msg("refused a minion's request")
	request.Reply(proto.Encode(proto.Refuse(code, reason.Error())))
}
