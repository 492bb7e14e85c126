package dispatch

import (
	"maps"
	"slices"
	"time"

	"brine/jobs"
	"brine/master/internal/cluster"
	"brine/proto"
)

const (
	// maxBacklog bounds the output that waits for one watcher. More is dropped,
	// and the offsets show the watcher what it missed.
	maxBacklog    = 4 << 20
	pieceOverhead = 128
	// followTime is how long the other masters of a cluster pass on a job's output, unless they are asked again.
	followTime = 10 * time.Second
)

const outputTopic cluster.Topic[Piece, cluster.NoAnswer] = "output"

// Piece is live output from one minion.
type Piece struct {
	Minion        jobs.MinionID `msgpack:"minion"`
	*proto.Output `msgpack:"output,noinline"`
}

// Follow makes a watcher get live output too, from the given targets of its job.
func (d *Dispatcher) Follow(watcher *Watcher, targets []jobs.MinionID) {
	d.watchers.mu.Lock()
	watcher.follows = targets
	d.watchers.mu.Unlock()
	d.post(func(t *turn) error {
		if job := t.open[watcher.job]; job != nil {
			t.entry.Followed = append(t.entry.Followed, job.Key)
			for id, delivery := range job.deliveries {
				if link := t.minion(id).link; link != nil && delivery.InFlight() {
					t.publishFollow(job, id, link)
				}
			}
		}
		return nil
	}, nil)
}

func (t *turn) publishFollow(job *openJob, id jobs.MinionID, link Link) {
	if !t.watchers.followed(job.Key) {
		return
	}
	key := publication{job: job, follow: true}
	message, done := t.encoded[key]
	if !done {
		message = t.encode(key, &proto.Follow{Job: job.Key})
	}
	t.send(id, link, message)
}

func (d *Dispatcher) followDue(now time.Time) bool {
	return !now.Before(d.shared.followAt) && len(d.watchers.followedHere()) > 0
}

func (t *turn) renewFollows() {
	if t.followDue(t.now) {
		t.entry.Followed, t.shared.followAt = t.watchers.followedHere(), t.now.Add(followTime/4)
	}
}

// Output passes live output on, and reports whether anyone is following. It never blocks.
func (d *Dispatcher) Output(id jobs.MinionID, output *proto.Output) (followed bool) {
	piece := Piece{id, output}
	if followed = d.Cluster != nil && d.watchers.followedElsewhere(output.Job); followed {
		outputTopic.Tell(d.Cluster.Node, &piece)
	}
	return d.watchers.deliver(piece) || followed
}

func (all *watchers) deliver(piece Piece) (followed bool) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, watcher := range all.byJob[piece.Job] {
		if _, isTarget := slices.BinarySearch(watcher.follows, piece.Minion); !isTarget {
			continue
		}
		followed = true
		if watcher.backlog < maxBacklog {
			watcher.backlog += len(piece.Data) + pieceOverhead
			watcher.pieces = append(watcher.pieces, piece)
			watcher.signal()
		}
	}
	return followed
}

// TakeOutput returns the live output since the last call.
func (w *Watcher) TakeOutput() []Piece {
	w.all.mu.Lock()
	defer w.all.mu.Unlock()
	pieces := w.pieces
	w.pieces, w.backlog = nil, 0
	return pieces
}

func (w *Watcher) isFollowing() bool { return w.follows != nil }

func (all *watchers) followed(job jobs.Key) bool {
	all.mu.Lock()
	here := slices.ContainsFunc(all.byJob[job], (*Watcher).isFollowing)
	all.mu.Unlock()
	return here || all.followedElsewhere(job)
}

func (all *watchers) followedHere() (keys []jobs.Key) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for key, watching := range all.byJob {
		if slices.ContainsFunc(watching, (*Watcher).isFollowing) {
			keys = append(keys, key)
		}
	}
	return keys
}

func (all *watchers) followedElsewhere(job jobs.Key) bool {
	all.mu.Lock()
	defer all.mu.Unlock()
	until, found := all.elsewhere[job]
	return found && time.Now().Before(until)
}

func (all *watchers) followElsewhere(keys []jobs.Key, now time.Time) {
	all.mu.Lock()
	defer all.mu.Unlock()
	maps.DeleteFunc(all.elsewhere, func(_ jobs.Key, until time.Time) bool { return until.Before(now) })
	for _, key := range keys {
		if all.elsewhere == nil {
			all.elsewhere = map[jobs.Key]time.Time{}
		}
		all.elsewhere[key] = now.Add(followTime)
	}
}
