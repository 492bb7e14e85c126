package ctl

import (
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"brine/internal/api"
	"brine/internal/cli"
	"brine/internal/config"
	"brine/internal/output"
	"brine/internal/value"
	"brine/jobs"
)

// publishFlags are the flags of a new job.
type publishFlags struct {
	flags                             *pflag.FlagSet
	selection                         selectionFlags
	watch                             watchFlags
	timeout, deliverWithin, batchWait string
	batch, maxFailures                string
	canary                            int
	failHard, preview                 bool
}

func (a *app) publishCommand() *cobra.Command {
	var p publishFlags
	command := &cobra.Command{
		Use:   "ctl [flags] TARGET FUNCTION [ARGUMENT...]",
		Short: "Run a function on minions",
		Long: `Run a function on minions, and wait for their answers.

Exit status: 0 every target succeeded; 1 some target did not; 2 nothing matched;
64 bad usage or target; 69 master unreachable; 77 denied; 78 bad configuration.`,
		Example: `  ctl '*' test.ping
  ctl 'web*' cmd.run uptime
  ctl -C 'web* and G@os:Debian' -b 10% --failhard service.restart nginx`,
		Args: func(command *cobra.Command, args []string) error {
			if p.preview {
				return cli.Arguments(1, -1)(command, args)
			}
			if near := command.SuggestionsFor(strings.Join(args, " ")); len(args) == 1 && len(near) > 0 {
				return cli.Errorf(cli.Usage, "the target %q has no function after it; the nearest command is %s",
					args[0], near[0])
			}
			return cli.Arguments(2, -1)(command, args)
		},
		SuggestionsMinimumDistance: 2,
		ValidArgsFunction:          a.completeJob,
		RunE:                       a.action(func(args []string) error { return a.publish(&p, args) }),
	}
	p.flags = command.Flags()
	p.selection.add(p.flags)
	p.watch.add(p.flags, true)
	p.addDelivery()
	return command
}

// addDelivery adds the flags that say when a job reaches which minions.
func (p *publishFlags) addDelivery() {
	cli.IgnoreLogLevel(p.flags)
	p.flags.StringVarP(&p.timeout, "timeout", "t", "", "how long a minion that has just dropped off gets to come "+
		"back, as a `DURATION` (default 5s); a running job is always waited for")
	p.flags.StringVar(&p.deliverWithin, "deliver-within", "",
		"queue the job for minions that are away, for this `DURATION`, such as 1h")
	p.flags.BoolVar(&p.preview, "preview-target", false, "list the minions that the target takes, and run nothing")
	p.flags.StringVarP(&p.batch, "batch-size", "b", "", "run on `N` minions, or N%, at a time")
	p.flags.StringVar(&p.batchWait, "batch-wait", "",
		"after a minion has ended, wait for this `DURATION` before the next takes its place")
	p.flags.IntVar(&p.canary, "canary", 0, "run on `N` minions first, and go on only if all of them succeed")
	p.flags.StringVar(&p.maxFailures, "max-failures", "",
		"start no more minions once more than `N`, or N%, have failed")
	p.flags.BoolVar(&p.failHard, "failhard", false, "start no more minions once one has failed")
}

func (a *app) publish(p *publishFlags, args []string) error {
	selection, err := p.selection.selection(args[0])
	if err != nil {
		return err
	}
	if p.preview {
		return a.preview(selection)
	}
	submission := api.Submission{Selection: selection, Function: args[1], Words: args[2:]}
	if err := errors.Join(checkText(args...), p.fillWaits(&submission), p.fillRollout(&submission),
		p.watch.check(a.out)); err != nil {
		return &cli.Error{Status: cli.Usage, Cause: err}
	}
	receipt, err := a.submit(submission)
	if err != nil {
		return err
	}
	return a.afterSubmit(receipt, &p.watch)
}

func parseWait(flag, text string) (api.Seconds, error) {
	duration, err := config.ParseDuration(text)
	if err != nil {
		return 0, fmt.Errorf("--%s: %w", flag, err)
	}
	return api.SecondsOf(duration), nil
}

func (p *publishFlags) fillWaits(submission *api.Submission) (err error) {
	if p.flags.Changed("timeout") {
		submission.Timeout = new(api.Seconds)
		if *submission.Timeout, err = parseWait("timeout", p.timeout); err != nil {
			return err
		}
	}
	if p.flags.Changed("deliver-within") {
		if submission.DeliverWithin, err = parseWait("deliver-within", p.deliverWithin); err == nil &&
			submission.DeliverWithin == 0 {
			return errors.New("--deliver-within must be more than 0")
		}
	}
	return err
}

