package pkg

import (
	"context"
	"fmt"

	"brine/internal/state"
	"brine/minion/internal/module"
	"brine/minion/internal/system/packages"
)

// Session is what the pkg and pkgrepo states of one run share. Its Manager remembers what is installed.
type Session struct {
	*packages.Manager
	// refreshed is true once the indexes have been fetched. outdated is true if a repository has changed since.
	refreshed, outdated bool
}

// Session returns the run's session.
func (open Opener) Session(ctx context.Context, host *module.Host) (session *Session, err error) {
	if session = state.Shared[Session](host.Run); session.Manager == nil {
		session.Manager, err = open(ctx, host.Tree, host.Live)
	}
	return session, err
}

// Outdate makes the next state that needs the indexes fetch them again.
func (s *Session) Outdate() { s.refreshed, s.outdated = false, true }

// FetchIndexes refreshes the indexes. The run does not try again after a failure.
// Otherwise one dead repository would fail every state, each after its own timeout.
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

// applicable drops the options that are for other package managers, with a warning.
// They do not fail a state, because one tree serves several systems and Salt ignores them.
func (s *Session) applicable(host *module.Host, options packages.Options) packages.Options {
	kept, dropped := s.Applicable(options)
	for _, argument := range dropped {
		host.Warn(fmt.Sprintf("%s means nothing to %s, and is ignored", argument, s.Program()))
	}
	return kept
}
