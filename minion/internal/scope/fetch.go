package scope

import (
	"cmp"
	"context"
	"fmt"

	"brine/internal/language/pillar"
	"brine/internal/value"
	"brine/proto"
)

// LateGrains knows of the grains that arrive after the minion has started.
type LateGrains interface {
	// Late names them.
	Late() []string
	// AwaitResolve returns once DNS has given the host's name, or failed to.
	AwaitResolve(ctx context.Context)
}

func isHeld(err error) bool { return proto.Refused(err, proto.CodePillarHeld) }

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
	request := &proto.PillarRequest{SaltEnv: minion.SaltEnv, PillarEnv: minion.PillarEnv, Grains: grains}
	if o.LateGrains != nil {
		request.Late = o.LateGrains.Late()
	}
	reply, err := o.Master(ctx, request)
	if isHeld(err) {
		// Ask for the pillar of the approved grains, and discard it. The wrappers around Master see it pass,
		// and so learn of new secrets and of a blackout even while the real pillar is held back.
		request.ByApproved = true
		if _, err := o.Master(ctx, request); err != nil {
			o.Log.Warn().Err(err).Msg("cannot learn the secrets and the blackout of a pillar that is held")
		}
	}
	if isHeld(err) || proto.Refused(err, proto.CodePillarFault) {
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("cannot get the pillar from the master: %w", err)
	}
	fetched, ok := reply.(*proto.Pillar)
	if !ok {
		return nil, fmt.Errorf("the master replied with a %T for the pillar", reply)
	}
	return fetched, nil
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
