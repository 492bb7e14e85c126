package transfers

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"brine/jobs"
	"brine/master/internal/store"
	"brine/proto"
)

const (
	sweepInterval = time.Minute
	// abandonedAfter is how long a transfer with no open job waits for its operator, or for a lost target.
	abandonedAfter = time.Hour
)

// Load returns a stage with the transfers that were on disk when the master last stopped.
func Load(config Config) (*Stage, error) {
	s := &Stage{config: config, byID: map[string]*transfer{}, byJob: map[jobs.ID]*transfer{}}
	if config.Node != nil {
		stagedTopic.Handle(config.Node, s.answerOtherMaster)
	}
	folders, err := os.ReadDir(config.Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, folder := range folders {
		dir := filepath.Join(config.Dir, folder.Name())
		if !s.load(dir) {
			if err := os.RemoveAll(dir); err != nil {
				return nil, err
			}
		}
	}
	return s, nil
}

func (s *Stage) load(dir string) (whole bool) {
	id, idErr := os.ReadFile(filepath.Join(dir, idFile))
	files, listErr := os.ReadDir(dir)
	t := s.newTransfer(string(id))
	if idErr != nil || listErr != nil || t.dir != dir {
		return false
	}
	for _, file := range files {
		if info, err := file.Info(); err == nil && file.Name() != idFile {
			t.sizes[file.Name()] = info.Size()
			s.used += info.Size()
		}
	}
	s.byID[t.id] = t
	return true
}

// Run removes the transfers that nobody needs any more, until ctx ends.
func (s *Stage) Run(ctx context.Context) {
	ticker := time.NewTicker(sweepInterval)
	defer ticker.Stop()
	for now := time.Now(); ; {
		s.sweep(now)
		select {
		case now = <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}

func (s *Stage) sweep(now time.Time) {
	idle := map[string]time.Duration{}
	s.mu.Lock()
	for id, t := range s.byID {
		idle[id] = now.Sub(t.touched)
	}
	s.mu.Unlock()
	for id := range idle {
		spent, err := s.isSpent(id, idle[id])
		if spent {
			err = s.Delete(id)
		}
		if err != nil {
			s.config.Log.Warn().Err(err).Msg("cannot clear staged files")
		}
	}
}

func (s *Stage) isSpent(id string, idle time.Duration) (bool, error) {
	summary, err := s.config.Store.JobByIdempotencyKey(id)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return idle > abandonedAfter, nil
	case err != nil || !summary.Done():
		return false, err
	default:
		delivered := summary.Job.Call.Function == proto.ReceiveFunction && summary.States[jobs.Lost] == 0
		return delivered || idle > abandonedAfter, nil
	}
}
