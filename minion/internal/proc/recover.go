package proc

import (
	"context"
	"slices"
	"sync"
	"syscall"
	"time"
)

// Leftover is the commands of one job that an earlier minion started, and that still run.
// What the job's finished commands left behind is no part of it.
type Leftover struct {
	Job
	// Tree can be signalled and stopped. It closes itself when the commands have ended.
	Tree *Tree
	// Done is closed then, with Ending set. Their output and exit statuses are not known.
	Done   chan struct{}
	Ending Ending
}

// Recover takes over the commands that are recorded in a state folder, holds them to their time
// limits, and finishes the stops that were under way. It returns those that a job was waiting for.
// From then on, the commands of each NewJobTree are recorded there. The caller has the folder's lock.
func (r *Runner) Recover(stateDir string) (leftovers []*Leftover) {
	r.stateDir.Store(&stateDir)
	waits := map[*Leftover]*sync.WaitGroup{}
	byJob := map[Job]*Leftover{}
	for _, file := range recordsIn(stateDir) {
		kept := file.read()
		found := findAgain(file, kept)
		if found == nil {
			file.remove()
			continue
		}
		left := byJob[kept.Job]
		if left == nil || kept.Background {
			left = &Leftover{Job: kept.Job, Tree: r.NewJobTree(kept.Job), Done: make(chan struct{})}
			if waits[left] = &(sync.WaitGroup{}); !kept.Background {
				byJob[kept.Job], leftovers = left, append(leftovers, left)
			}
		}
		r.log.Info().Str("job", kept.Key).Int("pid", found.pid).Msg("found a command that the previous process left running")
		found.record, found.background = file, kept.Background
		found.holds.Store(2)
		left.Tree.mu.Lock()
		left.Tree.children = append(left.Tree.children, found)
		left.Tree.mu.Unlock()
		waits[left].Go(func() { left.await(found, kept) })
	}
	for left, commands := range waits {
		go func() {
			commands.Wait()
			left.Tree.Close()
			close(left.Done)
		}()
	}
	return leftovers
}

// findAgain returns nil unless the command is still there, or was being stopped.
func findAgain(file recordFile, kept record) *child {
	if kept.Key == "" || kept.Boot != bootID() {
		return nil
	}
	return adopt(file.marker(), kept)
}

func (l *Leftover) await(found *child, kept record) {
	var timeout <-chan time.Time
	if kept.Stopping != Finished {
		// Its first process may be dead, and the others paused.
		l.Tree.stopChildren([]*child{found}, syscall.SIGTERM, kept.Stopping)
	} else if kept.Deadline != 0 {
		timeout = time.After(kept.Deadline - systemTime())
	}
	ending := l.Tree.await(context.Background(), found, &pipes{}, timeout).Ending
	l.Tree.mu.Lock()
	defer l.Tree.mu.Unlock()
	l.Ending = max(l.Ending, ending)
}

// Leave readies a tree for the end of this process: Run starts nothing more, and waits. It reports
// whether a command is running that the job waits for, and that the next process will Recover.
func (t *Tree) Leave() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.left = true
	return slices.ContainsFunc(t.children, func(c *child) bool {
		stopping := c.stop.Load() != nil && !isClosed(c.stopped)
		return c.record != "" && !c.background && (c.running() || stopping)
	})
}

// StillRuns reports whether a job, by the records in a state folder, has a command running
// that it waits for. Any process may ask, whether or not a minion is up.
func StillRuns(stateDir, job string) bool {
	return slices.ContainsFunc(recordsIn(stateDir), func(file recordFile) bool {
		kept := file.read()
		return kept.Key == job && !kept.Background && kept.Boot == bootID() && isRunning(file.marker(), kept)
	})
}
