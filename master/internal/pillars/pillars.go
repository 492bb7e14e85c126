// Package pillars renders pillar on the master: for the minion that asks, for
// targets, and for operators.
package pillars

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/rs/zerolog"
	"golang.org/x/sync/semaphore"

	"brine/internal/config"
	"brine/internal/logging"
	"brine/internal/pillar"
	"brine/internal/render"
	"brine/internal/top"
	"brine/internal/value"
	"brine/jobs"
)

// minSlots keeps a few slow renders from holding up a small master's whole fleet.
const minSlots = 4

// Service is safe for any number of goroutines.
type Service struct {
	config func() *config.Master
	// noisy is for what one bad minion can cause at will.
	log, noisy zerolog.Logger
	templates  render.Cache
	// slots bounds the renders at work, and unsent the bytes of the large replies that wait.
	slots, unsent *semaphore.Weighted
	// asking has the ids of the minions that are being answered.
	asking sync.Map

	// visiting lets one Visit at a time have known.
	visiting *semaphore.Weighted
	known    *cache
}

// New returns a service of the configuration that is in force at each request.
func New(settings func() *config.Master, log zerolog.Logger) *Service {
	return &Service{
		config: settings, log: log, noisy: logging.Throttled(log),
		slots:  semaphore.NewWeighted(int64(max(minSlots, 2*runtime.GOMAXPROCS(0)))),
		unsent: semaphore.NewWeighted(maxUnsent), visiting: semaphore.NewWeighted(1),
	}
}

func (s *Service) open(settings *config.Master) *pillar.Tree {
	return pillar.Open(pillar.Options{
		Settings: &settings.States, Opts: settings.Opts(), Nodegroups: settings.Nodegroups, Cache: &s.templates, Log: s.log,
	})
}

// inSlot runs work when it is its turn. A panic fails that work alone.
func (s *Service) inSlot(ctx context.Context, work func() error) (err error) {
	if s.slots.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	defer s.slots.Release(1)
	defer func() {
		if cause := recover(); cause != nil {
			s.noisy.Error().Str("panic", fmt.Sprintf("%T", cause)).Str("stack", string(debug.Stack())).Msg("rendering a pillar panicked")
			err = errors.New("a fault in Brine; the log of the master has the details")
		}
	}()
	return work()
}

// explain logs why a pillar cannot be rendered, and returns what the minion, or whoever targets it, may know.
func (s *Service) explain(ctx context.Context, id jobs.MinionID, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	s.noisy.Error().Str("minion", string(id)).Str("reason", pillar.WithoutValues(err)).Msg("cannot render a pillar")
	return fmt.Errorf("cannot render the pillar of %s: %s. On the master, `ctl run pillar.show_pillar %s` says more", id, pillar.Summary(err), id)
}

// Show returns a minion's pillar for an operator. The error may quote any pillar file.
func (s *Service) Show(ctx context.Context, minion pillar.Minion) (data value.Value, err error) {
	err = s.inSlot(ctx, func() error {
		packed, err := s.open(s.config()).Render(ctx, minion)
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
		entries, err = s.open(s.config()).Top(ctx, minion)
		return err
	})
	return entries, err
}
