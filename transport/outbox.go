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

// outbox is everything that waits to be written. Large messages go one at a
// time, and anything else goes ahead of their next chunk.
type outbox struct {
	owesBeat, owesProbe, owesEcho bool
	owedCredit                    int

	small, large []outgoing
	// These describe large[0].
	offered      bool
	sent, credit int
}

func (o *outbox) hasRecord() bool {
	return o.owesEcho || o.owesProbe || o.owesBeat || o.owedCredit > 0 || len(o.small) > 0 ||
		len(o.large) > 0 && (!o.offered || o.credit > 0)
}

// appendRecord takes the most urgent record out of the outbox, if there is one.
func (o *outbox) appendRecord(record []byte) []byte {
	switch {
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
		next := pop(&o.small)
		return append(append(append(record, recordMessage), next.envelope[:]...), next.body...)
	case len(o.large) > 0 && !o.offered:
		o.offered = true
		return binary.BigEndian.AppendUint32(append(record, recordOffer), uint32(o.large[0].size()))
	case len(o.large) > 0 && o.credit > 0:
		return o.appendChunk(append(record, recordChunk))
	default:
		return record
	}
}

func (o *outbox) appendChunk(record []byte) []byte {
	message := o.large[0]
	size := min(proto.ChunkSize, o.credit, message.size()-o.sent)
	from, to := o.sent, o.sent+size
	const split = proto.EnvelopeSize
	record = append(record, message.envelope[min(from, split):min(to, split)]...)
	record = append(record, message.body[max(from-split, 0):max(to-split, 0)]...)
	o.sent, o.credit = to, o.credit-size
	if o.sent == message.size() {
		pop(&o.large)
		o.offered, o.sent, o.credit = false, 0, 0
	}
	return record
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
