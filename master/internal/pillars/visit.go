package pillars

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"brine/internal/config"
	"brine/internal/language/pillar"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/store"
)

const (
	// visitLimit bounds the time for all the pillars of one target.
	visitLimit = 2 * time.Minute
	// maxVisits bounds the visits at work, since each may fill a cache of its own.
	maxVisits = 8
	// maxCached bounds the bytes of the pillars that are kept for targets, with entrySize for each.
	maxCached = 64 << 20
	entrySize = 256
)

var errVisitLimit = fmt.Errorf("rendering the pillars for this target takes more than %v: "+
	"narrow it by id or grain, as in -C 'web* and I@tier:gold'", visitLimit)

// cache has rendered pillars, which are valid as long as the configuration, the files and the grains stay the same.
// One Visit fills it. After that it does not change, and later ones start from a copy.
type cache struct {
	settings *config.Master
	stamp    *pillar.Stamp

	mu      sync.Mutex
	pillars map[jobs.MinionID]cached
	size    int
}

type cached struct {
	// grains has the digests of the approved grains and of the claimed ones.
	grains [2][sha256.Size]byte
	pillar []byte
}

// Visit calls visit, from several goroutines, with the index of each minion and its current pillar, rendered by its
// approved grains. It skips the minions whose grains are not known. It stops when ctx ends or a pillar cannot be
// rendered, with an error that quotes no file.
func (s *Service) Visit(
	ctx context.Context, minions []store.Grains, visit func(at int, pillar *value.Map) error,
) error {
	ctx, cancel := context.WithTimeoutCause(ctx, visitLimit, errVisitLimit)
	defer cancel()
	// A visit of one minion comes from the mine, on a minion's request, and must not use up the operators' slots.
	if len(minions) > 1 {
		if s.visits.Acquire(ctx, 1) != nil {
			return context.Cause(ctx)
		}
		defer s.visits.Release(1)
	}
	approved, err := s.Approvals.Approved(minions)
	if err != nil {
		return err
	}
	tree, known, last := s.openCache(ctx)
	defer func() {
		// A visit of one minion must not replace the cache of a larger one that has ended meanwhile.
		if known.stamp = tree.Stamp(); !s.known.CompareAndSwap(last, known) && len(minions) > 1 {
			s.known.Store(known)
		}
	}()

	workers, working := errgroup.WithContext(ctx)
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for at, minion := range minions {
		if working.Err() != nil {
			break
		}
		workers.Go(func() error {
			packed, err := s.pillarOf(working, tree, known, minion, approved[at])
			if packed == nil {
				return err
			}
			return visit(at, unpackMap(packed))
		})
	}
	if err := workers.Wait(); err != nil {
		return err
	}
	return context.Cause(ctx)
}

// openCache opens the current pillar files, and returns a cache that starts with the last one's pillars if those are
// still valid.
func (s *Service) openCache(ctx context.Context) (tree *pillar.Tree, known, last *cache) {
	settings := s.Settings()
	tree, last = s.open(settings), s.known.Load()
	if last != nil && last.settings == settings && tree.Fits(ctx, last.stamp) {
		return tree, &cache{settings: settings, pillars: maps.Clone(last.pillars), size: last.size}, last
	}
	return s.open(settings), &cache{settings: settings, pillars: map[jobs.MinionID]cached{}}, last
}

func (s *Service) pillarOf(
	ctx context.Context, tree *pillar.Tree, known *cache, minion store.Grains, approved []byte,
) (packed []byte, err error) {
	digests := [2][sha256.Size]byte{sha256.Sum256(approved), sha256.Sum256(minion.Packed)}
	if packed = known.get(minion.ID, digests); packed != nil || len(approved) == 0 || len(minion.Packed) == 0 {
		return packed, nil
	}
	// The queue is served in order, so visits take turns, and half of the slots stay with the minions.
	if s.visitSlots.Acquire(ctx, 1) != nil {
		return nil, context.Cause(ctx)
	}
	defer s.visitSlots.Release(1)
	err = s.inSlot(ctx, func() error {
		trusted := s.Approvals.Weigh(approved, minion.Packed).Trusted
		packed, err = tree.Render(ctx, withMastersEnv(known.settings, pillar.Declared(string(minion.ID), trusted)))
		return err
	})
	if err != nil {
		return nil, s.explain(ctx, minion.ID, err)
	}
	known.put(minion.ID, cached{digests, packed})
	return packed, nil
}

func (c *cache) get(id jobs.MinionID, grains [2][sha256.Size]byte) []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	if entry := c.pillars[id]; entry.grains == grains {
		return entry.pillar
	}
	return nil
}

// put adds a pillar unless the cache is full. It evicts nothing, because a scan of the fleet would then push out each
// entry before its next use.
func (c *cache) put(id jobs.MinionID, entry cached) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if old, found := c.pillars[id]; found {
		c.size -= cap(old.pillar) + entrySize
		delete(c.pillars, id)
	}
	if size := c.size + cap(entry.pillar) + entrySize; size <= maxCached {
		c.pillars[id], c.size = entry, size
	}
}
