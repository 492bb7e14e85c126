// Package secrets is what a minion knows to be secret, and the masking of all that it stores or sends.
//
// Functions, templates and requisites work with the true values. The masks sit at the four ways out: a job's
// result, its live output, events, and the log.
package secrets

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"brine/internal/secret"
	"brine/internal/value"
	"brine/jobs"
)

const (
	// Beyond these, the secrets that the latest pillar no longer has are forgotten, oldest first.
	maxRemembered      = 10_000
	maxRememberedBytes = 16 << 20

	// fetchPatience is how long after its start a fetch of the pillar holds up jobs.
	fetchPatience = 5 * time.Second
	// fetchPause is how long a pillar that could not be had is not asked for again.
	fetchPause = time.Minute
)

// Known is safe for any number of goroutines. A nil one knows no secret and learns none.
type Known struct {
	// HasPillar and Fetch are for Await, and are set before it is called. Fetch leads to Learn.
	HasPillar func() bool
	Fetch     func()

	// Grains, if set before the first job, returns the minion's grains: another map after each change.
	Grains func() *value.Map

	mask atomic.Pointer[secret.Mask]
	// searched is the grains that were last searched for secrets. ofGrains has all that were found, and grainSet is
	// its set.
	searched atomic.Pointer[value.Map]
	grainSet atomic.Pointer[secret.Set]
	file     *file

	mu   sync.Mutex
	keys secret.Keys
	// own has the secrets of the minion's pillars, and lent those of the running jobs' pillar=.
	own      memory
	ofGrains memory
	lent     map[jobs.Key]*memory
	// learnt is set by the first pillar. Until then, asked is when the last fetch began, and fetched is closed when it
	// ends.
	learnt  bool
	asked   time.Time
	fetched chan struct{}
}

// memory is some secrets, newest first.
type memory struct {
	values []string
	keys   secret.Keys
	set    *secret.Set
}

// add keeps the earlier ones too, since files and output still hold a secret that was replaced.
func (m *memory) add(keys secret.Keys, values []string) {
	var kept []string
	seen, size := map[string]bool{}, 0
	for at, text := range slices.Concat(values, m.values) {
		if at >= len(values) && (len(kept) >= maxRemembered || size >= maxRememberedBytes) {
			break
		}
		if !seen[text] {
			seen[text], kept, size = true, append(kept, text), size+len(text)
		}
	}
	if !slices.Equal(kept, m.values) || !slices.Equal(keys, m.keys) {
		m.values, m.keys, m.set = kept, keys, secret.NewSet(keys, kept)
	}
}

// Learn takes the secrets of a pillar that has arrived, by the keys that are now in force.
func (k *Known) Learn(keys secret.Keys, pillar *value.Map) {
	if k == nil {
		return
	}
	values := keys.Find(pillar)
	defer k.save()
	k.mu.Lock()
	defer k.mu.Unlock()
	k.keys, k.learnt = keys, true
	k.searched.Store(nil)
	k.own.add(keys, values)
	k.publish()
}

// Lend adds the secrets of a job's pillar=, or of what it has read from the mine. They are masked until Forget.
func (k *Known) Lend(job jobs.Key, pillar *value.Map) {
	if k == nil || pillar.Len() == 0 {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.lend(job, k.keys.Find(pillar))
}

// LendURLs takes the passwords of the URLs in a job's states, until Forget. An SLS may have them written out.
func (k *Known) LendURLs(job jobs.Key, states []*value.Map) {
	if k == nil {
		return
	}
	var passwords []string
	for _, state := range states {
		passwords = appendPasswords(passwords, state)
	}
	if len(passwords) > 0 {
		k.mu.Lock()
		defer k.mu.Unlock()
		k.lend(job, passwords)
	}
}

func appendPasswords(found []string, data value.Value) []string {
	switch data := data.(type) {
	case *value.Map:
		for key, item := range data.All() {
			found = appendPasswords(appendPasswords(found, key), item)
		}
	case *value.List:
		for _, item := range data.Items {
			found = appendPasswords(found, item)
		}
	case value.Text:
		found = append(found, secret.InURLs(string(data))...)
	}
	return found
}

// lend must be called with the lock held.
func (k *Known) lend(job jobs.Key, values []string) {
	if k.lent == nil {
		k.lent = map[jobs.Key]*memory{}
	}
	if k.lent[job] == nil {
		k.lent[job] = &memory{}
	}
	k.lent[job].add(k.keys, values)
	k.publish()
}

// Forget drops the secrets that a job has added, so that one caller cannot garble the results of later jobs.
func (k *Known) Forget(job jobs.Key) {
	if k == nil {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.lent[job] != nil {
		delete(k.lent, job)
		k.publish()
	}
}

// publish must be called with the lock held.
func (k *Known) publish() {
	mask := secret.Mask{cmp.Or(k.own.set, secret.Rule(k.keys))}
	for _, lent := range k.lent {
		mask = mask.With(lent.set)
	}
	k.mask.Store(&mask)
}

// Mask returns what hides the secrets that are known now.
func (k *Known) Mask() secret.Mask {
	if k == nil {
		return nil
	}
	return k.withoutGrains().With(k.inGrains())
}

func (k *Known) withoutGrains() secret.Mask {
	if mask := k.mask.Load(); mask != nil {
		return *mask
	}
	return secret.Mask{secret.Rule(nil)}
}

// inGrains returns the secrets that the grains have or have had, or nil.
func (k *Known) inGrains() *secret.Set {
	if k.Grains != nil && k.Grains() != k.searched.Load() {
		k.mu.Lock()
		defer k.mu.Unlock()
		grains := k.Grains()
		k.ofGrains.add(k.keys, k.keys.Find(grains))
		k.grainSet.Store(k.ofGrains.set)
		k.searched.Store(grains)
	}
	return k.grainSet.Load()
}

// Await has the pillar fetched if this process has seen none, since a job may print what an earlier process wrote.
// A master that is slow or away holds up jobs only briefly.
func (k *Known) Await(ctx context.Context) {
	if k == nil || k.Fetch == nil || !k.HasPillar() {
		return
	}
	fetched, patience := k.startFetch()
	if fetched == nil {
		return
	}
	select {
	case <-fetched:
	case <-time.After(patience):
	case <-ctx.Done():
	}
}

// startFetch returns nil if no fetch is under way.
func (k *Known) startFetch() (<-chan struct{}, time.Duration) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.learnt {
		return nil, 0
	}
	if k.fetched == nil && time.Since(k.asked) > fetchPause {
		k.asked, k.fetched = time.Now(), make(chan struct{})
		go func() {
			k.Fetch()
			k.mu.Lock()
			defer k.mu.Unlock()
			close(k.fetched)
			k.fetched = nil
		}()
	}
	return k.fetched, fetchPatience - time.Since(k.asked)
}
