package dispatch

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"brine/jobs"
	"brine/master/internal/store"
)

const (
	pruneInterval = 5 * time.Second
	// crowdedInterval replaces pruneInterval once the jobs take half of their limit.
	crowdedInterval = time.Second
	// prunePause lets jobs through between the slices of a long pruning.
	prunePause = 10 * time.Millisecond
	// pruneGrace gives an operator time to read a job that alone is over the size limit,
	// or to rejoin one after a restart.
	pruneGrace = time.Minute
	// pinDelay is how long the other masters may take to learn that a job is watched here. pinLife is how long that
	// holds unless it is renewed.
	pinDelay = pruneInterval + 2*time.Second
	pinLife  = time.Minute
	// readerTimeout is how long large results are held back for a watcher that has stopped reading.
	readerTimeout = 30 * time.Second
)

// growth is what has happened to the store since it was last pruned.
type growth struct {
	// before is the size of the jobs after the last pruning, and written the bytes of results since.
	before, written int64
	changed         map[jobs.Key]struct{}
	// pinned is what this master last told the others.
	pinned pins
}

// pins lists the jobs that are watched on one master of a cluster.
type pins struct {
	Master string     `msgpack:"master"`
	Jobs   []jobs.Key `msgpack:"jobs"`
	Until  time.Time  `msgpack:"until"`
}

func (g *growth) note(job jobs.Key) {
	if g.changed == nil {
		g.changed = map[jobs.Key]struct{}{}
	}
	g.changed[job] = struct{}{}
}

// grew notes a commit, and has the store pruned at once if that took it well over its limit.
func (d *Dispatcher) grew(targets []store.Target) {
	g, limit := &d.growth, d.policy.MaxStoreSize
	for i := range targets {
		if g.written += int64(len(targets[i].Return)); i == 0 || targets[i].Job != targets[i-1].Job {
			g.note(targets[i].Job)
		}
	}
	if g.before+g.written > limit && g.written > limit/64 {
		d.pruneAt = time.Now()
	}
}

// prune runs between turns, so that no job goes while a turn is changing it.
func (d *Dispatcher) prune() {
	now := time.Now()
	d.forgetHeld(now)
	elsewhere, err := d.exchangePins(now)
	var pruned store.Pruned
	if err == nil {
		pruned, err = d.Store.Prune(d.retention(now, elsewhere))
		d.growth.before, d.growth.written, d.growth.changed = pruned.Bytes, 0, nil
	}
	if err != nil && !errors.Is(err, store.ErrUnavailable) {
		d.Log.Error().Err(err).Msg("cannot prune old jobs")
	}
	for _, key := range pruned.Jobs {
		if job := d.open[key]; job != nil {
			for id := range job.deliveries {
				d.untrack(job, id)
			}
		}
	}
	switch d.pruneAt = time.Now(); {
	case pruned.More:
		d.pruneAt = d.pruneAt.Add(prunePause)
	case pruned.Bytes > d.policy.MaxStoreSize/2:
		d.pruneAt = d.pruneAt.Add(crowdedInterval)
	default:
		d.pruneAt = d.pruneAt.Add(pruneInterval)
	}
}

