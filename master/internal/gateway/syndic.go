package gateway

import (
	"errors"
	"fmt"

	"brine/master/internal/dispatch"
	"brine/master/internal/keys"
	"brine/master/internal/syndic"
	"brine/proto"
	"brine/transport"
)

// greetSyndic answers a hello that comes from a syndic, or with a syndic's key.
func (c *conversation) greetSyndic(request *transport.Request, hello *proto.Hello) {
	if !hello.Syndic {
		c.refuse(request, proto.CodeForbidden, errors.New("this key is a syndic's: to use it for a minion, "+
			"delete it and accept it again"))
		return
	}
	session, err := syndic.Open(syndic.SessionConfig{
		Fleet: c.Fleet, Keys: c.Keys, Dispatcher: c.Dispatcher, Intake: c.Intake, Log: c.noisy,
	}, c.link, hello)
	switch {
	case errors.Is(err, keys.ErrNoSyndics):
		c.refuse(request, proto.CodeForbidden, err)
	case err != nil:
		c.acknowledge(request)(err)
	default:
		c.syndic, c.greeted = session, true
		// The syndic has a lease and presence like a minion's, but neither jobs nor grains.
		c.welcome(request, &proto.Hello{Version: hello.Version, MasterKey: hello.MasterKey, Journal: dispatch.NoJournal})
	}
}

// handleSyndic serves a syndic's request. A syndic gets no files and no pillar.
func (c *conversation) handleSyndic(request *transport.Request) {
	switch message := request.Message.(type) {
	case *proto.Clock:
		c.tellTime(request)
	case *proto.Pinned:
		c.Fleet.Pinned(c.link, message.MasterKey)
		c.acknowledge(request)(nil)
	default:
		if !c.syndic.Handle(request) {
			c.refuse(request, proto.CodeForbidden, fmt.Errorf("a syndic cannot send a %T here", message))
		}
	}
}
