package spool

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"brine/proto"
)

// retryWait is the pause after a fault that only an operator can fix. It also limits a pause that the master asks for.
const retryWait = 30 * time.Second

// Master sends a request until it is answered, as uplink.Uplink.Call does.
type Master func(context.Context, proto.Message) (proto.Message, error)

// Start has the events sent in order, one at a time, until ctx ends. There is a goroutine only while some wait.
func (s *Spool) Start(ctx context.Context, master Master) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.run = func() { s.sendAll(ctx, master) }
	s.wake()
}

// Wait is called after Start's context has ended, and returns once nothing is being sent.
func (s *Spool) Wait() {
	s.mu.Lock()
	s.run = nil
	s.mu.Unlock()
	s.running.Wait()
}

// wake starts the sending if it is needed. The caller holds the lock.
func (s *Spool) wake() {
	if s.run != nil && !s.sending {
		s.sending = true
		s.running.Go(s.run)
	}
}

func (s *Spool) sendAll(ctx context.Context, master Master) {
	for ctx.Err() == nil {
		oldest, found, err := s.oldest()
		if found {
			err = s.send(ctx, master, oldest)
		} else if err == nil {
			return
		}
		if err != nil && ctx.Err() == nil {
			s.log.Error().Err(err).Msg("cannot send the spooled events")
			pause(ctx, retryWait)
		}
	}
}

func (s *Spool) send(ctx context.Context, master Master, oldest entry) error {
	path := s.path(oldest.number)
	data, err := os.ReadFile(path)
	var event proto.Event
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return err
	case len(data) > 0 && data[0] > format:
		return fmt.Errorf("%s has format %d, which only a newer Brine reads: upgrade, or delete it", path, data[0])
	case len(data) == 0 || data[0] != format || proto.Unmarshal(data[1:], &event) != nil:
		s.log.Error().Str("file", path).Msg("a spooled event is damaged or gone, and is lost")
		return s.remove(oldest)
	}
	for {
		reply, err := master(ctx, &event)
		if later, isLater := reply.(*proto.EventLater); isLater {
			pause(ctx, min(later.Wait, retryWait))
			continue
		}
		if refusal, refused := errors.AsType[*proto.Refusal](err); refused && refusal.Code == proto.CodeForbidden {
			s.log.Error().Str("tag", event.Tag).Str("reason", refusal.Reason).Msg("the master refused an event")
		} else if err != nil {
			return err
		}
		return s.remove(oldest)
	}
}

func pause(ctx context.Context, length time.Duration) {
	select {
	case <-time.After(length):
	case <-ctx.Done():
	}
}
