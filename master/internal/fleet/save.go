package fleet

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"brine/master/internal/store"
)

const (
	// savePause lets the minions of a storm share a commit.
	savePause = 250 * time.Millisecond
	saveRetry = 10 * time.Second
	// seenInterval bounds how stale "last seen" is after a crash of the master.
	seenInterval = 5 * time.Minute
)

func (f *Fleet) markUnsaved(m *member) {
	f.unsaved[m] = struct{}{}
	select {
	case f.unsavedSignal <- struct{}{}:
	default:
	}
}

// Run saves presence and grains until ctx ends, and then once more. Nothing
// waits for these writes: a minion says it all again when it next attaches.
func (f *Fleet) Run(ctx context.Context) {
	seen := time.NewTicker(seenInterval)
	defer seen.Stop()
	defer f.save()
	for {
		select {
		case <-ctx.Done():
			return
		case <-seen.C:
			f.touchConnected()
			continue
		case <-f.unsavedSignal:
		}
		pause := savePause
		if !f.save() {
			pause = saveRetry
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

func (f *Fleet) touchConnected() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, m := range f.members {
		if m.greeted {
			m.known.LastSeen = m.link.LastHeard()
			f.markUnsaved(m)
		}
	}
}

func (f *Fleet) save() bool {
	// Or a deletion could slip in, and this write would bring the minion back.
	f.deciding.RLock()
	defer f.deciding.RUnlock()
	batch, members := f.takeUnsaved()
	if len(members) == 0 {
		return true
	}
	err := f.Store.Commit(batch)
	if err == nil {
		return true
	}
	f.Log.Error().Err(err).Msg("cannot store the minions' presence and grains")
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, m := range members {
		m.grainsUnsaved = m.grains != nil
		f.markUnsaved(m)
	}
	return false
}

func (f *Fleet) takeUnsaved() (*store.Batch, []*member) {
	f.mu.Lock()
	defer f.mu.Unlock()
	members := slices.SortedFunc(maps.Keys(f.unsaved), func(a, b *member) int { return cmp.Compare(a.key.ID, b.key.ID) })
	clear(f.unsaved)
	batch := &store.Batch{}
	for _, m := range members {
		batch.Minions = append(batch.Minions, m.known)
		if m.grainsUnsaved {
			m.grainsUnsaved = false
			batch.Grains = append(batch.Grains, store.Grains{ID: m.key.ID, Packed: m.grains})
		}
	}
	return batch, members
}
