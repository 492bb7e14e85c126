package pillars

import (
	"context"
	"errors"
	"time"

	"brine/internal/language/pillar"
	"brine/internal/value"
	"brine/jobs"
	"brine/proto"
	"brine/transport"
)

const (
	// maxUnsent bounds the bytes of the replies of more than one record that are in memory.
	maxUnsent = 8 * proto.MaxPillar
	// maxBacklog is the most unsent replies, of any kind, that a minion may have when it asks.
	maxBacklog = 2 * proto.FileWindow
	drainPoll  = 10 * time.Millisecond
)

func busy(reason string) *proto.Refusal { return proto.Refuse(proto.CodeUnavailable, reason) }

// Answer replies to a PillarRequest with the pillar of the link's session. It never blocks.
func (s *Service) Answer(link *transport.MinionLink, request *transport.Request, asked *proto.PillarRequest) {
	id := link.Session().Minion
	if link.UnsentReplies() > maxBacklog {
		request.Reply(proto.Encode(busy("this minion has not read its earlier replies")))
		return
	}
	if _, already := s.asking.LoadOrStore(id, true); already {
		request.Reply(proto.Encode(busy("this minion's pillar is being rendered already")))
		return
	}
	go func() {
		ctx := link.Context()
		reply, held, err := s.prepare(ctx, id, asked)
		if err != nil {
			reply = proto.Encode(s.refusal(ctx, id, err))
		} else if s.Confirm != nil {
			if refusal := s.Confirm(link.Session()); refusal != nil {
				reply = proto.Encode(refusal)
			}
		}
		if held == 0 {
			// Do this before the reply, since the next request may come as soon as that is sent.
			s.asking.Delete(id)
			request.Reply(reply)
			return
		}
		request.Reply(reply)
		for link.UnsentReplies() > 0 && ctx.Err() == nil {
			time.Sleep(drainPoll)
		}
		s.unsent.Release(held)
		s.asking.Delete(id)
	}()
}

// prepare renders the reply, and returns how many bytes of s.unsent it has acquired for it. A small reply never waits
// for a large one. A large one that does not fit in memory is parked on disk.
func (s *Service) prepare(
	ctx context.Context, id jobs.MinionID, asked *proto.PillarRequest,
) (reply proto.Encoded, held int64, err error) {
	s.parked.drop(id, nil)
	for {
		var lacking int64
		err = s.inSlot(ctx, func() error {
			message, err := s.render(ctx, id, asked)
			if err != nil {
				return err
			}
			reply = proto.Encode(message)
			size := int64(len(reply.Body))
			if size <= max(proto.ChunkSize, held) {
				return nil
			}
			if s.unsent.TryAcquire(size - held) {
				held = size
			} else if reply = s.park(id, asked, reply.Body); reply.Body == nil {
				lacking = size
			}
			return nil
		})
		if lacking == 0 {
			return reply, held, err
		}
		// It fits neither in memory nor on disk. Wait for the memory, and then render it again.
		s.unsent.Release(held)
		if s.unsent.Acquire(ctx, lacking) != nil {
			return reply, 0, context.Cause(ctx)
		}
		held = lacking
	}
}

// park writes a pillar to disk, and returns the reply that tells the minion to read it from there. The reply is empty
// if it cannot be parked.
func (s *Service) park(id jobs.MinionID, asked *proto.PillarRequest, encoded []byte) proto.Encoded {
	if !asked.MayPark {
		return proto.Encoded{}
	}
	ticket, err := s.parked.put(s.Settings().StateDir(), id, encoded)
	if err != nil {
		s.noisy.Warn().Err(err).Str("minion", string(id)).
			Msg("cannot park a large pillar, so it waits for others to be sent")
		return proto.Encoded{}
	}
	return proto.Encode(&proto.Pillar{Ticket: ticket, Size: int64(len(encoded))})
}

func (s *Service) refusal(ctx context.Context, id jobs.MinionID, err error) *proto.Refusal {
	if refusal, ok := errors.AsType[*proto.Refusal](err); ok {
		return refusal
	}
	if held, ok := errors.AsType[*pillar.HeldError](err); ok {
		s.noisy.Warn().Str("minion", string(id)).Str("reason", held.Error()).
			Msg("a pillar waits for grains to be approved")
		return proto.Refuse(proto.CodePillarHeld, held.Error())
	}
	return proto.Refuse(proto.CodePillarFault, s.explain(ctx, id, err).Error())
}

func (s *Service) render(ctx context.Context, id jobs.MinionID, asked *proto.PillarRequest) (*proto.Pillar, error) {
	if unpackMap(asked.Grains) == nil {
		return nil, errors.New("the grains are malformed")
	}
	grains, err := s.Approvals.Judge(id, asked.Grains, asked.Late)
	if err != nil {
		s.noisy.Error().Err(err).Str("minion", string(id)).Msg("cannot look up a minion's approved grains")
		return nil, busy("the master cannot look up the approved grains")
	}
	if asked.ByApproved {
		grains.Claimed = nil
	}
	settings := s.Settings()
	data, err := s.open(settings).Render(ctx, withMastersEnv(settings, pillar.Minion{
		ID: string(id), Grains: grains.Trusted, Claims: grains.Claimed,
		SaltEnv: asked.SaltEnv, PillarEnv: asked.PillarEnv,
	}))
	if err != nil {
		return nil, err
	}
	opts := settings.RunOpts()
	if settings.PillarEnv != "" {
		opts.Set("pillarenv", value.Text(settings.PillarEnv))
	}
	forRuns, err := value.Pack(opts)
	return &proto.Pillar{
		Data: data, Settings: forRuns, Merging: settings.PillarMerging, MergeLists: settings.PillarMergeLists,
	}, err
}

// TakeLate approves the grains that a new minion has from DNS or extensions. It refuses a second call for a minion
// while one is running.
func (s *Service) TakeLate(id jobs.MinionID, grains *proto.Grains) error {
	if _, already := s.judging.LoadOrStore(id, true); already {
		return errors.New("the minion's earlier grains are being looked at")
	}
	defer s.judging.Delete(id)
	_, err := s.Approvals.Judge(id, grains.Packed, grains.Late)
	return err
}

// unpackMap returns nil unless packed holds a map.
func unpackMap(packed []byte) *value.Map {
	unpacked, _ := value.Unpack(packed)
	entries, _ := unpacked.(*value.Map)
	return entries
}
