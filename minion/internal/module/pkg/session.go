package pkg

import (
	"context"
	"fmt"
	"io"

	"brine/minion/internal/module"

	"brine/minion/internal/oldstate"
	"brine/minion/internal/proc"
	"brine/minion/internal/system/packages"
)

// Opener finds the package manager, as pkg.Open does.
type Opener func(ctx context.Context, tree *proc.Tree, live io.Writer) (*packages.Manager, error)

// Session is what the package states of one run share. Its Manager remembers what is installed.
type Session struct {
	*packages.Manager
	// refreshed says that the indexes were fetched, and outdated that a repository changed since.
	refreshed, outdated bool
}

// Session returns the run's session.
func (open Opener) Session(ctx context.Context, run *module.Host) (session *Session, err error) {
	if session = oldstate.Shared[Session](run.Run); session.Manager == nil {
		session.Manager, err = open(ctx, run.Tree, run.Live)
	}
	return session, err
}

// Outdate has the next state that needs the indexes fetch them again.
func (s *Session) Outdate() { s.refreshed, s.outdated = false, true }

// FetchIndexes counts as the run's refresh even if it fails, so that one dead
// repository does not fail every state, each after a time limit.
func (s *Session) FetchIndexes(ctx context.Context, options packages.Options) error {
	if s.outdated {
		options.CacheValidTime = 0
	}
	s.refreshed, s.outdated = true, false
	if _, err := s.Refresh(ctx, options); err != nil {
		return fmt.Errorf("cannot fetch the repositories' indexes (refresh: False goes on without): %w", err)
	}
	return nil
}
