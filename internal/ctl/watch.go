package ctl

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"brine/internal/api"
	"brine/internal/cli"
	"brine/internal/output"
	"brine/jobs"
)

// watchFlags say how a job is waited for and shown.
type watchFlags struct {
	full, static, group, follow, summary bool
	async, showJID                       bool
}

func (w *watchFlags) add(flags *pflag.FlagSet, newJob bool) {
	flags.BoolVar(&w.full, "full", false, "show each target's state and return code with its result")
	flags.BoolVarP(&w.static, "static", "s", false, "print all results at the end, sorted")
	flags.BoolVar(&w.group, "group", false, "fold identical results into one")
	flags.BoolVarP(&w.follow, "follow", "f", false, "show each minion's output line by line as it comes")
	flags.BoolVar(&w.summary, "summary", false, "count the results at the end, on stderr")
	if newJob {
		flags.BoolVar(&w.async, "async", false, "print the job's id and return at once")
		flags.BoolVar(&w.showJID, "show-jid", false, "print the job's id first, on stderr")
		flags.BoolVarP(&w.showJID, "verbose", "v", false, "the same as --show-jid")
		flags.Bool("show-timeout", true, "")
		flags.Lookup("show-timeout").Hidden = true
	}
}

func (w *watchFlags) check(out cli.Output) error {
	switch {
	case w.async && w.follow:
		return errors.New("--async does not wait, so it cannot --follow: use `ctl job wait --follow JID` afterwards")
	case w.group && out.Format == output.Bytes:
		return errors.New("--out=bytes has no labels, so it cannot --group")
	default:
		return nil
	}
}

// watcher follows one job to its end.
type watcher struct {
	*app
	flags    *watchFlags
	jid      string
	stdout   *bufio.Writer
	results  *results
	live     *liveOutput
	progress *progress
	outage   outage
	// joined is set once the master has answered, so that it is worth waiting for.
	joined bool
	// knowsFunction is set once the results have the style for the job's function.
	knowsFunction bool

	states map[jobs.MinionID]jobs.State
	// lost is shown last, since a late answer may still replace it.
	lost map[jobs.MinionID]*api.Answer
}

func (a *app) watch(jid string, flags *watchFlags) error {
	w := a.newWatcher(jid, flags)
	w.joined = true
	return w.run()
}

func (a *app) newWatcher(jid string, flags *watchFlags) *watcher {
	w := &watcher{
		app: a, flags: flags, jid: jid, stdout: bufio.NewWriterSize(a.out.File, 32<<10), outage: outage{app: a},
		states: map[jobs.MinionID]jobs.State{}, lost: map[jobs.MinionID]*api.Answer{},
	}
	w.results = &results{style: a.out.Style, to: w.stdout, flags: flags}
	if flags.follow {
		w.live = newLiveOutput(a.out, w.stdout, flags)
	}
	return w
}

func targetsPath(jid string) string { return "/v1/jobs/" + url.PathEscape(jid) + "/targets" }

func (w *watcher) run() error {
	w.progress = startProgress(w.stdout)
	// Only the progress line needs to hear of targets that have not ended.
	path := fmt.Sprintf("%s?wait=true&follow=%t&ended=%t", targetsPath(w.jid), w.flags.follow, !w.progress.visible())
	err := api.StreamTargets(w.ctx, w.client, path, w.take)
	for w.joined && isOutage(err) {
		if w.progress.pause(); !w.outage.shouldRetry(err) {
			break
		}
		err = api.StreamTargets(w.ctx, w.client, path, w.take)
	}
	w.progress.stop()
	if err == nil {
		return w.finish()
	}
	_ = w.stdout.Flush()
	rejoin := fmt.Sprintf("The job goes on.\n  To rejoin it: %[1]s job wait %[2]s\n  To cancel it: "+
		"%[1]s job cancel %[2]s", w.typed, w.jid)
	switch {
	case w.ctx.Err() != nil:
		return cli.Errorf(cli.Interrupted, "detached. %s", rejoin)
	case w.joined && isOutage(err):
		return cli.Errorf(cli.Unreachable, "%w\n%s", err, rejoin)
	default:
		return err
	}
}

