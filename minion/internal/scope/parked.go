package scope

import (
	"cmp"
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"brine/minion/internal/fileclient"
	"brine/proto"
)

const (
	// parkedWindow is how many chunks of a parked pillar are asked for at once.
	parkedWindow = 8
	// fetchAttempts bounds the fetches of a pillar that the master parks and then loses, as by a restart.
	fetchAttempts = 3
)

// Collecting wraps master, to download a pillar that is too large for one message. The master keeps (parks) such a
// pillar and answers with a ticket. This must be the innermost wrapper: others would mistake that for an empty pillar.
func Collecting(master fileclient.Server) fileclient.Server {
	return func(ctx context.Context, request proto.Message) (proto.Message, error) {
		asked, isForPillar := request.(*proto.PillarRequest)
		if !isForPillar {
			return master(ctx, request)
		}
		offer := *asked
		offer.MayPark = true
		for attempt := 1; ; attempt++ {
			reply, err := master(ctx, &offer)
			if parked, ok := reply.(*proto.Pillar); ok && parked.Ticket != "" {
				reply, err = collect(ctx, master, parked)
			}
			if !proto.Refused(err, proto.CodeNotFound) || attempt == fetchAttempts {
				return reply, err
			}
		}
	}
}

func collect(ctx context.Context, master fileclient.Server, parked *proto.Pillar) (proto.Message, error) {
	encoded := make([]byte, parked.Size)
	readers, reading := errgroup.WithContext(ctx)
	readers.SetLimit(parkedWindow)
	for offset := int64(0); offset < parked.Size && reading.Err() == nil; offset += proto.FileChunk {
		readers.Go(func() error {
			part := encoded[offset:min(offset+proto.FileChunk, parked.Size)]
			reply, err := master(reading, &proto.PillarRead{Ticket: parked.Ticket, Offset: offset})
			if chunk, ok := reply.(*proto.FileData); err == nil && (!ok || copy(part, chunk.Data) != len(part)) {
				return errors.New("a part of it is missing")
			}
			return err
		})
	}
	if err := cmp.Or(readers.Wait(), ctx.Err()); err != nil {
		return nil, err
	}
	// If this is lost, the master drops the pillar a little later.
	_, _ = master(ctx, &proto.PillarRead{Ticket: parked.Ticket, Offset: parked.Size})
	fetched := &proto.Pillar{}
	if err := proto.Unmarshal(encoded, fetched); err != nil {
		return nil, err
	}
	return fetched, nil
}
