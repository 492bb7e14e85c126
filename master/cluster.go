package master

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"brine/internal/config"
	"brine/internal/platform/logging"
	"brine/master/internal/cluster"
	"brine/master/internal/store"
)

// joinCluster enters this master in the list of those that share a database.
func joinCluster(shared store.Shared, settings *config.Master, log zerolog.Logger) (*cluster.Node, error) {
	host, err := os.Hostname()
	if err != nil {
		return nil, err
	}
	// This process has the lock on the state folder, so an earlier master of the same name is dead.
	return cluster.Join(shared, host+":"+strconv.Itoa(settings.RetPort)+":"+settings.StateDir(), log)
}

// runCluster returns when ctx ends, or this master can no longer follow the others.
func (d *daemon) runCluster(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	var sharing sync.WaitGroup
	sharing.Go(func() { d.node.ShareEvents(ctx, d.events, d.events.Follow()) })
	sharing.Go(func() { d.keys.Follow(ctx) })
	sharing.Go(func() { d.watchForRollbacks(ctx) })
	defer sharing.Wait()
	defer cancel()
	noisy := logging.Throttled(d.log)
	err := d.node.Run(ctx, cluster.Hooks{
		Keys:     d.keys.Master.Fingerprints,
		Isolated: d.fleet.Isolate,
		Surveyed: func(survey cluster.Survey) {
			d.dispatcher.Surveyed(survey)
			if err := d.keys.Master.Surveyed(survey); err != nil {
				noisy.Error().Err(err).Msg("cannot follow the cluster's key")
			}
		},
	})
	if err != nil {
		return fmt.Errorf("%w: start it again, and it reads everything anew", err)
	}
	return nil
}

// enforceRevocations revokes again whatever this master's log has and the cluster's database has lost.
func (d *daemon) enforceRevocations() error {
	database, isDatabase := d.plain.(*store.Postgres)
	if !isDatabase {
		return nil
	}
	// An empty database admits nobody, and must stay empty for `master migrate`.
	if empty, err := database.IsEmpty(); empty || err != nil {
		return err
	}
	done, err := d.revocations.EnforceOnCluster(d.store, d.keys.Reapply)
	return reportRevoked(done, err, d.log)
}

// watchForRollbacks enforces the revocations each time that the database may have lost commits, until ctx ends.
func (d *daemon) watchForRollbacks(ctx context.Context) {
	noisy := logging.Throttled(d.log)
	var retry <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-d.node.MayHaveRolledBack():
		case <-retry:
		}
		retry = nil
		if err := d.enforceRevocations(); err != nil {
			noisy.Error().Err(err).Msg("cannot check yet whether the database has lost revocations")
			retry = time.After(openPause)
		}
	}
}
