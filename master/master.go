// Package master is the daemon that minions connect to and operators command.
// Main is its whole public face.
package master

import (
	"context"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"brine/crypto"
	"brine/internal/config"
	"brine/internal/platform/logging"
	"brine/internal/platform/statedir"
	"brine/internal/secret"
	"brine/internal/version"
	"brine/jobs"
	"brine/master/internal/approval"
	"brine/master/internal/audit"
	"brine/master/internal/backup"
	"brine/master/internal/cluster"
	"brine/master/internal/disk"
	"brine/master/internal/dispatch"
	"brine/master/internal/events"
	"brine/master/internal/fleet"
	"brine/master/internal/gate"
	"brine/master/internal/keys"
	"brine/master/internal/metrics"
	"brine/master/internal/mine"
	"brine/master/internal/pillars"
	"brine/master/internal/revocation"
	"brine/master/internal/sealed"
	"brine/master/internal/store"
	"brine/master/internal/syndic"
	"brine/master/internal/transfers"
	"brine/transport"
)

// stageDir, in the state folder, has the files of `ctl cp`.
const stageDir = "staged"

// spoolDir, in the state folder, has the large results that are on their way.
const spoolDir = "arriving"

// daemon is a master that has its state and its ports.
type daemon struct {
	// first is the configuration at the start, and config the one in force.
	first  config.Master
	config atomic.Pointer[config.Master]
	log    zerolog.Logger

	store      store.Store
	events     events.Bus
	sessions   crypto.SessionTable
	fleet      *fleet.Fleet
	keys       *keys.Registry
	pillars    *pillars.Service
	dispatcher *dispatch.Dispatcher
	stage      *transfers.Stage
	spool      *transport.Spool
	backups    *backup.Source
	audit      *audit.Log
	gate       *gate.Gate
	counters   *metrics.Counters
	// revocations is nil if its file cannot be opened.
	revocations *revocation.Log
	// storageKeys seal what store must not keep in the clear.
	storageKeys *sealed.Keys
	// node is nil for a master that is alone.
	node *cluster.Node
	// site is nil unless this master is a syndic.
	site        *syndic.Site
	siteChanges *syndic.Changes

	requests, publish net.Listener
	operators         operatorPorts
	// closers undo open, last first.
	closers []func() error
}

func open(settings config.Master, log zerolog.Logger) (*daemon, error) {
	d := &daemon{counters: metrics.NewCounters(), first: settings, log: log}
	d.config.Store(&settings)
	err := d.openState(&settings)
	if err == nil {
		err = errors.Join(d.disownForbidden(), d.openSite(&settings))
	}
	if err == nil {
		err = d.listen(&settings)
	}
	if err != nil {
		return nil, errors.Join(err, d.close())
	}
	return d, nil
}

func (d *daemon) openState(settings *config.Master) error {
	lock, err := statedir.Acquire(settings.StateDir(), "master")
	if err != nil {
		return err
	}
	d.closers = append(d.closers, lock.Release)
	d.openRevocations(settings)
	if err := d.openStore(settings); err != nil {
		return err
	}
	d.sealStore()
	if err := d.joinCluster(settings); err != nil {
		return err
	}
	d.audit = audit.New(d.store, logging.Throttled(d.log))
	d.gate = gate.New(d.revocations.WatchUsers(d.store, d.node), d.audit)
	var minionChanged func(jobs.MinionID, bool)
	var localJob func(jobs.Key) (store.Row, func())
	if len(settings.Syndic.Masters) > 0 {
		d.siteChanges = syndic.NewChanges()
		minionChanged, localJob = d.siteChanges.MinionChanged, d.siteChanges.LocalJob
	}
	d.fleet = fleet.New(fleet.Config{
		Store: d.store, Events: &d.events, Sessions: &d.sessions, Node: d.node, Changed: minionChanged, Log: d.log,
	})
	d.keys, err = keys.Load(keys.Config{
		Store: d.store, Events: &d.events, Fleet: d.fleet, Node: d.node, Revocations: d.revocations,
		KeyFile: settings.KeyFile(), UseKeys: d.storageKeys.Use, Log: d.log,
	}, keyPolicy(settings))
	if err != nil {
		return err
	}
	d.pillars = pillars.New(pillars.Config{
		Settings: d.config.Load, Approvals: approval.NewBook(d.store, d.config.Load, d.fleet.Claims),
		Confirm: d.keys.Confirm, Log: d.log,
	})
	spare := func() int64 { return disk.Spare(settings.StateDir()) }
	if d.spool, err = transport.OpenSpool(filepath.Join(settings.StateDir(), spoolDir), spare); err != nil {
		return err
	}
	d.stage, err = transfers.Load(transfers.Config{
		Dir: filepath.Join(settings.StateDir(), stageDir), Limit: transfers.MaxStaged, Store: d.store, Node: d.node, Log: d.log,
	})
	if err != nil {
		return err
	}
	d.dispatcher, err = dispatch.Load(dispatch.Config{
		Store: d.store, Events: &d.events, Standing: d.fleet.Standing, SyndicOf: d.keys.SyndicOf, LocalJob: localJob,
		SecretKeys: func() []string { return d.config.Load().SecretKeys },
		Observer:   d.counters, Cluster: d.dispatchCluster(), Log: logging.Throttled(d.log),
	}, dispatchPolicy(settings))
	return err
}

