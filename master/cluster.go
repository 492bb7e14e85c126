package master

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"sync"

	"brine/internal/config"
	"brine/internal/platform/logging"
	"brine/master/internal/cluster"
	"brine/master/internal/dispatch"
	"brine/master/internal/store"
)

// joinCluster does nothing unless the store is one that masters share.
func (d *daemon) joinCluster(settings *config.Master) error {
	shared, isShared := d.store.(store.Shared)
	if !isShared {
		return nil
	}
	host, err := os.Hostname()
	if err != nil {
		return err
	}
	// The lock on the state folder shows that an earlier master of this name is dead.
	name := host + ":" + strconv.Itoa(settings.RetPort) + ":" + settings.StateDir()
	if d.node, err = cluster.Join(shared, name, d.log); err != nil {
		return err
	}
	d.closers = append(d.closers, func() error {
		d.node.Leave()
		return nil
	})
	return nil
}

func (d *daemon) dispatchCluster() *dispatch.Cluster {
	if d.node == nil {
		return nil
	}
	return &dispatch.Cluster{Node: d.node, Leased: d.fleet.Leased, SyncFleet: d.keys.Sync, KeysDeleted: d.keys.Deletions()}
}

// runCluster returns when ctx ends, or this master can no longer follow the others.
func (d *daemon) runCluster(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	var sharing sync.WaitGroup
	sharing.Go(func() { d.node.ShareEvents(ctx, &d.events, d.events.Follow()) })
	sharing.Go(func() { d.keys.Follow(ctx) })
	defer sharing.Wait()
	defer cancel()
	noisy := logging.Throttled(d.log)
	err := d.node.Run(ctx, cluster.Hooks{Keys: d.keys.Master.Fingerprints, Isolated: d.fleet.Isolate, Surveyed: func(survey cluster.Survey) {
		d.dispatcher.Surveyed(survey)
		if err := d.keys.Master.Surveyed(survey); err != nil {
			noisy.Error().Err(err).Msg("cannot follow the cluster's key")
		}
	}})
	if err != nil {
		return fmt.Errorf("%w: start it again, and it reads everything anew", err)
	}
	return nil
}
