package syndic

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"brine/jobs"
	"brine/proto"
)

const (
	// linger is how long a message waits for copies to other minions, so that they can be sent as one.
	linger = time.Millisecond
	// idBytes bounds the ids in a small message. It then fits in one record of the transport, and later messages
	// cannot overtake it.
	idBytes = proto.ChunkSize / 2
	// smallBody is the largest message that is compared by content. Larger ones are compared by address.
	smallBody = 1 << 10
)

// outbox merges the copies of a message for many minions into a few Relay messages for their syndic.
type outbox struct {
	publish func(proto.Encoded)

	// flushing keeps one flush from overtaking another.
	flushing sync.Mutex
	mu       sync.Mutex
	waiting  map[messageKey]*messageGroup
}

// messageKey is equal for copies of one message.
type messageKey struct {
	kind    proto.Kind
	content string
	start   *byte
}

type messageGroup struct {
	message proto.Encoded
	minions []jobs.MinionID
}

func (o *outbox) add(id jobs.MinionID, message proto.Encoded) {
	key := messageKey{kind: message.Kind}
	if len(message.Body) <= smallBody {
		key.content = string(message.Body)
	} else {
		key.start = &message.Body[0]
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.waiting == nil {
		o.waiting = map[messageKey]*messageGroup{}
		time.AfterFunc(linger, o.flush)
	}
	if o.waiting[key] == nil {
		o.waiting[key] = &messageGroup{message: message}
	}
	o.waiting[key].minions = append(o.waiting[key].minions, id)
}

func (o *outbox) flush() {
	o.flushing.Lock()
	defer o.flushing.Unlock()
	o.mu.Lock()
	waiting := o.waiting
	o.waiting = nil
	o.mu.Unlock()

	var relays []*proto.Relay
	for _, each := range waiting {
		relays = append(relays, each.relays()...)
	}
	// Jobs are sent in the order of their submission, and before any cancel or follow that refers to them.
	slices.SortStableFunc(relays, func(a, b *proto.Relay) int {
		switch {
		case a.Job != nil && b.Job != nil:
			return cmp.Compare(a.Job.Key.ID, b.Job.Key.ID)
		case a.Job != nil:
			return -1
		case b.Job != nil:
			return +1
		default:
			return 0
		}
	})
	for _, relay := range relays {
		o.publish(proto.Encode(relay))
	}
}

func (p *messageGroup) relays() (relays []*proto.Relay) {
	envelope := p.message.Envelope(0)
	_, message, _ := proto.Decode(append(envelope[:], p.message.Body...))
	var model proto.Relay
	switch message := message.(type) {
	case *proto.Job:
		model.Job = message
	case *proto.Cancel:
		model.Cancel = message
	case *proto.Follow:
		model.Follow = message
	default:
		return nil
	}
	const idOverhead = 16
	room := 0
	for _, id := range p.minions {
		if room <= 0 {
			// A large job is repeated as seldom as the limit on fields allows.
			relays, room = append(relays, new(model)), max(idBytes, len(p.message.Body)/2)
		}
		last := relays[len(relays)-1]
		last.Minions, room = append(last.Minions, id), room-len(id)-idOverhead
	}
	return relays
}