func keyPolicy(settings *config.Master) keys.Policy {
	return keys.Policy{
		AutoAccept: settings.AutoAccept, MaxPending: settings.MaxPendingKeys, Autoreject: settings.Autoreject,
		OrderMasters: settings.Syndic.OrderMasters, Allow: settings.Syndic.Allow,
	}
}

func dispatchPolicy(settings *config.Master) dispatch.Policy {
	return dispatch.Policy{LostAfter: settings.LostAfter, KeepJobs: settings.KeepJobs, MaxStoreSize: settings.MaxJobStoreSize}
}

func (d *daemon) listen(settings *config.Master) (err error) {
	if d.publish, err = d.listenTCP(settings.Interface, settings.PublishPort, "publish_port"); err != nil {
		return err
	}
	if d.requests, err = d.listenTCP(settings.Interface, settings.RetPort, "ret_port"); err != nil {
		return err
	}
	return d.listenForOperators(settings)
}

func (d *daemon) listenTCP(host string, port int, setting string) (net.Listener, error) {
	// Heartbeats do the work of TCP keep-alives.
	listener, err := (&net.ListenConfig{KeepAlive: -1}).Listen(context.Background(), "tcp", net.JoinHostPort(host, strconv.Itoa(port)))
	if err != nil {
		return nil, fmt.Errorf("%w: stop whatever has the port (salt-master uses the same ones), or change interface or %s", err, setting)
	}
	d.closeLater(listener)
	return listener, nil
}

func (d *daemon) closeLater(listener net.Listener) {
	d.closers = append(d.closers, func() error {
		// Serving has usually closed it already.
		_ = listener.Close()
		return nil
	})
}

// serve runs until ctx ends. The parts stop from the outside in, so that the
// last results and departures are stored.
func (d *daemon) serve(ctx context.Context) (err error) {
	settings := &d.first
	outer, stopOuter := context.WithCancel(ctx)
	defer stopOuter()
	inner, stopInner := context.WithCancel(context.WithoutCancel(ctx))
	var innerParts sync.WaitGroup
	innerParts.Go(func() { d.dispatcher.Run(inner) })
	innerParts.Go(func() { d.fleet.Run(inner, d.keys.SavePresence) })
	innerParts.Go(func() { d.stage.Run(inner) })
	innerParts.Go(func() { d.audit.Run(inner, func() time.Duration { return d.config.Load().KeepAudit }) })
	var clusterErr error
	if d.node != nil {
		innerParts.Go(func() {
			clusterErr = d.runCluster(inner)
			stopOuter()
		})
	}
	defer func() { err = errors.Join(err, clusterErr) }()
	defer innerParts.Wait()
	defer stopInner()

	files := d.newFileService()
	intake := events.NewIntake(&d.events, d.store, logging.Throttled(d.log))
	intake.SecretKeys = func() secret.Keys { return d.config.Load().SecretKeys }
	if d.site != nil {
		intake.Forward = d.site.Forward
	}
	mined := mine.New(mine.Config{Store: d.store, Fleet: d.fleet, Keys: d.keys, Pillars: d.pillars, Events: &d.events, Settings: d.config.Load, Log: logging.Throttled(d.log)})
	// Before any minion can attach, so that no start is missed, and until the last event has been taken.
	defer d.startReactor(files.roots)()
	defer intake.Wait()
	var minionPorts sync.WaitGroup
	minionPorts.Go(func() {
		transport.Serve(outer, transport.ServerConfig{
			Requests: d.requests, Publish: d.publish, Sessions: &d.sessions,
			Authority:       &gateway{Fleet: d.fleet, keys: d.keys, pillars: d.pillars, dispatcher: d.dispatcher, files: files, intake: intake, mine: mined, counters: d.counters, log: d.log, noisy: logging.Throttled(d.log)},
			SessionLifetime: settings.SessionLifetime, Heartbeat: settings.HeartbeatInterval,
			MaxUnauthenticated: settings.MaxUnauthenticated, Spool: d.spool,
		})
	})
	if d.site != nil {
		minionPorts.Go(func() { d.site.Run(outer) })
	}
	defer minionPorts.Wait()
	defer stopOuter()

	d.log.Info().Str("version", version.Release).Stringer("requests", d.requests.Addr()).Stringer("publish", d.publish.Addr()).
		Str("socket", settings.SocketPath()).Stringer("finger", d.keys.Master.Keyring()[0].Fingerprint()).Msg("master is ready")
	return d.serveOperators(outer, d.newCalls(), files)
}

func (d *daemon) close() error {
	var errs []error
	for _, closer := range slices.Backward(d.closers) {
		errs = append(errs, closer())
	}
	return errors.Join(errs...)
}
