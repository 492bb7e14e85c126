// Package pillars renders pillar on the master, with limits on the time and memory that this takes.
//
// Service.Answer serves a minion's request, Visit renders the pillars that a target needs, and Show and Top serve
// operators. Package internal/language/pillar does the rendering, by the grains that package approval trusts. A large
// pillar that does not fit in memory is parked: it waits on disk, encrypted, while its minion reads it in chunks.
package pillars

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/rs/zerolog"
	"golang.org/x/sync/semaphore"

	"brine/crypto"
	"brine/internal/config"
	"brine/internal/language/pillar"
	"brine/internal/language/render"
	"brine/internal/language/top"
	"brine/internal/platform/logging"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/approval"
	"brine/proto"
)

// minSlots keeps a few slow renders from holding up a small master's whole fleet.
const minSlots = 4

// Config is what a Service needs.
type Config struct {
	// Settings returns the configuration in force.
	Settings func() *config.Master
	// Approvals says which of a minion's grains its pillar may depend on.
	Approvals *approval.Book
	// Confirm, if set, is asked just before a pillar is sent, and may refuse. The request can have waited long
	// for a slot, while another master withdrew the key.
	Confirm func(*crypto.Session) *proto.Refusal
	Log     zerolog.Logger
}

// Service is safe for any number of goroutines.
type Service struct {
	Config
	// noisy is a throttled log, for errors that one minion can cause at will.
	noisy     zerolog.Logger
	templates render.Cache
	// slots bounds the renders at work, and unsent the bytes of the large replies that wait.
	slots, unsent *semaphore.Weighted
	// asking has the ids of the minions that are being answered, and judging of those in TakeLate.
	asking, judging sync.Map
	parked          parking

	// visits bounds the visits at work, and visitSlots the slots that they have between them.
	visits, visitSlots *semaphore.Weighted
	// known is the cache that the last Visit left.
	known atomic.Pointer[cache]
}

// New returns a service that renders by the configuration in force at each request.
func New(config Config) *Service {
	slots := int64(max(minSlots, 2*runtime.GOMAXPROCS(0)))
	return &Service{
		Config: config, noisy: logging.Throttled(config.Log),
		slots: semaphore.NewWeighted(slots), unsent: semaphore.NewWeighted(maxUnsent),
		visits: semaphore.NewWeighted(maxVisits), visitSlots: semaphore.NewWeighted(slots / 2),
	}
}

func (s *Service) open(settings *config.Master) *pillar.Tree {
	return pillar.Open(pillar.Options{
		Settings: &settings.States, Opts: settings.Opts(), Nodegroups: settings.Nodegroups, Cache: &s.templates, Log: s.Log,
	})
}

// Minion returns the input for rendering a minion's pillar, from the grains that it last sent. It takes any id, so
// that a pillar can be tried before its minion exists.
func (s *Service) Minion(id jobs.MinionID) (pillar.Minion, error) {
	grains, err := s.Approvals.Standing(id)
	if err != nil {
		return pillar.Minion{}, err
	}
	minion := pillar.Declared(string(id), grains.Trusted)
	minion.Claims = pillar.Declared(string(id), grains.Claimed).Grains
	return withMastersEnv(s.Settings(), minion), nil
}

// withMastersEnv lets the master's pillarenv win over whatever environment a minion names.
func withMastersEnv(settings *config.Master, minion pillar.Minion) pillar.Minion {
	minion.PillarEnv = cmp.Or(settings.PillarEnv, minion.PillarEnv)
	return minion
}

// inSlot runs work once a slot is free. A panic fails only that work.
func (s *Service) inSlot(ctx context.Context, work func() error) (err error) {
	if s.slots.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	defer s.slots.Release(1)
	defer func() {
		if cause := recover(); cause != nil {
			s.noisy.Error().Str("panic", fmt.Sprintf("%T", cause)).Str("stack", string(debug.Stack())).
				Msg("rendering a pillar panicked")
			err = errors.New("a fault in Brine; the log of the master has the details")
		}
	}()
	return work()
}

// explain logs why a pillar cannot be rendered, and returns an error that is safe to show to the minion, or to whoever
// targets it.
func (s *Service) explain(ctx context.Context, id jobs.MinionID, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	s.noisy.Error().Str("minion", string(id)).Str("reason", pillar.WithoutValues(err)).Msg("cannot render a pillar")
	return fmt.Errorf("cannot render the pillar of %s: %s. On the master, `ctl run pillar.show_pillar %s` says more",
		id, pillar.Summary(err), id)
}

// Show returns a minion's pillar for an operator. The error may quote any pillar file.
func (s *Service) Show(ctx context.Context, minion pillar.Minion) (data value.Value, err error) {
	err = s.inSlot(ctx, func() error {
		packed, err := s.open(s.Settings()).Render(ctx, minion)
		if err == nil {
			data, err = value.Unpack(packed)
		}
		return err
	})
	return data, err
}

// Top returns what the pillar's top files give to a minion. The error is as Show's.
func (s *Service) Top(ctx context.Context, minion pillar.Minion) (entries []top.Entry, err error) {
	err = s.inSlot(ctx, func() error {
		entries, err = s.open(s.Settings()).Top(ctx, minion)
		return err
	})
	return entries, err
}
