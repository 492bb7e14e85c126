package gateway

import (
	"errors"
	"fmt"
	"sync/atomic"

	"brine/jobs"
	"brine/master/internal/dispatch"
	"brine/master/internal/fileserver"
	"brine/master/internal/keys"
	"brine/master/internal/syndic"
	"brine/proto"
	"brine/transport"
)

// largeFleet is the number of minions from which the master delays the acknowledgements that can wait.
const largeFleet = 256

// conversation serves one link. Its requests come from one goroutine.
type conversation struct {
	*Gateway
	link         *transport.MinionLink
	greeted      bool
	fileRequests *fileserver.Queue
	checkpoint   keys.Checkpoint
	// delaysAcks is set in a large fleet, where acknowledgements would be a third of all writes.
	delaysAcks bool
	// heldStart publishes the minion's start event, while that waits for the minion to fill its mine.
	heldStart atomic.Pointer[func()]
	// syndic is nil unless the link is a syndic's.
	syndic *syndic.Session
}

// handle serves a minion's request. It lists all that a minion may ask. The minion's id comes from the session, never
// from the message.
func (c *conversation) handle(request *transport.Request) {
	id := c.link.Session().Minion
	if hello, ok := request.Message.(*proto.Hello); ok && !c.greeted {
		if hello.Syndic || c.Keys.IsSyndic(id) {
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
		c.tellTime(request)
	case *proto.Started:
		if message.Claim != 0 {
			c.Dispatcher.Claim(id, message, c.acknowledge(request))
		} else {
			c.Dispatcher.Started(id, message.Job, c.acknowledge(request))
		}
	case *proto.Recap:
		c.Dispatcher.Recap(id, func(horizon jobs.Horizon, err error) {
			c.answer(request, &proto.Recap{Horizon: horizon}, err)
		})
	case *proto.Report:
		c.report(request, message)
	case *proto.Room:
		c.Dispatcher.Room(id, message, c.acknowledge(request))
	case *proto.Pinned:
		c.Fleet.Pinned(c.link, message.MasterKey)
		c.acknowledge(request)(nil)
	case *proto.Output:
		if c.Dispatcher.Output(id, message) {
			c.acknowledge(request)(nil)
		} else {
			request.Reply(proto.Encode(proto.Refuse(proto.CodeNotFound, "nobody is following that job")))
		}
	case *proto.Grains:
		c.takeGrains(request, message)
	case *proto.FileEnvs, *proto.FileStat, *proto.FileList, *proto.FileRead, *proto.StagedRead, *proto.StagedWrite,
		*proto.PillarRead:
		c.Keys.IfStillAccepted(&c.checkpoint, c.link.Session(), request, func() { c.fileRequests.Add(request) })
	case *proto.Event:
		c.Intake.Take(id, message, func(reply proto.Message) { request.Reply(proto.Encode(reply)) })
	case *proto.PillarRequest:
		c.Keys.IfStillAccepted(&c.checkpoint, c.link.Session(), request, func() {
			c.Pillars.Answer(c.link, request, message)
		})
	case *proto.MineWrite:
		c.Mine.Write(c.link, request, message, c.releaseStart)
	case *proto.MineGet:
		c.Mine.Get(c.link, request, message)
	default:
		c.refuse(request, proto.CodeForbidden, fmt.Errorf("a minion cannot send a %T here", message))
	}
}

func (c *conversation) welcome(request *transport.Request, hello *proto.Hello) {
	id := c.link.Session().Minion
	size := c.Fleet.Size()
	spread := c.Pillars.Spread(size)
	c.delaysAcks = size >= largeFleet
	c.Dispatcher.Attach(id, c.link, hello, func(horizon jobs.Horizon, err error) {
		if err != nil {
			c.acknowledge(request)(err)
			return
		}
		c.greet(hello)
		request.Reply(proto.Encode(&proto.Welcome{
			Now: c.Dispatcher.Now().UnixNano(), MasterKey: c.Keys.Master.Keyring()[0].Fingerprint(),
			PillarSpread: int64(spread), Horizon: &horizon,
		}))
		c.Log.Info().Str("minion", string(id)).Str("address", c.link.Address()).Str("version", hello.Version).
			Msg("minion attached")
	})
}

// tellTime answers a minion that reads the master's clock, on which the start-by times of jobs are.
func (c *conversation) tellTime(request *transport.Request) {
	request.Reply(proto.Encode(&proto.Time{Now: c.Dispatcher.Now().UnixNano()}))
}

// acknowledge returns a function that answers a request with an Ack, or with the refusal for an error.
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
	c.Counters.RefusedMinion(code)
	c.noisy.Warn().Str("minion", string(c.link.Session().Minion)).Str("reason", reason.Error()).
		Msg("refused a minion's request")
	request.Reply(proto.Encode(proto.Refuse(code, reason.Error())))
}
