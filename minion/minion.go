// Package minion is the daemon that runs jobs on a host, and its command line.
//
// The function open builds the daemon from its parts, which are the packages under internal, and serve runs it.
// The functions and states that jobs can use are listed in internal/module/all.
package minion

import (
	"context"
	"errors"
	"net"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"brine/minion/internal/blackout"
	"brine/minion/internal/proc"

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
	idFile        = "minion_id"
	keyFile       = "minion.key"
	pinFile       = "master.finger"
	journalFile   = "journal.db"
	grainsFile    = "grains"
	eventsDir     = "events"
	cacheDir      = "files"
	blackoutFile  = "blackout"
	secretsFile   = "secrets"
	extensionsDir = "extensions"
	// Local calls have their own extensions. Otherwise those in their file_roots would replace the master's.
	localExtensionsDir = "extensions-local"
)

// errRestart ends a run of the daemon that another process is to follow.
var errRestart = errors.New("the minion is restarting")

// daemon is one running minion. Nothing of it is in package variables, so one
// process can hold thousands.
type daemon struct {
	*host
	*executor
	log zerolog.Logger
	// key is the fingerprint of the minion's key.
	key      proto.Fingerprint
	secrets  *secrets.Known
	runner   *proc.Runner
	blackout *blackout.Blackout
	lock     *statedir.Lock
	journal  *journal.Journal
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
	// withdrawn is set from when the master refuses the key until it next accepts it.
	withdrawn atomic.Bool

	ctx  context.Context
	stop context.CancelCauseFunc
}

// ownProcess describes the process of a daemon that can restart itself.
type ownProcess struct {
	program lifecycle.Program
	// failure is why the last restart failed, if the process went on instead.
	failure error
}

// open locks the state folder and builds the daemon. process is nil for a minion that cannot restart itself.
//
// Each part is complete when its constructor returns. Where two parts need each other, the
// earlier one is given a method of the daemon, which nothing calls until the jobs are recovered.
func open(ctx context.Context, settings config.Minion, process *ownProcess, log zerolog.Logger) (_ *daemon, err error) {
	d := &daemon{}
	if d.lock, err = statedir.Acquire(settings.StateDir(), "minion"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, d.release())
		}
	}()
	if d.host, err = openHost(settings); err != nil {
		return nil, err
	}
	key, err := d.loadKey()
	if err != nil {
		return nil, err
	}
	d.key = key.Fingerprint()
	d.secrets = &secrets.Known{Grains: d.grains.All, HasPillar: d.masterHasPillar, Fetch: d.fetchSecrets}
	d.log = d.secrets.Logger(log)
	d.secrets.KeepIn(filepath.Join(d.stateDir, secretsFile), key.StorageKey(), settings.SecretKeys, d.log)
	if d.uplink, err = d.newUplink(key, d.withdraw, d.log); err != nil {
		return nil, err
	}
	var entries []journal.Entry
	if d.journal, entries, err = journal.Open(filepath.Join(d.stateDir, journalFile), d.log); err != nil {
		return nil, err
	}
	if d.listener, err = localsock.Listen(settings.SocketPath()); err != nil {
		// This happens on a disk without a free inode, and a job may be needed to repair that.
		d.log.Error().Err(err).Msg("`minion call` will work only with --local")
	}
	d.ctx, d.stop = context.WithCancelCause(ctx)
	d.runner = proc.NewRunner(proc.Options{KillGrace: settings.KillGrace, Log: d.log})
	d.events = spool.New(filepath.Join(d.stateDir, eventsDir), d.log)
	d.blackout = blackout.Open(blackout.Options{
		File: filepath.Join(d.stateDir, blackoutFile), Grains: d.grains.All, RereadGrains: d.rereadStaticGrains,
		Learn: d.learnPillar, Log: d.log,
	})
	d.executor = d.daemonExecutor(process != nil)
	d.pool = jobrun.New(jobrun.Config{
		ID: d.id, Functions: d.functions, Admit: d.blackout.Admit, Journal: d.journal, Master: d.uplink,
		Runner: d.runner, MaxJobs: settings.MaxJobs, KillGrace: settings.KillGrace, Log: d.log,
		Secrets: d.secrets, StorageKey: key.StorageKey(),
		NoSeal: func() bool { return lifecycle.MayGoBackToAnyVersion(d.stateDir) },
	})
	if process != nil {
		d.restarter = lifecycle.NewRestarter(lifecycle.Options{
			Program: process.program, Failure: process.failure, Config: d.config.Load, StateDir: d.stateDir,
			Runner: d.runner, Pool: d.pool, Identity: d.identity, Life: d.ctx, Attached: d.uplink.Attached,
			Leave: func() { d.stop(errRestart) }, Log: d.log,
		}, entries)
	}
	d.schedule = d.newScheduler()
	d.mine = &mine.Updater{
		Mine:   mine.Mine{Scopes: d.scopes, Store: mine.Master(d.uplink.Call)},
		Runner: d.runner, Attached: d.uplink.Attached, Life: d.ctx,
	}
	d.pool.Recover(d.pool.Adopt(d.runner.Recover(d.stateDir), entries), d.restarter.Complete)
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
	identity := lifecycle.Identity{
		ID: string(d.id), StateDir: d.stateDir, Key: d.key.String(), Master: d.first.Master(),
	}
	if d.uplink.Connected() {
		identity.MasterKey = d.uplink.MasterKey().String()
	}
	return identity
}

// Hello implements uplink.Party.
func (d *daemon) Hello() *proto.Hello {
	hello := &proto.Hello{
		Version: version.Release, Held: d.pool.Held(), Grains: d.packGrains(), MineFollows: d.mine.Configured(),
	}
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
