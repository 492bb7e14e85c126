package minion

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"brine/internal/cli"
	"brine/internal/config"
	"brine/internal/output"
	"brine/internal/value"
	"brine/jobs"
	"brine/minion/internal/control"
)

const (
	// restartWait is how long a call waits for a minion that went away during it.
	restartWait  = 2 * time.Minute
	restartRetry = 50 * time.Millisecond
)

func callCommand(dir *string) *cobra.Command {
	var local, full, passRetcode bool
	var flags cli.OutputFlags
	var overrides localFlags
	command := &cobra.Command{
		Use:   "call [--local] FUNCTION [ARGUMENT...]",
		Short: "Run a function on this host, in the running minion or with --local in this process",
		Args:  cli.Arguments(1, -1),
		RunE: func(_ *cobra.Command, args []string) error {
			call := jobs.Call{Function: args[0], Words: args[1:]}
			if err := errors.Join(call.Validate(), overrides.check(local)); err != nil {
				return &cli.Error{Status: cli.Usage, Cause: err}
			}
			out, err := flags.Open()
			if err != nil {
				return err
			}
			ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
			defer stop()
			run := callDaemon
			if local {
				run = overrides.callLocally
			}
			result, err := run(ctx, *dir, call)
			if err != nil {
				return err
			}
			out.Style = out.For(call.Function, *dir, "minion")
			return printResult(out, result, full, passRetcode)
		},
	}
	flags.Add(command)
	overrides.add(command.Flags())
	cli.IgnoreLogLevel(command.Flags())
	command.Flags().BoolVar(&local, "local", false, "run in this process, with no daemon and no master")
	command.Flags().BoolVar(&full, "full", false, "show the state and return code with the result")
	command.Flags().BoolVar(&passRetcode, "retcode-passthrough", false, "exit with the function's return code")
	return command
}

func printResult(out cli.Output, result jobs.Result, full, passRetcode bool) error {
	returned, err := value.Unpack(result.Return)
	if err != nil {
		return err
	}
	failed := result.State != jobs.Succeeded
	record := output.Record{
		State: result.State, Retcode: &result.Retcode, Return: returned, Truncated: result.Truncated,
	}
	if out.Format.IsJSON() && !value.FitsJSON(returned) {
		record.Exact = result.Return
	}
	switch {
	case out.Format == output.JSONL:
		err = out.Write(out.File, record.AddTo(value.NewMap().Set("id", value.Text("local")), out.Format))
	case full:
		err = out.WriteResult(out.File, "local", record.AddTo(value.NewMap(), out.Format), failed)
	default:
		if err = out.WriteResult(out.File, "local", returned, failed); record.Exact != nil {
			cli.Notef("JSON cannot hold this result exactly, such as its bytes that are not UTF-8. " +
				"--full loses nothing.")
		}
	}
	if err = cmp.Or(err, out.Finish()); err != nil || !failed {
		return err
	}
	status := cli.Failed
	if passRetcode && result.Retcode > 0 && result.Retcode < 256 {
		status = cli.Status(result.Retcode)
	}
	return cli.Errorf(status, "the job did not succeed (%s, return code %d)", result.State, result.Retcode)
}

func ask(ctx context.Context, dir string, request control.Request) (*control.Conversation, error) {
	socket, err := config.MinionSocket(dir)
	if err != nil {
		return nil, cli.ReportConfig(nil, err)
	}
	conversation, err := control.Ask(ctx, socket, request)
	switch {
	case errors.Is(err, fs.ErrPermission):
		return nil, cli.Errorf(cli.Denied,
			"you may not use the minion's socket, %s: run this as root or as the minion's user", socket)
	case err != nil:
		return nil, cli.Errorf(cli.Unreachable,
			"no minion is running at %s (%w): start it, or use `minion call --local`", socket, err)
	}
	return conversation, nil
}

func callDaemon(ctx context.Context, dir string, call jobs.Call) (jobs.Result, error) {
	conversation, err := ask(ctx, dir, control.Request{Action: control.Call, Call: call})
	if err != nil {
		return jobs.Result{}, err
	}
	defer conversation.Close()
	defer context.AfterFunc(ctx, func() { _ = conversation.Close() })()
	var key jobs.Key
	for {
		reply, err := conversation.Next()
		switch {
		case ctx.Err() != nil:
			return jobs.Result{}, cli.Errorf(cli.Interrupted, "interrupted; the minion cancels the job")
		case err != nil && key.ID != "" && mayRestart(call):
			return awaitOutcome(ctx, dir, key)
		case err != nil:
			return jobs.Result{}, cli.Errorf(cli.Failed,
				"the minion stopped during the call; once it is back, `ctl job list` shows what became of it")
		case reply.Error != "":
			return jobs.Result{}, errors.New(reply.Error)
		case reply.Result != nil:
			return *reply.Result, nil
		}
		key = reply.Job
	}
}

func mayRestart(call jobs.Call) bool {
	return call.Function == "minion.restart" || call.Function == "minion.upgrade" || call.Function == "service.restart"
}

// awaitOutcome asks the next process for the result of the job that restarted the minion.
func awaitOutcome(ctx context.Context, dir string, key jobs.Key) (jobs.Result, error) {
	deadline := time.Now().Add(restartWait)
	for ; ctx.Err() == nil && time.Now().Before(deadline); time.Sleep(restartRetry) {
		conversation, err := ask(ctx, dir, control.Request{Action: control.Outcome, Job: key})
		if err != nil {
			continue
		}
		stop := context.AfterFunc(ctx, func() { _ = conversation.Close() })
		reply, err := conversation.Next()
		stop()
		_ = conversation.Close()
		if reply.Result != nil {
			return *reply.Result, nil
		}
		if err == nil {
			return jobs.Result{}, errors.New("the minion stopped during the call, and is running again")
		}
	}
	return jobs.Result{}, cli.Errorf(cli.Unreachable,
		"the minion stopped during the call, and has not come back: see its log")
}
