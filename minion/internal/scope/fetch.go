package scope

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"brine/internal/pillar"
	"brine/internal/value"
	"brine/proto"
)

const (
	// parkedWindow is how many chunks of a parked pillar are asked for at once.
	parkedWindow = 8
	// fetchAttempts bounds the fetches of a pillar that the master parks and then loses, as by a restart.
	fetchAttempts = 3
)

// LateGrains knows of the grains that arrive after the minion has started.
type LateGrains interface {
	// Late names them.
	Late() []string
	// AwaitResolve returns once DNS has given the host's name, or failed to.
	AwaitResolve(ctx context.Context)
}

func refusedWith(err error, code proto.Code) bool {
	refusal, ok := errors.AsType[*proto.Refusal](err)
	return ok && refusal.Code == code
}

func isHeld(err error) bool { return refusedWith(err, proto.CodePillarHeld) }

// namedGrains returns the grains once DNS has answered. Until then a minion that has just started
// has only its short name, with which a template would be wrong and its pillar held.
func (o *Opener) namedGrains(ctx context.Context) *value.Map {
	if o.LateGrains != nil {
		o.LateGrains.AwaitResolve(ctx)
	}
	return o.Grains()
}

func (o *Opener) fetch(ctx context.Context, minion pillar.Minion) (*proto.Pillar, error) {
	if max(len(minion.SaltEnv), len(minion.PillarEnv)) > proto.MaxLabel {
		return nil, fmt.Errorf("the name of an environment has at most %d bytes", proto.MaxLabel)
	}
	grains, err := value.Pack(minion.Grains)
	if err = cmp.Or(err, proto.CheckGrains(grains)); err != nil {
		return nil, fmt.Errorf("cannot ask for the pillar: %w", err)
	}
	request := &proto.PillarRequest{SaltEnv: minion.SaltEnv, PillarEnv: minion.PillarEnv, Grains: grains, MayPark: true}
	if o.LateGrains != nil {
		request.Late = o.LateGrains.Late()
	}
	fetched, err := o.ask(ctx, request)
	for attempt := 1; refusedWith(err, proto.CodeNotFound) && attempt < fetchAttempts; attempt++ {
		fetched, err = o.ask(ctx, request)
	}
	if err != nil && !isHeld(err) && !refusedWith(err, proto.CodePillarFault) {
		return nil, fmt.Errorf("cannot get the pillar from the master: %w", err)
	}
	return fetched, err
}

func (o *Opener) ask(ctx context.Context, request *proto.PillarRequest) (*proto.Pillar, error) {
	reply, err := o.Master(ctx, request)
	fetched, ok := reply.(*proto.Pillar)
	switch {
	case err != nil:
		return nil, err
	case !ok:
		return nil, fmt.Errorf("it replied with a %T", reply)
	case fetched.Ticket != "":
		return o.collect(ctx, fetched)
	default:
		return fetched, nil
	}
}

// collect fetches a pillar that the master has parked.
func (o *Opener) collect(ctx context.Context, parked *proto.Pillar) (*proto.Pillar, error) {
	encoded := make([]byte, parked.Size)
	readers, reading := errgroup.WithContext(ctx)
	readers.SetLimit(parkedWindow)
	for offset := int64(0); offset < parked.Size && reading.Err() == nil; offset += proto.FileChunk {
		readers.Go(func() error {
			part := encoded[offset:min(offset+proto.FileChunk, parked.Size)]
			reply, err := o.Master(reading, &proto.PillarRead{Ticket: parked.Ticket, Offset: offset})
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
	_, _ = o.Master(ctx, &proto.PillarRead{Ticket: parked.Ticket, Offset: parked.Size})
	fetched := &proto.Pillar{}
	return fetched, proto.Unmarshal(encoded, fetched)
}

// checkPillarEnv keeps a call that names one environment from running with the pillar of another.
func checkPillarEnv(fetched *proto.Pillar, named string) error {
	settings, err := unpackMap(fetched.Settings)
	if env, fixed := settings.Get("pillarenv"); fixed && value.Str(env) != named {
		return fmt.Errorf("the master's configuration has pillarenv: %s, so a call cannot choose %.100q: "+
			"leave the argument out, or remove that key", value.Str(env), named)
	}
	return err
}