func (p *publishFlags) fillRollout(submission *api.Submission) (err error) {
	rollout := api.Rollout{Size: jobs.Amount(p.batch), Canary: p.canary, MaxFailures: jobs.Amount(p.maxFailures)}
	// An unset shell variable must not turn a careful rollout into one on every minion at once.
	switch {
	case p.flags.Changed("batch-size") && p.batch == "", p.flags.Changed("max-failures") && p.maxFailures == "":
		return errors.New("--batch-size and --max-failures need a number, or a share such as 10%")
	case p.flags.Changed("canary") && p.canary < 1:
		return errors.New("--canary must be at least 1")
	case p.failHard && p.maxFailures != "":
		return errors.New("--failhard is --max-failures 0: give only one of them")
	case p.failHard:
		rollout.MaxFailures = "0"
	}
	if p.flags.Changed("batch-wait") {
		rollout.Wait, err = parseWait("batch-wait", p.batchWait)
	}
	if rollout != (api.Rollout{}) {
		submission.Rollout = &rollout
	}
	return err
}

func (a *app) submit(submission api.Submission) (*api.Receipt, error) {
	submission.IdempotencyKey = rand.Text()
	return postOnce(a, "/v1/jobs", submission)
}

// errNoJob is the outcome of a request that an interrupt has stopped in time.
var errNoJob = errors.New("interrupted; no job was made, and nothing will run")

// postOnce repeats a request that has an idempotency key, if the master went away after it
// may have got it. If it is interrupted too late to stop the job, it returns the receipt.
func postOnce[Request any](a *app, path string, request Request) (receipt *api.Receipt, err error) {
	post := func() (err error) {
		receipt, err = api.PostToOutcome[*api.Receipt](a.ctx, a.client, path, request)
		return err
	}
	err = post()
	unreachable, _ := errors.AsType[*api.UnreachableError](err)
	unsent := errors.Is(err, api.ErrNotSent) || unreachable != nil && unreachable.Dialing
	refused := errors.As(err, new(*api.Error)) && !hasCode(err, api.CodeUncertain, api.CodeInternal)
	switch {
	case a.ctx.Err() != nil && (unsent || refused):
		return nil, &cli.Error{Status: cli.Interrupted, Cause: errNoJob}
	case unsent || hasCode(err, api.CodeUnavailable):
		return nil, err
	}
	for outage := (outage{app: a}); outage.shouldRetry(err); {
		err = post()
	}
	switch {
	case a.ctx.Err() != nil && err != nil:
		return nil, cli.Errorf(cli.Interrupted, "interrupted, and the master has not said whether it made the job.\n"+
			"See `%s job list`, once the master answers, before you run it again.", a.typed)
	case isOutage(err):
		return nil, cli.Errorf(cli.Unreachable,
			"%w\nThe job may have been made: see `%s job list` before you run it again.", err, a.typed)
	}
	return receipt, err
}

func (a *app) afterSubmit(receipt *api.Receipt, flags *watchFlags) error {
	if !flags.async {
		if flags.showJID {
			cli.Notef("jid: %s", receipt.JID)
		}
		return a.watch(string(receipt.JID), flags)
	}
	var shown value.Value = value.NewMap().Set("jid", value.Text(receipt.JID)).
		Set("minions", value.TextList(receipt.Minions))
	if a.out.Format == output.Highstate || a.out.Format == output.Nested {
		shown = value.Text("Executed command with job ID: " + receipt.JID)
	}
	if err := a.out.Write(a.out.File, shown); err != nil || receipt.Expired == 0 {
		return err
	}
	return cli.Errorf(cli.Failed, "the job will not run on %d of its %d targets: see `%s job show %s`",
		receipt.Expired, len(receipt.Minions), a.typed, receipt.JID)
}

func (a *app) preview(selection api.Selection) error {
	preview, err := api.Post[api.Preview](a.ctx, a.client, "/v1/preview", selection)
	if err != nil {
		return err
	}
	if err := a.out.Write(a.out.File, value.TextList(preview.Minions)); err != nil {
		return err
	}
	if preview.Denied > 0 {
		cli.Notef("Your roles leave out %d more, so a job for this target would be refused.", preview.Denied)
	}
	status := cli.Failed
	if len(preview.Minions) == 0 {
		status = cli.NoMatch
	}
	switch {
	case len(preview.Missing) > 0:
		return cli.Errorf(status, "there is no accepted key for %s", nameSome(preview.Missing))
	case len(preview.Minions) == 0:
		return cli.Errorf(status, "no accepted minion matches the target")
	default:
		return nil
	}
}

// nameSome lists the first few of many ids.
func nameSome[ID ~string](ids []ID) string {
	const most = 10
	names := make([]string, 0, most)
	for _, id := range ids[:min(len(ids), most)] {
		names = append(names, string(id))
	}
	if len(ids) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(ids)-most)
	}
	return strings.Join(names, ", ")
}
