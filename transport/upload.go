package transport

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"brine/proto"
)

const (
	// uploadAbove is the size past which results are sent in pieces.
	uploadAbove = 128 << 10
	// pieceTime is the target time for sending one piece. It bounds the work that a broken link loses, and how long
	// another result waits.
	pieceTime   = 2 * time.Second
	leastPiece  = briefMessage / 2
	mostPiece   = modestMessage / 2
	pieceGrowth = 16
)

// upload sends a request in pieces, from wherever an earlier link or process left off.
func (l *MasterLink) upload(ctx context.Context, request proto.Encoded) (proto.Message, error) {
	envelope, hash := request.Envelope(0), sha256.New()
	hash.Write(envelope[:])
	hash.Write(request.Body)
	whole := outgoing{envelope, request.Body}
	// The first piece is empty, and asks the master for the offset to resume from.
	piece := proto.Upload{Digest: [sha256.Size]byte(hash.Sum(nil)), Size: int64(whole.size())}
	for size := leastPiece; ; {
		began := time.Now()
		reply, err := l.exchange(ctx, proto.Encode(&piece))
		if proto.Refused(err, proto.CodeUnsupported) {
			return l.exchange(ctx, request)
		}
		progress, goesOn := reply.(*proto.Uploaded)
		if !goesOn {
			return reply, err
		}
		if progress.Offset >= piece.Size {
			err := fmt.Errorf("the master wants byte %d of a request of %d", progress.Offset, piece.Size)
			l.Close(err)
			return nil, ErrLinkDown
		}
		if sent := len(piece.Data); sent > 0 {
			growth := min(float64(pieceTime)/float64(max(time.Since(began), time.Microsecond)), pieceGrowth)
			size = min(max(int(growth*float64(sent)), leastPiece), mostPiece)
		}
		from := int(progress.Offset)
		to := min(from+size, whole.size())
		piece.Offset, piece.Data = progress.Offset, whole.appendPart(slices.Grow(piece.Data[:0], to-from), from, to)
	}
}

// takePiece answers a piece, or passes on the request that it completes.
func (l *MinionLink) takePiece(request *Request, piece *proto.Upload) {
	part, have, err := l.spool.add(l.session.Minion, piece)
	switch {
	case errors.Is(err, errBusy):
		request.Reply(proto.Encode(proto.Refuse(proto.CodeUnavailable, err.Error())))
	case err != nil:
		request.Reply(proto.Encode(proto.Refuse(proto.CodeUnsupported, "the master has no room for the pieces")))
	case have < piece.Size:
		request.Reply(proto.Encode(&proto.Uploaded{Offset: have}))
	default:
		request.release()
		digest := piece.Digest
		request.Message = nil
		l.readers.Go(func() { l.finishUpload(request, part, digest) })
	}
}

func (l *MinionLink) finishUpload(request *Request, part *part, digest [sha256.Size]byte) {
	data, release, err := l.load(part)
	if err == nil && sha256.Sum256(data) != digest {
		err = errors.New("the pieces have another digest")
	}
	if err != nil {
		// Pieces are not flushed to disk, so a crash may have damaged them.
		release()
		l.spool.finish(part, l.ctx.Err() == nil)
		request.Reply(proto.Encode(&proto.Uploaded{}))
		return
	}
	request.release = release
	// A request that is refused for now is kept, so that the next try costs no second upload.
	request.answered = func(refused bool) { l.spool.finish(part, !refused) }
	_, request.Message, err = proto.Decode(data)
	if err == nil && !(proto.Encoded{Kind: request.Message.Kind()}).CarriesResults() {
		err = fmt.Errorf("a %T was sent in pieces", request.Message)
	}
	if err != nil {
		release()
		l.spool.finish(part, true)
		l.Close(err)
		return
	}
	l.pass(request)
}

// takeSpooled passes on a huge message that came whole, and was written to the spool on its way.
func (l *MinionLink) takeSpooled(part *part) {
	l.readers.Go(func() {
		data, release, err := l.load(part)
		l.spool.finish(part, true)
		if err == nil {
			err = l.takeRequest(data, release)
		}
		if err != nil {
			release()
			l.Close(err)
		}
	})
}

// load waits for memory, and reads a message from the spool.
func (l *MinionLink) load(part *part) (data []byte, release func(), err error) {
	release = l.requests.budget.loaded.reserve(l.ctx, part.size)
	if err = l.ctx.Err(); err == nil {
		data, err = part.read()
	}
	return data, release, err
}
