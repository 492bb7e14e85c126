// Package lifecycle restarts and upgrades the minion.
//
// A Restarter first checks the binary and the configuration, so that a restart which would fail is refused before
// anything stops. The old process then writes a hand-over record in the journal, and the new one sends the job's
// result. During an upgrade a separate process, the Guard, restores the old binary if the new one does not sign in.
package lifecycle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"brine/minion/internal/module"

	"github.com/rs/zerolog"

	"brine/internal/config"
	"brine/internal/value"
	"brine/internal/version"
	"brine/jobs"
	"brine/minion/internal/jobrun"
	"brine/minion/internal/journal"
	"brine/minion/internal/proc"
)

const (
	// commandWait is how long minion_restart_command may run.
	commandWait = 2 * time.Minute
	// stopAfterCommand is how long after that the minion waits to be stopped.
	stopAfterCommand = 30 * time.Second
)

// The kinds of hand-over, which differ in their results.
const (
	kindRestart = "restart"
	kindService = "service"
	kindUpgrade = "upgrade"
)

var (
	errBusy     = errors.New("the minion is already restarting")
	errStopping = errors.New("the minion was not restarted, because it was told to stop")
	errNoDaemon = errors.New("only the running minion can restart itself: leave out --local")
)

// Options are what a Restarter needs from the daemon.
type Options struct {
	Program Program
	// Config returns the configuration in force.
	Config func() *config.Minion
	// StateDir is where the daemon started, which a reload does not change.
	StateDir string
	Runner   *proc.Runner
	Pool     *jobrun.Pool
	// Identity describes the running minion. Its MasterKey is set only while it is attached.
	Identity func() Identity
	// Life ends when the daemon stops.
	Life context.Context
	// Attached returns once the master has welcomed this process.
	Attached func(context.Context) error
	// Leave makes the daemon close, and then call Program.Replace.
	Leave func()
	// Failure is why the last Replace failed, if this process went on in its place.
	Failure error
	Log     zerolog.Logger
}

// Restarter belongs to one run of the daemon. It is nil in a process that cannot restart itself.
type Restarter struct {
	Options
	busy, handedOver, idleWanted atomic.Bool
	// outcomes does not change after NewRestarter.
	outcomes map[jobs.Key]*outcome
}

// HandedOver reports whether a next process is expected.
func (r *Restarter) HandedOver() bool { return r != nil && r.handedOver.Load() }

// Restart does minion.restart. It returns only if the restart does not happen.
func (r *Restarter) Restart(ctx context.Context, call *module.Call) (value.Value, error) {
	return r.restart(ctx, call, kindRestart)
}

// RestartService is service.restart of the minion's own service.
func (r *Restarter) RestartService(ctx context.Context, call *module.Call) (value.Value, error) {
	return r.restart(ctx, call, kindService)
}

func (r *Restarter) restart(ctx context.Context, call *module.Call, kind string) (value.Value, error) {
	if r == nil {
		return nil, errNoDaemon
	}
	if !r.busy.CompareAndSwap(false, true) {
		return nil, errBusy
	}
	defer r.busy.Store(false)
	check := func() error { return r.check(ctx, call.Tree, r.Program.Path) }
	if err := check(); err != nil {
		return nil, err
	}
	// Once more after the wait, since a job that ran meanwhile may have changed either.
	return nil, r.handOver(ctx, call, journal.Handover{Kind: kind}, check)
}

