package proc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"
	"time"

	"brine/minion/internal/system/users"
)

// Run runs a command until its own process ends. The error is for a command
// that could not be started; any exit status is a Result.
//
// When ctx ends Run stops the whole tree, and when Command.Timeout passes, this
// command's part of it. Either way it returns the output so far.
func (t *Tree) Run(ctx context.Context, command Command) (Result, error) {
	limited := ctx
	var timeout <-chan time.Time
	var deadline time.Duration
	if command.Timeout > 0 {
		deadline = systemTime() + command.Timeout
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, command.Timeout)
		defer cancel()
		// A timer of its own, since a background command outlives this call.
		timeout = time.After(command.Timeout)
	}
	unstarted := Result{ExitCode: NoExitCode, Ending: Cancelled}

	launch, err := t.runner.prepareWithin(limited, command)
	switch {
	case ctx.Err() != nil:
		t.stopAll(syscall.SIGTERM)
		return unstarted, nil
	case limited.Err() != nil:
		unstarted.Ending = TimedOut
		return unstarted, nil
	case err != nil:
		return Result{}, err
	}

	launch.background, launch.deadline = command.Background, deadline
	pipes, err := t.runner.openPipes(command)
	if err != nil {
		return Result{}, fmt.Errorf("cannot make pipes for %s: %w", launch.path, err)
	}
	child, err := t.start(launch, pipes.childEnds)
	pipes.childEnds.close()
	if err != nil {
		pipes.finish()
		if errors.Is(err, errLeft) {
			// The job is the next process's now. An error would have it go on to its next step.
			<-ctx.Done()
			return unstarted, nil
		}
		if errors.Is(err, errStopped) {
			return unstarted, nil
		}
		return Result{}, err
	}

	if command.Background {
		go func() {
			t.await(context.WithoutCancel(ctx), child, pipes, timeout)
			if command.AfterBackground != nil {
				command.AfterBackground()
			}
		}()
		return Result{PID: child.pid}, nil
	}
	if child.record != "" {
		t.runner.standBy(pipes.outputs)
	}
	return t.await(ctx, child, pipes, timeout), nil
}

// await waits for the child to end or to be given up, and lets it go.
func (t *Tree) await(ctx context.Context, started *child, pipes *pipes, timeout <-chan time.Time) Result {
	defer started.letGo()
	defer started.record.remove()
	select {
	case <-started.exited:
	case <-started.stopped:
	case <-ctx.Done():
		t.stopAll(syscall.SIGTERM)
		// A closed tree no longer lists the child.
		t.stopChildren([]*child{started}, syscall.SIGTERM, Cancelled)
	case <-timeout:
		t.stopChildren([]*child{started}, syscall.SIGTERM, TimedOut)
	}

	result := Result{PID: started.pid, ExitCode: NoExitCode}
	if stop := started.stop.Load(); stop != nil {
		<-started.stopped
		result.Ending, result.Survivors = stop.reason, stop.survivors
	}
	if !started.running() {
		result.ExitCode, result.Signal = started.exitCode, started.signal
	}
	result.Stdout, result.Stderr = pipes.finish()
	return result
}

// Users returns a lookup of users and groups, whose programs run in the tree.
func (t *Tree) Users() *users.Directory {
	if t == nil {
		return &users.Directory{}
	}
	return &users.Directory{Run: func(ctx context.Context, timeout time.Duration, argv ...string) (string, int, error) {
		result, err := t.Run(ctx, Command{Argv: argv, Env: []string{"LC_ALL=C"}, Timeout: timeout})
		switch {
		case errors.Is(err, ErrNotFound):
			err = users.ErrNoProgram
		case err == nil:
			err = cmp.Or(result.Err(argv[0]), result.Stdout.Err(argv[0]))
		}
		return string(result.Stdout.Data), result.ExitCode, err
	}}
}

// lastWords returns the end of some output as text, within about limit bytes.
func lastWords(output []byte, limit int) string {
	text := strings.TrimSpace(Decode(output))
	if len(text) > limit {
		text = "..." + text[len(text)-limit:]
	}
	return strings.ToValidUTF8(text, "?")
}
