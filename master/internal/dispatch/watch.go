package dispatch

import (
	"maps"
	"slices"
	"sync"
	"time"

	"brine/jobs"
	"brine/master/internal/store"
)

// Watcher learns which targets of one job have changed, and reads them from the
// store at its own pace. However slow it is, it holds at most the targets' ids
// and maxBacklog of output.
type Watcher struct {
	all  *watchers
	job  jobs.Key
	wake chan struct{}

	// The rest is guarded by all.mu.
	changed map[jobs.MinionID]struct{}
	// taken is what Take last returned. Those results are not pruned until the next call. takes counts the calls.
	taken   map[jobs.MinionID]struct{}
	takes   int
	takenAt time.Time
	// changedBytes and takenBytes are the sizes of the results of changed and taken.
	changedBytes, takenBytes int64
	// kept has the sizes of the results that are to be read again later.
	kept      map[jobs.MinionID]int64
	keptBytes int64
	// follows is the sorted targets whose output is wanted.
	follows []jobs.MinionID
	pieces  []Piece
	backlog int
}

type watchers struct {
	mu    sync.Mutex
	byJob map[jobs.Key][]*Watcher
	// elsewhere has the jobs that are followed on other masters, and until when.
	elsewhere map[jobs.Key]time.Time
}

// Watch reports every change that is committed from now on. The caller must Close it.
func (d *Dispatcher) Watch(job jobs.Key) *Watcher {
	all := &d.watchers
	watcher := &Watcher{all: all, job: job, wake: make(chan struct{}, 1), changed: map[jobs.MinionID]struct{}{}}
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byJob == nil {
		all.byJob = map[jobs.Key][]*Watcher{}
	}
	all.byJob[job] = append(all.byJob[job], watcher)
	return watcher
}

// Wake receives when there may be something to Take.
func (w *Watcher) Wake() <-chan struct{} { return w.wake }

// Take returns the targets that have changed since the last call, sorted.
func (w *Watcher) Take() []jobs.MinionID {
	w.all.mu.Lock()
	changed := w.changed
	w.taken, w.takes = changed, w.takes+1
	w.takenAt, w.takenBytes, w.changedBytes = time.Now(), w.changedBytes, 0
	w.changed = map[jobs.MinionID]struct{}{}
	w.all.mu.Unlock()
	return slices.Sorted(maps.Keys(changed))
}

// Keep protects a target's result of that size from pruning, until it is called again with size 0.
func (w *Watcher) Keep(id jobs.MinionID, size int64) {
	w.all.mu.Lock()
	defer w.all.mu.Unlock()
	w.keptBytes += size - w.kept[id]
	if size == 0 {
		delete(w.kept, id)
		return
	}
	if w.kept == nil {
		w.kept = map[jobs.MinionID]int64{}
	}
	w.kept[id] = size
}

// Close ends the watch.
func (w *Watcher) Close() {
	w.all.mu.Lock()
	defer w.all.mu.Unlock()
	w.all.byJob[w.job] = slices.DeleteFunc(w.all.byJob[w.job], func(other *Watcher) bool { return other == w })
	if len(w.all.byJob[w.job]) == 0 {
		delete(w.all.byJob, w.job)
	}
}

func (w *Watcher) signal() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

func (all *watchers) notify(targets []store.Target) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for i := range targets {
		for _, watcher := range all.byJob[targets[i].Job] {
			watcher.changed[targets[i].Minion] = struct{}{}
			watcher.changedBytes += int64(len(targets[i].Return))
			watcher.signal()
		}
	}
}

func (all *watchers) notifyEach(job jobs.Key, minions []jobs.MinionID) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, watcher := range all.byJob[job] {
		for _, id := range minions {
			watcher.changed[id] = struct{}{}
		}
		watcher.signal()
	}
}

func (all *watchers) has(job jobs.Key) bool {
	all.mu.Lock()
	defer all.mu.Unlock()
	return len(all.byJob[job]) > 0
}
