package dispatch

import (
	"slices"

	"brine/jobs"
	"brine/proto"
)

const (
	// maxBacklog bounds the output that waits for one watcher. More is dropped,
	// and the offsets show the watcher what it missed.
	maxBacklog    = 4 << 20
	pieceOverhead = 128
)

// Piece is live output from one minion.
type Piece struct {
	Minion jobs.MinionID
	*proto.Output
}

// Follow makes a watcher get live output too, from the given targets of its job.
func (d *Dispatcher) Follow(watcher *Watcher, targets []jobs.MinionID) {
	d.watchers.mu.Lock()
	watcher.follows = targets
	d.watchers.mu.Unlock()
	d.post(func(t *turn) error {
		if job := t.open[watcher.job]; job != nil {
			for id, delivery := range job.deliveries {
				if link := t.minion(id).link; link != nil && delivery.InFlight() {
					t.publishFollow(job, link)
				}
			}
		}
		return nil
	}, nil)
}

func (t *turn) publishFollow(job *openJob, link Link) {
	if t.watchers.followed(job.Key) {
		t.after = append(t.after, func() { link.Publish(proto.Encode(&proto.Follow{Job: job.Key})) })
	}
}

// Output passes live output on, and reports whether anyone is following. It never blocks.
func (d *Dispatcher) Output(id jobs.MinionID, output *proto.Output) (followed bool) {
	d.watchers.mu.Lock()
	defer d.watchers.mu.Unlock()
	for _, watcher := range d.watchers.byJob[output.Job] {
		if _, isTarget := slices.BinarySearch(watcher.follows, id); !isTarget {
			continue
		}
		followed = true
		if watcher.backlog < maxBacklog {
			watcher.backlog += len(output.Data) + pieceOverhead
			watcher.pieces = append(watcher.pieces, Piece{id, output})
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

func (all *watchers) followed(job jobs.Key) bool {
	all.mu.Lock()
	defer all.mu.Unlock()
	return slices.ContainsFunc(all.byJob[job], func(watcher *Watcher) bool { return watcher.follows != nil })
}
