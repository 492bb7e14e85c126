// Package mine keeps the values that minions offer to one another.
//
// The gateway passes minions' requests to Service.Write and Service.Get. Get checks the master's mine_get and each
// entry's allow_tgt. Runners read the entries directly, through Table.
package mine

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/sync/semaphore"

	"brine/internal/config"
	"brine/jobs"
	"brine/master/internal/events"
	"brine/master/internal/fleet"
	"brine/master/internal/keys"
	"brine/master/internal/pillars"
	"brine/master/internal/store"
	"brine/proto"
	"brine/transport"
)

const (
	// maxReads and maxWrites bound the requests at work. Writes mostly wait for a commit that they share.
	maxReads, maxWrites = 4, 64
	// maxUnsent bounds the bytes of the pages of more than one record that are in memory.
	maxUnsent = 128 << 20
	// maxBacklog is the most unsent replies, of any kind, that a minion may have when it asks.
	maxBacklog = 2 * proto.FileWindow
	drainPoll  = 10 * time.Millisecond
)

// Entry is a row of the store's table.
type Entry struct {
	Offer   proto.MineEntry `msgpack:"offer"`
	Updated time.Time       `msgpack:"updated"`
}

// Table returns the entries in a store. A key is store.OwnedBy and the entry's name.
func Table(rows store.Store) store.Table[Entry] {
	return store.Table[Entry]{Store: rows, Name: store.Mine}
}

// Config is what a Service needs.
type Config struct {
	Store    store.Store
	Fleet    *fleet.Fleet
	Keys     *keys.Registry
	Pillars  *pillars.Service
	Events   *events.Bus
	Settings func() *config.Master
	// Log should be throttled.
	Log zerolog.Logger
}

// Service answers minions. Its methods never block.
type Service struct {
	Config
	table                 store.Table[Entry]
	reads, writes, unsent *semaphore.Weighted
	// reading and writing have the ids of the minions that are being served.
	reading, writing sync.Map
}

// New returns a service. It starts no goroutine.
func New(config Config) *Service {
	return &Service{
		Config: config, table: Table(config.Store),
		reads: semaphore.NewWeighted(maxReads), writes: semaphore.NewWeighted(maxWrites),
		unsent: semaphore.NewWeighted(maxUnsent),
	}
}

func fault(format string, args ...any) error {
	return proto.Refuse(proto.CodeMineFault, fmt.Sprintf(format, args...))
}

func busy(reason string) proto.Encoded {
	return proto.Encode(proto.Refuse(proto.CodeUnavailable, reason))
}

func (s *Service) refusal(id jobs.MinionID, err error) proto.Encoded {
	if refusal, ok := errors.AsType[*proto.Refusal](err); ok {
		return proto.Encode(refusal)
	}
	s.Log.Error().Err(err).Str("minion", string(id)).Msg("cannot serve the mine")
	return busy("the master cannot use its store now")
}

// Write changes the entries of the link's minion. done is called once that has been tried.
func (s *Service) Write(link *transport.MinionLink, request *transport.Request, asked *proto.MineWrite, done func()) {
	id := link.Session().Minion
	if _, already := s.writing.LoadOrStore(id, true); already {
		request.Reply(busy("this minion's mine is being written already"))
		return
	}
	go func() {
		reply := busy("the link has ended")
		if s.writes.Acquire(link.Context(), 1) == nil {
			reply = proto.Encode(&proto.Ack{})
			if err := s.write(link.Context(), link.Session(), asked); err != nil {
				reply = s.refusal(id, err)
			}
			s.writes.Release(1)
		}
		s.writing.Delete(id)
		done()
		request.Reply(reply)
	}()
}

// Get replies with a page of what the link's minion may read.
func (s *Service) Get(link *transport.MinionLink, request *transport.Request, asked *proto.MineGet) {
	id, ctx := link.Session().Minion, link.Context()
	if link.UnsentReplies() > maxBacklog {
		request.Reply(busy("this minion has not read its earlier replies"))
		return
	}
	if _, already := s.reading.LoadOrStore(id, true); already {
		request.Reply(busy("this minion is reading the mine already"))
		return
	}
	go func() {
		reply := busy("the link has ended")
		if s.reads.Acquire(ctx, 1) == nil {
			if page, err := s.page(ctx, id, asked); err != nil {
				reply = s.refusal(id, err)
			} else {
				reply = proto.Encode(page)
			}
			s.reads.Release(1)
		}
		// Do this before the reply, since the next request may come as soon as that is sent.
		s.reading.Delete(id)
		size := int64(len(reply.Body))
		if size <= proto.ChunkSize {
			request.Reply(reply)
			return
		}
		if !s.unsent.TryAcquire(size) {
			request.Reply(busy("the master is sending many large answers from the mine"))
			return
		}
		defer s.unsent.Release(size)
		request.Reply(reply)
		for link.UnsentReplies() > 0 && ctx.Err() == nil {
			time.Sleep(drainPoll)
		}
	}()
}
