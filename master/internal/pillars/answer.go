package pillars

import (
	"context"
	"errors"
	"time"

	"brine/internal/pillar"
	"brine/internal/value"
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

func busy(reason string) proto.Encoded {
	return proto.Encode(proto.Refuse(proto.CodeUnavailable, reason))
}

// Answer replies to a PillarRequest with the pillar of the link's session. It never blocks.
func (s *Service) Answer(link *transport.MinionLink, request *transport.Request, asked *proto.PillarRequest) {
	id := link.Session().Minion
	if link.UnsentReplies() > maxBacklog {
		request.Reply(busy("this minion has not read its earlier replies"))
		return
	}
	if _, already := s.asking.LoadOrStore(id, true); already {
		request.Reply(busy("this minion's pillar is being rendered already"))
		return
	}
	go func() {
		ctx := link.Context()
		var reply proto.Encoded
		var held int64
		err := s.inSlot(ctx, func() error {
			message, err := s.render(ctx, string(id), asked)
			if err != nil {
				return err
			}
			if reply = proto.Encode(message); len(reply.Body) > proto.ChunkSize {
				if held = int64(len(reply.Body)); !s.unsent.TryAcquire(held) {
					reply, held = busy("the master is sending many large pillars"), 0
				}
			}
			return nil
		})
		if err != nil {
			reply = proto.Encode(proto.Refuse(proto.CodePillarFault, s.explain(ctx, id, err).Error()))
		}
		if held == 0 {
			// First, since the next request may come as soon as the reply has left.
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

func (s *Service) render(ctx context.Context, id string, asked *proto.PillarRequest) (*proto.Pillar, error) {
	grains := unpackMap(asked.Grains)
	if grains == nil {
		return nil, errors.New("the grains are malformed")
	}
	settings := s.config()
	data, err := s.open(settings).Render(ctx, pillar.Minion{ID: id, Grains: grains, SaltEnv: asked.SaltEnv, PillarEnv: asked.PillarEnv})
	if err != nil {
		return nil, err
	}
	forRuns, err := value.Pack(settings.RunOpts())
	return &proto.Pillar{Data: data, Settings: forRuns, Merging: settings.PillarMerging, MergeLists: settings.PillarMergeLists}, err
}

// unpackMap returns nil unless packed holds a map.
func unpackMap(packed []byte) *value.Map {
	unpacked, _ := value.Unpack(packed)
	entries, _ := unpacked.(*value.Map)
	return entries
}
