package state

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"brine/internal/platform/statedir"
	"brine/jobs"
	"brine/minion/internal/proc"
)

const (
	lockRetry = 20 * time.Millisecond
	// lockGrace outlasts state.running's look at the lock, and lets a new holder write its name.
	lockGrace = 200 * time.Millisecond
)

// runLock lets one run go on at a time, among all the processes of a minion. The
// system drops the file's lock when its process ends, and children do not inherit it.
// A run whose minion has died still counts for as long as its command goes on.
type runLock struct {
	dir string
	// turn has this process's runs wait in the order in which they came.
	turn chan struct{}
}

func newRunLock(dir string) *runLock { return &runLock{dir: dir, turn: make(chan struct{}, 1)} }

func (l *runLock) file() *flock.Flock {
	return flock.New(filepath.Join(l.dir, "state-run.lock"), flock.SetPermissions(0o600))
}

// holderFile is apart from the lock, because Windows lets nobody read a locked file.
func (l *runLock) holderFile() string { return filepath.Join(l.dir, "state-run.holder") }

// jobFile names the job that has the lock. It outlasts a run only if the minion stops during that.
func (l *runLock) jobFile() string { return filepath.Join(l.dir, "state-run.job") }

// isLeftRunning must be asked under the file's lock.
func (l *runLock) isLeftRunning() bool {
	job, _ := os.ReadFile(l.jobFile())
	return len(job) > 0 && proc.StillRuns(l.dir, string(job))
}

// acquire waits if queue is set, and otherwise refuses while another run goes on.
func (l *runLock) acquire(ctx context.Context, function string, job jobs.Key, queue bool) (release func(), err error) {
	if err := statedir.Create(l.dir); err != nil {
		return nil, err
	}
	waiting := ctx
	if !queue {
		var cancel context.CancelFunc
		waiting, cancel = context.WithTimeout(ctx, lockGrace)
		defer cancel()
	}
	file, err := l.take(waiting)
	switch {
	case ctx.Err() != nil && err != nil:
		return nil, ctx.Err()
	case errors.Is(err, context.DeadlineExceeded):
		return nil, refusal{l.holder() + "; try again later, or add queue=True to wait for it"}
	case err != nil:
		return nil, fmt.Errorf("cannot lock the state run: %w", err)
	}
	name := "job " + job.String()
	if job.ID == "" {
		name = "`minion call --local`"
	}
	// The text only improves a message, and a full disk must not stop a run.
	_ = os.WriteFile(l.holderFile(), fmt.Appendf(nil, "The function %q is running as %s in process %d, since %s",
		function, name, os.Getpid(), time.Now().Format(time.RFC3339)), 0o600)
	if job.ID != "" {
		_ = os.WriteFile(l.jobFile(), []byte(job.String()), 0o600)
	}
	return func() {
		_ = os.Remove(l.jobFile())
		_ = os.Remove(l.holderFile())
		_ = file.Unlock()
		<-l.turn
	}, nil
}

// take tries once even if waiting has ended, as it may have on a host that is very busy.
func (l *runLock) take(waiting context.Context) (*flock.Flock, error) {
	select {
	case l.turn <- struct{}{}:
	default:
		select {
		case l.turn <- struct{}{}:
		case <-waiting.Done():
			return nil, waiting.Err()
		}
	}
	file := l.file()
	locked, err := file.TryLock()
	if !locked && err == nil {
		_, err = file.TryLockContext(waiting, lockRetry)
	}
	for err == nil && l.isLeftRunning() {
		select {
		case <-time.After(lockRetry):
		case <-waiting.Done():
			err = errors.Join(waiting.Err(), file.Unlock())
		}
	}
	if err != nil {
		<-l.turn
	}
	return file, err
}

func (l *runLock) held() bool {
	file := l.file()
	defer file.Close()
	free, err := file.TryRLock()
	return err == nil && (!free || l.isLeftRunning())
}

func (l *runLock) holder() string {
	if text, _ := os.ReadFile(l.holderFile()); len(text) > 0 {
		return string(text)
	}
	return "Another state run is going on"
}
