package fleet

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"brine/master/internal/store"
)

const (
	// savePause lets many minions that attach at once share a commit.
	savePause = 250 * time.Millisecond
	saveRetry = 2 * time.Second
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

// SaveFunc calls prepare, and then commits the batch that collect returns, unless that is nil.
// No key may be deleted in between. keys.Registry.SavePresence is the one that the master uses.
type SaveFunc func(prepare func() error, collect func() *store.Batch) error

// Run saves presence and grains until ctx ends, and then once more. Nothing waits for these writes, since a minion
// sends it all again when it next attaches.
func (f *Fleet) Run(ctx context.Context, save SaveFunc) {
	seen := time.NewTicker(seenInterval)
	defer seen.Stop()
	defer f.Save(save)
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
		if !f.Save(save) {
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
		if m.isHere() {
			m.known.LastSeen = cmp.Or(m.relay, m.link).LastHeard()
			f.markUnsaved(m)
		}
	}
}

// Save stores the presence and grains that have changed, and reports whether that worked.
func (f *Fleet) Save(save SaveFunc) bool {
	var members []*member
	err := save(f.keepFirstGrains, func() (batch *store.Batch) {
		batch, members = f.takeUnsaved()
		return batch
	})
	if err == nil {
		return true
	}
	f.Log.Error().Err(err).Msg("cannot store the minions' presence and grains")
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, m := range slices.AppendSeq(members, maps.Keys(f.unsaved)) {
		f.markUnsaved(m)
	}
	return false
}

// takeUnsaved returns the batch that saves the unsaved members, and those members.
func (f *Fleet) takeUnsaved() (*store.Batch, []*member) {
	f.mu.Lock()
	defer f.mu.Unlock()
	// Another master may have newer news of a minion that has moved there.
	maps.DeleteFunc(f.unsaved, func(m *member, _ struct{}) bool {
		moved := m.link == nil && m.relay == nil && f.elsewhere[m.key.ID] != nil
		if moved {
			m.grains = m.storedGrains
		}
		return moved || f.members[m.key.ID] != m
	})
	members := slices.SortedFunc(maps.Keys(f.unsaved), func(a, b *member) int { return cmp.Compare(a.key.ID, b.key.ID) })
	if clear(f.unsaved); len(members) == 0 {
		return nil, nil
	}
	batch := &store.Batch{}
	for _, m := range members {
		batch.Minions = append(batch.Minions, m.known)
		if m.lacksApproval() {
			// Its grains arrived after keepFirstGrains ran, so they wait for the next save.
			f.markUnsaved(m)
		} else if !bytes.Equal(m.grains, m.storedGrains) {
			batch.Grains = append(batch.Grains, store.Grains{ID: m.key.ID, Packed: m.grains})
		}
	}
	return batch, members
}