func (w *watcher) take(update *api.Update, caughtUp bool) (more bool, err error) {
	w.progress.lock()
	defer w.progress.unlock()
	switch {
	case update.Error != nil:
		return false, update.Error
	case update.Job != nil:
		if !w.knowsFunction {
			w.results.style, w.knowsFunction = w.styleFor(update.Job.Function), true
		}
		w.joined = true
		w.outage.end()
		w.progress.total = len(update.Minions)
	case update.Output != nil && w.live != nil && !w.shown(update.Output.ID):
		w.progress.erase()
		w.live.add(update.Output)
	case update.Target != nil:
		err = w.takeTarget(update.Target)
	}
	if caughtUp && err == nil {
		err = w.stdout.Flush()
	}
	return !update.End, err
}

func (w *watcher) shown(id jobs.MinionID) bool {
	state := w.states[id]
	return state != "" && !state.Open() && state != jobs.Lost
}

func (w *watcher) takeTarget(answer *api.Answer) error {
	// After an outage the master starts from the beginning.
	if w.shown(answer.ID) {
		return nil
	}
	w.progress.change(w.states[answer.ID], answer)
	w.states[answer.ID] = answer.State
	delete(w.lost, answer.ID)
	switch {
	case answer.Held != "":
		w.progress.erase()
		cli.Notef("%s, job %s: %s", answer.ID, w.jid, answer.Held)
	case answer.State == jobs.Lost:
		w.lost[answer.ID] = answer
	case !answer.State.Open():
		w.progress.erase()
		return w.show(answer)
	}
	return nil
}

func (w *watcher) show(answer *api.Answer) error {
	returned, err := answer.Value()
	if err != nil {
		return err
	}
	if w.live != nil && w.live.end(answer, returned) {
		return nil
	}
	return w.results.add(answer, returned)
}

func (w *watcher) finish() error {
	for _, id := range slices.Sorted(maps.Keys(w.lost)) {
		if err := w.show(w.lost[id]); err != nil {
			return err
		}
	}
	if err := cmp.Or(w.results.close(), w.stdout.Flush(), w.out.Finish()); err != nil {
		return fmt.Errorf("%w\nThe results are kept: see `%s job show %s`", err, w.typed, w.jid)
	}
	unsuccessful := map[jobs.State][]jobs.MinionID{}
	failures := 0
	for id, state := range w.states {
		if state != jobs.Succeeded {
			unsuccessful[state] = append(unsuccessful[state], id)
			failures++
		}
	}
	if w.flags.summary {
		printSummary(len(w.states), unsuccessful)
	}
	if failures == 0 {
		return nil
	}
	var lines strings.Builder
	for _, state := range slices.Sorted(maps.Keys(unsuccessful)) {
		slices.Sort(unsuccessful[state])
		fmt.Fprintf(&lines, "\n  %s: %s", state, nameSome(unsuccessful[state]))
	}
	return cli.Errorf(cli.Failed, "job %s did not succeed on %d of %d:%s", w.jid, failures, len(w.states),
		lines.String())
}

// printSummary has the labels of Salt's, which scripts look for.
func printSummary(targeted int, unsuccessful map[jobs.State][]jobs.MinionID) {
	silent, failed := 0, 0
	for state, minions := range unsuccessful {
		if state == jobs.Lost || state == jobs.Expired || state == jobs.Skipped {
			silent += len(minions)
		} else {
			failed += len(minions)
		}
	}
	rule := strings.Repeat("-", 43)
	cli.Notef("\n%[1]s\nSummary\n%[1]s\n# of minions targeted: %[2]d\n# of minions returned: %[3]d\n"+
		"# of minions that did not return: %[4]d\n# of minions with errors: %[5]d\n%[1]s", rule, targeted,
		targeted-silent, silent, failed)
}
