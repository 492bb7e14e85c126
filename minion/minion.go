// Package minion is the daemon that runs jobs on a host.
package minion

import (
	"context"
	"errors"
	"net"
	"path/filepath"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"brine/internal/config"
	"brine/internal/platform/localsock"
	"brine/internal/platform/statedir"
	"brine/internal/uplink"
	"brine/internal/version"
	"brine/jobs"
	"brine/minion/internal/control"
	"brine/minion/internal/jobrun"
	"brine/minion/internal/journal"
	"brine/minion/internal/lifecycle"
	"brine/minion/internal/module/mine"
	"brine/minion/internal/schedule"
	"brine/minion/internal/secrets"
	"brine/minion/internal/spool"
	"brine/proto"
)

// Names in the state folder.
const (
	idFile      = "minion_id"
	keyFile     = "minion.key"
	pinFile     = "master.finger"
	journalFile = "journal.db"
	grainsFile  = "grains"
	eventsDir   = "events"
)

// errRestart ends a run of the daemon that another process is to follow.
var errRestart = errors.New("the minion is restarting")

// daemon is one running minion. Nothing of it is in package variables, so one
// process can hold thousands.
type daemon struct {
	*host
	lock    *statedir.Lock
	journal *journal.Journal
	// uplink owns the session that every job shares.
	uplink    *uplink.Uplink
	pool      *jobrun.Pool
	events    *spool.Spool
	schedule  *schedule.Scheduler
	restarter *lifecycle.Restarter
	listener  net.Listener
	mine      *mine.Updater
	// sendingGrains keeps older grains from overtaking newer ones.
	sendingGrains sync.Mutex
	withdrawal    withdrawal

	ctx  context.Context
	stop context.CancelCauseFunc
}

// open takes the state folder. restarter is nil for a minion that cannot restart itself.
func open(ctx context.Context, settings config.Minion, restarter *lifecycle.Restarter, log zerolog.Logger) (_ *daemon, err error) {
	d := &daemon{restarter: restarter}
	known := &secrets.Known{}
	log = known.Logger(log)
	if d.lock, err = statedir.Acquire(settings.StateDir(), "minion"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, d.release())
		}
	}()
	if d.host, err = openHost(settings, log); err != nil {
		return nil, err
	}
	d.secrets, known.Grains = known, d.grains.All
	if d.uplink, err = d.enrolment(d.withdraw); err != nil {
		return nil, err
	}
	known.KeepIn(filepath.Join(d.stateDir, secretsFile), d.storageKey, settings.SecretKeys, log)
	var entries []journal.Entry
	if d.journal, entries, err = journal.Open(filepath.Join(d.stateDir, journalFile), log); err != nil {
		return nil, err
	}
	if d.listener, err = localsock.Listen(settings.SocketPath()); err != nil {
		// As on a disk without a free inode, which a job may have to repair.
		log.Error().Err(err).Msg("`minion call` will work only with --local")
	}
	d.ctx, d.stop = context.WithCancelCause(ctx)
	d.pool = jobrun.New(jobrun.Config{
		ID: d.id, Functions: &d.functions, Journal: d.journal, Master: d.uplink, Runner: d.runner,
		MaxJobs: settings.MaxJobs, KillGrace: settings.KillGrace, Secrets: d.secrets, StorageKey: d.storageKey, Log: log,
		NoSeal: func() bool { return lifecycle.MayGoBackToAnyVersion(d.stateDir) },
	})
	if restarter != nil {
		restarter.Config, restarter.StateDir, restarter.Runner, restarter.Pool = d.config.Load, d.stateDir, d.runner, d.pool
		restarter.Attached, restarter.Leave = d.uplink.Attached, func() { d.stop(errRestart) }
		restarter.Life, restarter.Identity = d.ctx, d.identity
		restarter.Expect(entries)
	}
	d.events = spool.New(filepath.Join(d.stateDir, eventsDir), log)
	d.register(d)
	d.pool.Recover(d.pool.Adopt(d.runner.Recover(d.stateDir), entries), restarter.Complete)
	return d, nil
}

