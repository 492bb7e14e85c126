package transport

import (
	"encoding/binary"

	"brine/proto"
)

// outgoing is a message that is not sealed yet. Its body may be shared with other peers.
type outgoing struct {
	envelope [proto.EnvelopeSize]byte
	body     []byte
}

func (o outgoing) size() int { return len(o.envelope) + len(o.body) }

// appendPart appends the message's bytes from one offset up to another.
func (o outgoing) appendPart(data []byte, from, to int) []byte {
	const split = proto.EnvelopeSize
	data = append(data, o.envelope[min(from, split):min(to, split)]...)
	return append(data, o.body[max(from-split, 0):max(to-split, 0)]...)
}

func (o outgoing) appendWhole(record []byte) []byte {
	return o.appendPart(append(record, recordMessage), 0, o.size())
}

// outbox is everything that waits to be written, the most urgent first.
type outbox struct {
	owesBeat, owesProbe, owesEcho bool
	owedCredit                    int

	small []outgoing
	// delayed messages cause no write of their own. They leave with the next one, a heartbeat at the latest.
	delayed []outgoing
	// bulk is nil until it is needed, which on most connections is never.
	bulk *bulk
}

// bulk has the messages that keep to the link's pace.
type bulk struct {
	pace
	// Medium messages are sent whole. Large ones are sent one at a time, in chunks, and any other message takes
	// priority over the next chunk.
	medium, large []outgoing
	// These describe large[0].
	offered      bool
	sent, credit int
}

// add queues a message. If inOrder is set, none that fits in one record is overtaken.
func (o *outbox) add(message outgoing, inOrder bool) {
	size := message.size()
	if size <= urgentMessage || inOrder && size <= proto.ChunkSize {
		o.small = append(o.small, message)
		return
	}
	if o.bulk == nil {
		o.bulk = &bulk{}
	}
	b := o.bulk
	longWait := len(b.large) > 0 && b.large[0].size() > proto.Window
	if size <= briefMessage || longWait && size <= proto.ChunkSize {
		b.medium = append(b.medium, message)
	} else {
		b.large = append(b.large, message)
	}
}

func (o *outbox) length() int {
	if o.bulk == nil {
		return len(o.small)
	}
	return len(o.small) + len(o.bulk.medium) + len(o.bulk.large)
}

func (o *outbox) hasRecord() bool {
	return o.owesEcho || o.owesProbe || o.owesBeat || o.owedCredit > 0 || len(o.small) > 0 || o.bulk.hasRecord()
}

func (b *bulk) hasRecord() bool {
	return b != nil && !b.probed && (len(b.medium) > 0 || len(b.large) > 0 && (!b.offered || b.credit > 0))
}

// appendRecord takes the most urgent record out of the outbox, if there is one.
func (o *outbox) appendRecord(record []byte) []byte {
	switch {
	case len(o.delayed) > 0:
		return pop(&o.delayed).appendWhole(record)
	case o.owesEcho:
		o.owesEcho = false
		return append(record, recordEcho)
	case o.owesProbe:
		o.owesProbe = false
		return append(record, recordProbe)
	case o.owesBeat:
		o.owesBeat = false
		return append(record, recordBeat)
	case o.owedCredit > 0:
		record = binary.BigEndian.AppendUint32(append(record, recordCredit), uint32(o.owedCredit))
		o.owedCredit = 0
		return record
	case len(o.small) > 0:
		return pop(&o.small).appendWhole(record)
	case o.bulk.hasRecord():
		return o.bulk.appendRecord(record)
	default:
		return record
	}
}

func (b *bulk) appendRecord(record []byte) []byte {
	switch room := b.room(); {
	case room == 0:
		b.probed = true
		return append(record, recordProbe)
	case len(b.medium) > 0:
		b.spend(b.medium[0].size())
		return pop(&b.medium).appendWhole(record)
	case b.offered:
		return b.appendChunk(append(record, recordChunk), room)
	case b.large[0].size() <= min(b.limit, proto.ChunkSize):
		b.spend(b.large[0].size())
		return pop(&b.large).appendWhole(record)
	default:
		b.offered = true
		return binary.BigEndian.AppendUint32(append(record, recordOffer), uint32(b.large[0].size()))
	}
}

func (b *bulk) appendChunk(record []byte, room int) []byte {
	message := b.large[0]
	size := min(proto.ChunkSize, room, b.credit, message.size()-b.sent)
	record = message.appendPart(record, b.sent, b.sent+size)
	b.spend(size)
	b.sent, b.credit = b.sent+size, b.credit-size
	if b.sent == message.size() {
		pop(&b.large)
		b.offered, b.sent, b.credit = false, 0, 0
	}
	return record
}

func (o *outbox) takeCredit(credit int) {
	if o.bulk != nil {
		o.bulk.credit = min(o.bulk.credit+credit, proto.Window)
	}
}

// pop takes the first message, and lets go of the queue's memory when it is empty.
func pop(queue *[]outgoing) outgoing {
	first := (*queue)[0]
	(*queue)[0] = outgoing{}
	if *queue = (*queue)[1:]; len(*queue) == 0 {
		*queue = nil
	}
	return first
}
