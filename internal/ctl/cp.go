package ctl

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"brine/internal/api"
	"brine/internal/cli"
	"brine/jobs"
)

// discardLimit is how long ctl tries to remove a transfer. The master does it later otherwise.
const discardLimit = 5 * time.Second

// copyCommand has the flags of any job, since a copy is one.
func (a *app) copyCommand() *cobra.Command {
	var p publishFlags
	var from bool
	command := &cobra.Command{
		Use:   "cp [flags] TARGET SOURCE... DEST",
		Short: "Copy files to minions, or a file from each",
		Long: `Copy local files and folders to DEST on minions. DEST is a folder if it is one
already, ends with a slash, or gets more than one file.

With --from, fetch the file SOURCE from each minion into the local folder DEST/ID/.`,
		Example: `  ctl cp 'web*' nginx.conf /etc/nginx/
  ctl cp --from 'web*' /var/log/nginx/error.log logs`,
		Args: cli.Arguments(3, -1),
		RunE: a.action(func(args []string) error {
			selection, err := p.selection.selection(args[0])
			if err != nil {
				return err
			}
			c := &copyJob{app: a, flags: &p.watch, submission: api.Submission{Selection: selection}}
			if err := errors.Join(p.fillWaits(&c.submission), p.fillRollout(&c.submission),
				p.watch.check(a.out)); err != nil {
				return &cli.Error{Status: cli.Usage, Cause: err}
			}
			sources, dest := args[1:len(args)-1], args[len(args)-1]
			switch {
			case dest == "":
				return cli.Errorf(cli.Usage, "the destination is empty: give a path")
			case p.preview:
				return a.preview(selection)
			case from:
				return c.fetch(sources, dest)
			default:
				return c.send(sources, dest)
			}
		}),
	}
	command.ValidArgsFunction = func(
		command *cobra.Command, args []string, typed string,
	) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) == 0 {
			return a.completeJob(command, args, typed)
		}
		return nil, cobra.ShellCompDirectiveDefault
	}
	p.flags = command.Flags()
	p.selection.add(p.flags)
	p.watch.add(p.flags, true)
	p.flags.BoolVar(&from, "from", false, "fetch a file from the minions instead")
	// These two flags of Salt's change nothing: every copy is chunked, and none is compressed.
	p.flags.Bool("chunked", false, "")
	p.flags.BoolP("no-compression", "n", false, "")
	for _, name := range []string{"chunked", "no-compression", "follow"} {
		p.flags.Lookup(name).Hidden = true
	}
	p.addDelivery()
	return command
}

// saltCopyArgs spells out salt-cp's -C, which is not a compound target there.
func saltCopyArgs(args []string) []string {
	spelled := append([]string{}, args...)
	for i := 0; i < len(spelled) && spelled[i] != "--"; i++ {
		if spelled[i] == "-C" {
			spelled[i] = "--chunked"
		}
	}
	return spelled
}

// copyJob is a job with files staged on the master.
type copyJob struct {
	*app
	flags      *watchFlags
	submission api.Submission
	transfer   api.Transfer
	// activity, unless nil, is what the status line shows after the job's counts.
	activity atomic.Pointer[string]
}

func (c *copyJob) start(function string, words ...string) (*api.Receipt, error) {
	c.submission.Function, c.submission.Words, c.submission.IdempotencyKey = function, words, c.transfer.ID
	receipt, err := postOnce(c.app, "/v1/jobs", c.submission)
	// After any other failure the job may have been made.
	if errors.As(err, new(*api.Error)) || errors.Is(err, errNoJob) {
		c.discard(c.transfer.Path())
	}
	return receipt, err
}

func (c *copyJob) discard(path string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(c.ctx), discardLimit)
	defer cancel()
	_ = api.Delete(ctx, c.client, path)
}

// await watches the job to its end, or returns why it could not. ended, unless
// nil, may change each final answer before it is shown.
func (c *copyJob) await(receipt *api.Receipt, ended func(*api.Answer) error) (*watcher, error) {
	if c.flags.showJID {
		cli.Notef("jid: %s", receipt.JID)
	}
	w := c.newWatcher(string(receipt.JID), c.flags)
	w.progress = &progress{counts: map[jobs.State]int{}, since: map[jobs.MinionID]time.Time{}}
	w.progress.start(func() string {
		// A failure shows again at the next write.
		_ = w.stdout.Flush()
		if activity := c.activity.Load(); activity != nil {
			return *activity + "; " + w.progress.text(time.Now())
		}
		return w.progress.text(time.Now())
	})
	defer w.progress.stop()
	polling, stopPolling := context.WithCancel(c.ctx)
	defer stopPolling()
	if w.progress.ticker != nil {
		go c.pollActivity(polling)
	}
	for {
		err := api.StreamTargets(c.ctx, c.client, targetsPath(w.jid)+"?wait=true",
			func(update *api.Update, caughtUp bool) (bool, error) {
				if answer := update.Target; ended != nil && answer != nil && !answer.State.Open() &&
					answer.State != jobs.Lost && !w.shown(answer.ID) {
					if err := ended(answer); err != nil {
						return false, err
					}
				}
				return w.take(update, caughtUp)
			})
		if w.progress.pause(); !w.outage.shouldRetry(err) {
			return w, errors.Join(err, w.stdout.Flush())
		}
	}
}

func (c *copyJob) pollActivity(ctx context.Context) {
	ticker := time.NewTicker(progressTick)
	defer ticker.Stop()
	for ctx.Err() == nil {
		if transfer, err := api.Get[api.Transfer](ctx, c.client, c.transfer.Path()); err == nil {
			c.activity.Store(new(megabytes(transfer.Moved) + " copied"))
		}
		<-ticker.C
	}
}

func megabytes(bytes int64) string { return fmt.Sprintf("%.1f MB", float64(bytes)/1e6) }