func (d *Dispatcher) retention(now time.Time, elsewhere map[jobs.Key]bool) store.Retention {
	// unseen reports whether a job may have a watcher whose progress this master does not know, as in a cluster.
	unseen := func(job *jobs.Job) bool {
		switch {
		case elsewhere[job.Key] || d.shared != nil && d.watchers.has(job.Key):
			return true
		case job.Key.Origin != "":
			return false
		default:
			return d.shared != nil && now.Sub(job.Created).Abs() < pinDelay
		}
	}
	// rejoined reports whether a job's watcher may be on its way back after a restart.
	rejoined := func(job store.Summary) bool {
		return job.Job.Key.Origin == "" && job.Job.Created.Before(d.started) && now.Sub(d.started) < pruneGrace &&
			job.Changed.After(d.started.Add(-pruneGrace))
	}
	retention := store.Retention{
		MaxBytes: d.policy.MaxStoreSize, Fresh: now.Add(-pruneGrace),
		Changed: slices.Collect(maps.Keys(d.growth.changed)), Written: d.growth.written,
		Keep: func(job store.Summary) bool {
			// The other masters of a cluster have every unsettled job in memory, and would not learn that it is gone.
			inMemory := d.shared != nil && job.Unsettled > 0
			return inMemory || unseen(job.Job) || rejoined(job) || d.watchers.has(job.Job.Key)
		},
		Awaited: func(job store.Summary, id jobs.MinionID) bool {
			return unseen(job.Job) || rejoined(job) || d.watchers.awaits(job.Job.Key, id)
		},
		// Only a syndic has LocalJob, and only the idempotency key of a relayed job has a slash.
		Relayed: func(job *jobs.Job) bool { return d.LocalJob != nil && strings.Contains(job.IdempotencyKey, "/") },
	}
	if d.policy.KeepJobs > 0 {
		retention.Cutoff = now.Add(-d.policy.KeepJobs)
	}
	return retention
}

// exchangePins tells the other masters which jobs are watched here, and returns those that are watched there.
func (d *Dispatcher) exchangePins(now time.Time) (elsewhere map[jobs.Key]bool, err error) {
	if d.shared == nil {
		return nil, nil
	}
	table := store.Table[pins]{Store: d.Store, Name: store.Watched}
	all, err := table.All("")
	if err != nil {
		return nil, err
	}
	var batch store.Batch
	own, last := pins{Master: d.shared.Node.ID(), Jobs: d.watchers.watched(), Until: now.Add(pinLife)}, d.growth.pinned
	elsewhere = map[jobs.Key]bool{}
	for _, other := range all {
		if other.Until.Before(now) {
			batch.Rows = append(batch.Rows, table.Delete(other.Master))
		} else if other.Master != own.Master {
			for _, key := range other.Jobs {
				elsewhere[key] = true
			}
		}
	}
	if slices.Equal(own.Jobs, last.Jobs) && (len(own.Jobs) == 0 || last.Until.Sub(now) > pinLife/2) {
		own = last
	} else {
		batch.Rows = append(batch.Rows, table.Put(own.Master, &own))
	}
	// An error here must not stop the pruning, since the database may be full.
	if len(batch.Rows) > 0 && d.Store.Commit(&batch) == nil {
		d.growth.pinned = own
	}
	return elsewhere, nil
}

// watched returns the jobs that have a watcher, sorted.
func (all *watchers) watched() []jobs.Key {
	all.mu.Lock()
	defer all.mu.Unlock()
	byName := func(a, b jobs.Key) int { return strings.Compare(a.String(), b.String()) }
	return slices.SortedFunc(maps.Keys(all.byJob), byName)
}

// awaits reports whether a watcher may have yet to read a target.
func (all *watchers) awaits(job jobs.Key, id jobs.MinionID) bool {
	all.mu.Lock()
	defer all.mu.Unlock()
	return slices.ContainsFunc(all.byJob[job], func(watcher *Watcher) bool {
		_, changed := watcher.changed[id]
		_, taken := watcher.taken[id]
		// Until its second Take, a watcher may still be reading the whole job.
		return changed || taken || watcher.kept[id] > 0 || watcher.takes < 2
	})
}

// isBehind reports whether a watcher that is still reading has more than a quarter of the store's limit to read.
// That cannot be pruned, so the job's other large results wait on their minions meanwhile.
func (d *Dispatcher) isBehind(job jobs.Key) (behind bool) {
	d.watchers.mu.Lock()
	defer d.watchers.mu.Unlock()
	for _, watcher := range d.watchers.byJob[job] {
		unread := watcher.changedBytes + watcher.takenBytes + watcher.keptBytes
		if unread > d.policy.MaxStoreSize/4 && time.Since(watcher.takenAt) < readerTimeout {
			// Wake it: if it has read all that it took, its next Take shows that.
			watcher.signal()
			behind = true
		}
	}
	return behind
}
