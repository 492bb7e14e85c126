package pillars

import (
	"context"
	"crypto/sha256"
	"fmt"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"brine/internal/config"
	"brine/internal/pillar"
	"brine/internal/value"
	"brine/jobs"
	"brine/master/internal/store"
)

const (
	// visitLimit bounds the time for all the pillars of one target.
	visitLimit = 2 * time.Minute
	// maxCached bounds the bytes of the pillars that are kept for targets, with entrySize for each.
	maxCached = 64 << 20
	entrySize = 256
)

// cache has pillars that hold as long as the configuration, the files and the grains do.
type cache struct {
	settings *config.Master
	stamp    *pillar.Stamp

	mu      sync.Mutex
	pillars map[jobs.MinionID]cached
	size    int
}

type cached struct {
	grains [sha256.Size]byte
	pillar []byte
}

// Visit calls visit, from several goroutines, with the place of each minion and its
// pillar as it is now. It passes over the minions whose grains are not known.
// A pillar that cannot be rendered ends it, with an error that quotes no file.
func (s *Service) Visit(
	ctx context.Context, minions []store.Grains, visit func(at int, pillar *value.Map) error,
) error {
	ctx, cancel := context.WithTimeoutCause(ctx, visitLimit,
		fmt.Errorf("rendering the pillars for this target takes more than %v: narrow it by id or grain, as in -C 'web* and I@tier:gold'", visitLimit))
	defer cancel()
	if s.visiting.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	defer s.visiting.Release(1)
	settings := s.config()
	tree := s.open(settings)
	if s.known == nil || s.known.settings != settings || !tree.Fits(ctx, s.known.stamp) {
		s.known, tree = &cache{settings: settings, pillars: map[jobs.MinionID]cached{}}, s.open(settings)
	}
	defer func() { s.known.stamp = tree.Stamp() }()

	workers, working := errgroup.WithContext(ctx)
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for at, minion := range minions {
		if working.Err() != nil {
			break
		}
		workers.Go(func() error {
			packed, err := s.pillarOf(working, tree, minion)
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

func (s *Service) pillarOf(ctx context.Context, tree *pillar.Tree, minion store.Grains) (packed []byte, err error) {
	digest := sha256.Sum256(minion.Packed)
	if packed = s.known.get(minion.ID, digest); packed != nil {
		return packed, nil
	}
	grains := unpackMap(minion.Packed)
	if grains == nil {
		return nil, nil
	}
	err = s.inSlot(ctx, func() error {
		packed, err = tree.Render(ctx, pillar.Declared(string(minion.ID), grains))
		return err
	})
	if err != nil {
		return nil, s.explain(ctx, minion.ID, err)
	}
	s.known.put(minion.ID, cached{digest, packed})
	return packed, nil
}

func (c *cache) get(id jobs.MinionID, grains [sha256.Size]byte) []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	if entry := c.pillars[id]; entry.grains == grains {
		return entry.pillar
	}
	return nil
}

// put keeps the first comers when it is full: a scan of the fleet would push out each entry before its next use.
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