// serve runs until the daemon is stopped, and returns errRestart if it is to be replaced.
func (d *daemon) serve() error {
	d.log.Info().Str("version", version.Release).Str("id", string(d.id)).Msg("minion is ready")
	// The link outlasts the jobs, to carry their last results.
	linkCtx, dropLink := context.WithCancel(context.WithoutCancel(d.ctx))
	// A file that cannot be read is in the log, and must not keep the minion from its master.
	_ = d.schedule.Configure(d.first.Schedule)
	var parts sync.WaitGroup
	parts.Go(func() { d.uplink.Run(linkCtx, d) })
	d.events.Start(linkCtx, d.uplink.Call)
	if d.listener != nil {
		parts.Go(func() { control.Serve(d.listener, d.answer) })
	}
	if d.extensions.HasGrains() {
		parts.Go(d.refreshExtendedGrains)
	}
	d.sendGrainsUntilStopped()
	d.schedule.Close()

	cause := context.Cause(d.ctx)
	if !errors.Is(cause, errRestart) {
		cause = nil
		grace, cancel := context.WithTimeout(linkCtx, stopGrace)
		d.pool.Quiesce(grace, jobs.Key{}, true)
		cancel()
	}
	d.pool.Close(cause != nil || d.restarter.HandedOver())
	d.mine.Wait()
	dropLink()
	d.events.Wait()
	if d.listener != nil {
		_ = d.listener.Close()
	}
	parts.Wait()
	d.runner.Release()
	if err := d.release(); err != nil {
		d.log.Error().Err(err).Msg("cannot close the journal")
	}
	return cause
}

// stopGrace is how long a minion that is told to stop waits for its jobs.
const stopGrace = 3 * time.Second

func (d *daemon) release() error {
	var err error
	if d.journal != nil {
		err = d.journal.Close()
	}
	return errors.Join(err, d.lock.Release())
}

// Open prepares a minion inside this process, and serve runs it until ctx ends.
// It cannot restart itself, takes no signals and asks no DNS server for its own
// name. Load tests use it to run many.
func Open(ctx context.Context, settings config.Minion, log zerolog.Logger) (serve func() error, err error) {
	d, err := open(ctx, settings, nil, log)
	if err != nil {
		return nil, err
	}
	return d.serve, nil
}

func (d *daemon) identity() lifecycle.Identity {
	identity := lifecycle.Identity{ID: string(d.id), StateDir: d.stateDir, Key: d.key.String(), Master: d.first.Master()}
	if d.uplink.Connected() {
		identity.MasterKey = d.uplink.MasterKey().String()
	}
	return identity
}

// Hello implements uplink.Party.
func (d *daemon) Hello() *proto.Hello {
	hello := &proto.Hello{Version: version.Release, Held: d.pool.Held(), Grains: d.packGrains(), MineFollows: d.mine.Configured()}
	hello.Journal, hello.Continues = d.journal.Identity()
	// After Held, so that a job which ends meanwhile is in one of the two.
	past := d.journal.Past()
	hello.Past = &jobs.Past{Horizon: past.Horizon, Recent: past.Recent}
	return hello
}

// Welcomed implements uplink.Party.
func (d *daemon) Welcomed(hello *proto.Hello, welcome *proto.Welcome) {
	d.journal.Committed(hello.Journal)
	d.pool.Welcomed(welcome.Horizon, hello.First)
	d.scheduleAttached()
	d.mine.Poke()
}

// Receive implements uplink.Party. It is the closed table of what a master may publish.
func (d *daemon) Receive(message proto.Message) {
	switch message := message.(type) {
	case *proto.Job:
		d.pool.Receive(message)
	case *proto.Cancel:
		d.pool.Cancel(message)
	case *proto.Follow:
		d.pool.Follow(message.Job)
	}
}