// handOver waits for the running jobs, records the restart and performs it. It returns only if the restart does not
// happen. last is a final check, which may still refuse it.
func (r *Restarter) handOver(
	ctx context.Context, call *module.Call, handover journal.Handover, last func() error,
) error {
	pool := r.Pool
	defer r.thaw()
	r.Log.Info().Stringer("jid", call.Job).Msg("letting the running jobs end before a restart")
	wait, cancel := context.WithTimeout(ctx, r.Config().RestartWait)
	defer context.AfterFunc(r.Life, cancel)()
	pool.Quiesce(wait, call.Job, true)
	cancel()
	if err := r.calledOff(ctx); err != nil {
		return err
	}
	handover.PID, handover.Version = os.Getpid(), version.Release
	if err := pool.HandOver(call.Job, handover); err != nil {
		return fmt.Errorf("the minion was not restarted, because it cannot write its journal: %w", err)
	}
	defer pool.TakeBack(call.Job)
	if err := cmp.Or(last(), r.calledOff(ctx)); err != nil {
		return err
	}
	r.Log.Info().Stringer("jid", call.Job).Str("kind", handover.Kind).Msg("restarting")
	return r.leave(ctx)
}

func (r *Restarter) calledOff(ctx context.Context) error {
	if r.Life.Err() != nil {
		return errStopping
	}
	return ctx.Err()
}

func (r *Restarter) thaw() {
	if r.Life.Err() == nil {
		r.Pool.Thaw()
	}
}

// leave stops this process, by itself or through minion_restart_command. It returns only if that fails.
func (r *Restarter) leave(ctx context.Context) error {
	r.handedOver.Store(true)
	command := r.Config().RestartCommand
	if len(command) == 0 {
		r.Leave()
		select {}
	}
	defer r.handedOver.Store(false)
	// The command gets its own process tree, so that neither a cancel nor the minion's stop kills it.
	tree := r.Runner.NewTree("minion_restart_command")
	defer tree.Close()
	result, err := tree.Run(context.Background(), proc.Command{
		Argv: outsideUnit(command), MergeStderr: true, Timeout: commandWait, MaxOutput: maxQuoted,
	})
	switch {
	case err != nil:
		err = fmt.Errorf("the minion was not restarted: minion_restart_command: %w", err)
	case result.ExitCode != 0:
		err = fmt.Errorf("the minion was not restarted: minion_restart_command exited with %d: %s",
			result.ExitCode, strings.TrimSpace(proc.Decode(result.Stdout.Data)))
	default:
		select {
		case <-r.Life.Done():
		case <-ctx.Done():
			err = ctx.Err()
		case <-time.After(stopAfterCommand):
			err = fmt.Errorf("minion_restart_command ended, but has not stopped the minion within %v", stopAfterCommand)
		}
	}
	if r.Life.Err() != nil {
		// The command has done its part, and the next process ends the job.
		select {}
	}
	return err
}

// WhenIdle restarts the minion once no job is running, and returns at once. A
// package's scripts use it, since the package manager may itself be a job.
func (r *Restarter) WhenIdle() {
	if !r.idleWanted.CompareAndSwap(false, true) {
		return
	}
	r.Log.Info().Msg("the minion will restart when no job is running")
	go func() {
		defer r.idleWanted.Store(false)
		for r.Pool.Quiesce(r.Life, jobs.Key{}, false) && r.Life.Err() == nil {
			if r.busy.CompareAndSwap(false, true) {
				r.Log.Error().Err(r.restartIdle()).Msg("the restart did not happen")
				return
			}
			// Another restart is under way. Wait, in case it is called off.
			time.Sleep(pollInterval)
		}
	}()
}

// RestartLater is WhenIdle for a job that has more to do. It checks first, so that the job can report a refusal.
func (r *Restarter) RestartLater(ctx context.Context, tree *proc.Tree) error {
	if err := r.check(ctx, tree, r.Program.Path); err != nil {
		return err
	}
	r.WhenIdle()
	return nil
}

func (r *Restarter) restartIdle() error {
	defer r.busy.Store(false)
	defer r.thaw()
	tree := r.Runner.NewTree("restart")
	defer tree.Close()
	if err := r.check(r.Life, tree, r.Program.Path); err != nil {
		return err
	}
	r.Log.Info().Msg("restarting")
	return r.leave(r.Life)
}
