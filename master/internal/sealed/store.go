// Package sealed keeps pillar and secret arguments from being stored in the clear.
//
// Wrap puts it between the master and its store, and the rest of the master sees only the clear form. Sealed are
// the arguments of a job that has a secret among them, the results that hold pillar as a matter of course, those
// of runners and wheel functions, the mine, the events that wait, and all that the masters of a cluster say of jobs.
// Backups and migrations copy the store beneath, and so the sealed form. A backup also seals what is still clear there.
package sealed

import (
	"errors"
	"slices"
	"strings"
	"sync"

	"brine/internal/function"
	"brine/jobs"
	"brine/master/internal/declared"
	"brine/master/internal/store"
)

const (
	// maxCached bounds that cache.
	maxCached = 4096
)

// sealedTables have rows that are sealed.
var sealedTables = []store.TableName{store.Mine, store.Reactions, store.SyndicEvents}

type wrapper struct {
	store.Store
	keys       *Keys
	secretKeys func() []string

	mu sync.Mutex
	// encrypted caches, for each job, whether its results are stored encrypted.
	encrypted map[jobs.Key]bool
}

// Wrap returns a store that seals, and is a store.Shared if plain is. It needs Keys.Use before it is given a job.
// secretKeys returns that setting. wanted, unless it is nil, says whether to seal now.
func Wrap(plain store.Store, secretKeys func() []string, wanted func() bool) (store.Store, *Keys) {
	keys := &Keys{stored: plain, wanted: wanted}
	w := &wrapper{Store: plain, keys: keys, secretKeys: secretKeys, encrypted: map[jobs.Key]bool{}}
	if shared, isShared := plain.(store.Shared); isShared {
		return &sharedWrapper{w, streams{inner{shared}}}, keys
	}
	return w, keys
}

func rowPlace(table store.TableName, key string) string { return "row " + string(table) + " " + key }

func resultPlace(target *store.Target) string {
	return "result " + target.Job.String() + " " + string(target.Minion)
}

func (w *wrapper) Commit(batch *store.Batch) error { return w.sealing(w.Store.Commit)(batch) }

func (w *wrapper) Exclusively(name string, change func(store.Commit) error) error {
	return w.Store.Exclusively(name, func(commit store.Commit) error { return change(w.sealing(commit)) })
}

func (w *wrapper) sealing(commit store.Commit) store.Commit {
	return func(batch *store.Batch) error {
		sealed, err := w.sealBatch(batch)
		if err != nil {
			return err
		}
		return commit(sealed)
	}
}

// sealBatch does not change batch, which its caller goes on to use.
func (w *wrapper) sealBatch(batch *store.Batch) (*store.Batch, error) {
	sealed := *batch
	sealed.Jobs, sealed.Rows = slices.Clone(batch.Jobs), slices.Clone(batch.Rows)
	for at, job := range batch.Jobs {
		w.classify(job)
		var err error
		if sealed.Jobs[at], err = w.sealJob(job); err != nil {
			return nil, err
		}
	}
	for at, row := range batch.Rows {
		if row.Data != nil && slices.Contains(sealedTables, row.Table) {
			sealed.Rows[at].Data = w.keys.seal(row.Data, rowPlace(row.Table, row.Key))
		}
	}
	copied := false
	for at := range batch.Targets {
		target := &batch.Targets[at]
		// One byte, such as a ping's, has no room for a secret.
		if len(target.Return) <= 1 {
			continue
		}
		wanted, err := w.sealsResults(target.Job)
		if err != nil {
			return nil, err
		}
		if wanted && !copied {
			sealed.Targets, copied = slices.Clone(batch.Targets), true
		}
		if wanted {
			sealed.Targets[at].Return = w.keys.seal(target.Return, resultPlace(target))
		}
	}
	return &sealed, nil
}

func (w *wrapper) classify(job *jobs.Job) bool {
	spec := declared.Function(strings.TrimPrefix(job.Call.Function, callPrefix))
	wanted := spec.Is(function.ShowsPillar|function.ReturnsPillar) || job.TargetType == jobs.TargetMaster
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.encrypted) >= maxCached {
		clear(w.encrypted)
	}
	w.encrypted[job.Key] = wanted
	return wanted
}

func (w *wrapper) sealsResults(key jobs.Key) (bool, error) {
	w.mu.Lock()
	wanted, known := w.encrypted[key]
	w.mu.Unlock()
	if known {
		return wanted, nil
	}
	summary, err := w.Store.Job(key)
	if errors.Is(err, store.ErrNotFound) {
		// The job is in a batch so large that it was forgotten again, or else the commit will fail.
		return true, nil
	} else if err != nil {
		return false, err
	}
	return w.classify(summary.Job), nil
}
